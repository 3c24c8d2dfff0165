import { createHash } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import * as assert from 'uvu/assert';
import { familiesUnder } from '../../src/bridge/family';
import { findProviders } from '../../src/terraform/installed/installed';
import { scratchFolder, test } from '../support/test';

const ADDRESS = 'registry.terraform.io/hashicorp/kubernetes';
const sha256 = (text: string) => createHash('sha256').update(text);
const HASH = `h1:${sha256(`${sha256('licence').digest('hex')}  LICENSE\n${sha256('binary').digest('hex')}  terraform-provider-kubernetes_v3.1.0\n`).digest('base64')}`;
const PLATFORM = `${process.platform.replace('win32', 'windows')}_${process.arch.replace('x64', 'amd64')}`;

async function verdict(
  hashes: string,
  env: NodeJS.ProcessEnv = {},
  cliConfig = '',
  { version = '3.1.0', platform = PLATFORM, file = 'rc', isTofu = false } = {},
) {
  const cwd = scratchFolder();
  const folder = join(cwd, '.terraform/providers', ADDRESS, version, platform);
  mkdirSync(folder, { recursive: true });
  writeFileSync(join(folder, 'terraform-provider-kubernetes_v3.1.0'), 'binary');
  writeFileSync(join(folder, 'LICENSE'), 'licence');
  mkdirSync(dirname(join(cwd, file)), { recursive: true });
  writeFileSync(join(cwd, file), cliConfig);
  const block = (address: string) =>
    `provider "${address}" {\r\n  version = "${version}"\r\n  hashes = [\r\n${hashes}\r\n]\r\n}\r\n`;
  writeFileSync(
    join(cwd, '.terraform.lock.hcl'),
    `\uFEFF${block('registry.terraform.io/hashicorp/random')}${block(ADDRESS)}`,
  );
  const found = await findProviders(
    familiesUnder({}),
    cwd,
    {
      ...(file === 'rc' && { TF_CLI_CONFIG_FILE: join(cwd, file) }),
      HOME: cwd,
      APPDATA: cwd,
      XDG_CONFIG_HOME: join(cwd, 'xdg'),
      ...env,
    },
    { isTofu, platform: async () => platform, mayUsePort: true },
  );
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

test('dev_overrides counts in each place where the program looks, and in no other', async () => {
  const json = JSON.stringify({ provider_installation: { dev_overrides: { 'hashicorp/kubernetes': '/build' } } });
  const found = (file: string) =>
    Promise.all([false, true].map((isTofu) => verdict(`"${HASH}"`, {}, json, { file, isTofu })));
  const windows = process.platform === 'win32';
  for (const file of windows ? ['terraform.rc', 'terraform.d/a.tfrc'] : ['.terraformrc', '.terraform.d/a.tfrc.json'])
    assert.equal(await found(file), ['overridden', 'overridden'], file);
  for (const file of windows ? ['tofu.rc'] : ['.tofurc', 'xdg/opentofu/tofurc', 'xdg/opentofu/a.tfrc'])
    assert.equal(await found(file), ['bridged', 'overridden'], file);
});

test("the platform is Terraform's, and provider 1 is left alone", async () => {
  assert.is(await verdict(`"${HASH}"`, {}, '', { platform: 'plan9_386' }), 'bridged');
  assert.is(await verdict(`"${HASH}"`, {}, '', { version: '1.13.4' }), 'major');
});
