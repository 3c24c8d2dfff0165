import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { findProviders } from '../../src/bridge/installed';
import { scratchFolder, test } from '../support/test';

const ADDRESS = 'registry.terraform.io/hashicorp/kubernetes';
const sha256 = (text: string) => createHash('sha256').update(text);
const HASH = `h1:${sha256(`${sha256('licence').digest('hex')}  LICENSE\n${sha256('binary').digest('hex')}  terraform-provider-kubernetes_v3.1.0\n`).digest('base64')}`;

async function verdict(hashes: string, env: NodeJS.ProcessEnv = {}, cliConfig = '') {
  const cwd = scratchFolder();
  const folder = join(
    cwd,
    '.terraform/providers',
    ADDRESS,
    '3.1.0',
    `${process.platform}_${process.arch.replace('x64', 'amd64')}`,
  );
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'terraform-provider-kubernetes_v3.1.0'), 'binary');
  writeFileSync(join(folder, 'LICENSE'), 'licence');
  writeFileSync(join(cwd, 'rc'), cliConfig);
  const block = (address: string) =>
    `provider "${address}" {\r\n  version = "3.1.0"\r\n  hashes = [\r\n${hashes}\r\n]\r\n}\r\n`;
  writeFileSync(
    join(cwd, '.terraform.lock.hcl'),
    `\uFEFF${block('registry.terraform.io/hashicorp/helm')}${block(ADDRESS)}`,
  );
  const found = await findProviders(cwd, { TF_CLI_CONFIG_FILE: join(cwd, 'rc'), ...env });
  return found.map((each) => ('problem' in each ? each.problem : 'bridged')).join();
}

test('a provider is bridged only if the lock file vouches for it', async () => {
  assert.is(await verdict(`"h1:other//=", "${HASH}",`), 'bridged');
  assert.is(await verdict(`"h1:other=", # "${HASH}"`), 'checksum');
  assert.is(await verdict('"zh:00"'), 'no-checksum');
  assert.is(await verdict(`"${HASH}"`, { TF_DATA_DIR: 'elsewhere' }), 'missing');
});

test('a provider that the user has replaced is left alone', async () => {
  const override = 'dev_overrides { "hashicorp/kubernetes" = "/build" }';
  assert.is(await verdict(`"${HASH}"`, {}, `provider_installation {\n${override}\n}`), 'overridden');
  assert.is(await verdict(`"${HASH}"`, {}, `# ${override}`), 'bridged');
  assert.is(await verdict(`"${HASH}"`, { TF_REATTACH_PROVIDERS: `{"${ADDRESS}": {}}` }), 'reattached');
});
