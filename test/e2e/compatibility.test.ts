import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { quota, secret } from '../support/manifests';
import { ROOT } from '../support/process';
import { test } from '../support/test';
import { workspace } from '../support/workspace';

const fixture = (name: string) => join(ROOT, 'test', 'compatibility', 'afe94b8', name);
const read = (name: string) => readFileSync(fixture(name), 'utf8');

test("afe94b8's state, .tfk.yaml, saved plan, report and exit codes hold", async () => {
  const ws = await workspace();
  rmSync(ws.path('versions.tf.json'));
  const files = {
    'main.tf': 'main.tf',
    '.tfk.yaml': '.tfk.yaml',
    'terraform.tfstate': 'state.json',
    '.terraform.lock.hcl': 'lock.hcl',
  };
  for (const [name, source] of Object.entries(files)) ws.write(name, read(source));
  const kubectl = (input: object | undefined, ...args: string[]) =>
    ws.kubectlWith(input, '--namespace=afe94b8', ...args);
  await ws.kubectl('create', 'namespace', 'afe94b8');
  const objects = { team: quota(), app: secret({ data: { mode: btoa('on'), bundle: btoa('placeholder') } }) };
  for (const [name, object] of Object.entries(objects))
    await kubectl({ ...object, metadata: { name } }, 'apply', '--server-side', '--field-manager=Terraform', '-f', '-');
  await kubectl(undefined, 'patch', 'secret/app', '--field-manager=injector', '-p', '{"stringData":{"bundle":"real"}}');

  await ws.expect(0, ws.tfk(['--strict', '--report=report.json', 'plan', '-detailed-exitcode']));
  const [now, then] = [JSON.parse(ws.read('report.json')), JSON.parse(read('report.json'))];
  const earlierFields = (finding: object, index: number) =>
    Object.fromEntries(Object.keys(then.findings[index]).map((key) => [key, finding[key]]));
  for (const finding of then.findings) finding.cluster = ws.access.host;
  assert.equal([now.version, now.command, now.exitCode, now.findings.map(earlierFields)], Object.values(then));

  await ws.pending('-var=mode=off');
  await ws.expect(0, ws.tfk(['action', '--args=plan -detailed-exitcode -var=mode=off']));
  await ws.expect(1, ws.tfk(['plan', '-var=unknown=1']));
  await ws.expect(1, ws.tfk(['--unknown', 'plan']));
  await ws.expect(1, ws.tfk(['doctor', '--kubeconfig=missing']));
  assert.match((await ws.expect(0, ws.tfk(['--tfk-version']))).stdout, /^tfk \d/);
  ws.provision('kill -KILL $PPID');
  await ws.expect(137, ws.tfk(['apply', '-auto-approve', '-state=other.tfstate', '-target=terraform_data.script']));
  rmSync(ws.path('script.tf.json'));

  // Terraform applies only a plan that its own version saved.
  if (!(await ws.plain(['version'])).stdout.includes('v1.15.5'))
    return console.log('the saved plan needs Terraform 1.15.5');
  await ws.apply(fixture('saved.tfplan'));
  assert.equal(JSON.parse(await kubectl(undefined, 'get', 'secret/app', '-o', 'json')).data, {
    bundle: btoa('real'),
    mode: btoa('off'),
  });
});
