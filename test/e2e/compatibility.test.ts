import { cpSync, readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import * as assert from 'uvu/assert';
import { configMap, quota, secret } from '../support/manifests';
import { ROOT } from '../support/process';
import { test } from '../support/test';
import { pinnedTerraform } from '../support/tools';
import { workspace } from '../support/workspace';

const fixture = (name: string, release = 'afe94b8') => join(ROOT, 'test', 'compatibility', release, name);
const read = (name: string, release?: string) => readFileSync(fixture(name, release), 'utf8');

test("afe94b8's state, .tfk.yaml, saved plan, report and exit codes hold", async () => {
  const ws = await workspace({ program: await pinnedTerraform() });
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

  await ws.apply(fixture('saved.tfplan'));
  assert.equal(JSON.parse(await kubectl(undefined, 'get', 'secret/app', '-o', 'json')).data, {
    bundle: btoa('real'),
    mode: btoa('off'),
  });
});

test("711930d's lean and hidden states, .tfk.yaml and saved takeover hold", async () => {
  const [ws, release] = [await workspace({ program: await pinnedTerraform() }), '711930d'];
  rmSync(ws.path('versions.tf.json'));
  for (const name of ['main.tf', '.tfk.yaml']) ws.write(name, read(name, release));
  ws.write('.terraform.lock.hcl', read('lock.hcl', release));
  const kubectl = (input: object | undefined, ...args: string[]) =>
    ws.kubectlWith(input, `--namespace=${release}`, ...args);
  const patch = (manager: string, data: object) =>
    kubectl(undefined, 'patch', 'configmap/settings', `--field-manager=${manager}`, '-p', JSON.stringify({ data }));
  await ws.kubectl('create', 'namespace', release);
  for (const [name, object] of Object.entries({ team: quota(), settings: configMap() }))
    await kubectl({ ...object, metadata: { name } }, 'apply', '--server-side', '--field-manager=Terraform', '-f', '-');
  await patch('injector', { bundle: 'real' });
  await patch('dashboard', { debug: '1' });

  for (const mode of ['hidden', 'lean']) {
    ws.write('terraform.tfstate', read(`${mode}.json`, release));
    const { stderr } = await ws.expect(
      0,
      ws.tfk([`--object=${mode}`, '--strict', '--explain', 'plan', '-detailed-exitcode']),
    );
    for (const words of ['reason: injected', 'reason: on call', 'the replace rule at']) assert.match(stderr, words);
  }
  await patch('kubectl-edit', { mode: 'off', stray: '1' });
  assert.match((await ws.pending()).text, /taken over.*\/data\/stray/);

  await ws.apply(fixture('takeover.tfplan', release));
  const { data } = JSON.parse(await kubectl(undefined, 'get', 'configmap/settings', '-o', 'json'));
  assert.equal(data, { bundle: 'real', debug: '1', mode: 'on' });
  await ws.settled();
});

test("573ecf1's private bytes of both kinds, its saved repair and its tainted install hold", async () => {
  const [ws, release] = [
    await workspace({ program: await pinnedTerraform(), providers: ['kubernetes', 'helm'] }),
    '573ecf1',
  ];
  rmSync(ws.path('versions.tf.json'));
  for (const name of ['main.tf', 'app', 'broken']) cpSync(fixture(name, release), ws.path(name), { recursive: true });
  ws.write('.terraform.lock.hcl', read('lock.hcl', release));
  ws.write('terraform.tfstate', read('state.json', release));
  const kubectl = (...args: string[]) => ws.kubectl(`--namespace=${release}`, ...args);
  const get = async (object: string) => JSON.parse(await kubectl('get', object, '-o', 'json'));
  await ws.kubectl('create', 'namespace', release);
  await kubectl('create', '-f', fixture('objects.json', release));
  await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));

  // Only the private bytes tell that the code had limits, and what the subchart was.
  assert.equal(await ws.changes('-var=limited=false'), ['api']);
  const part = 'app/charts/part/templates/part.yaml';
  ws.write(part, ws.read(part).replace('small', 'large'));
  assert.match((await ws.expect(0, ws.tfk(['plan']))).text, /local chart has changed.*would draw new values/);
  ws.write(part, read(part, release));

  const { data } = await get('configmap/settings');
  await kubectl('patch', 'configmap/settings', '-p', '{"data":{"mode":"by hand"}}');
  await ws.apply(fixture('repair.tfplan', release));
  assert.equal((await get('configmap/settings')).data, data);
  await ws.settled();

  // A value that leaves the state leaves the private bytes, which still know it when it is back.
  const limit = async (memory: string) => {
    await kubectl('set', 'resources', 'deployment/api', `--limits=memory=${memory}`, '--field-manager=HashiCorp');
    await ws.apply('-refresh-only');
    const { resources } = JSON.parse(ws.read('terraform.tfstate'));
    return atob(resources.find(({ name }) => name === 'api').instances[0].private);
  };
  assert.match(await limit('128Mi'), '128Mi');
  assert.not.match(await limit('256Mi'), '128Mi');
  assert.match(await limit('128Mi'), 'digest:');
  assert.equal(await ws.changes('-var=limited=false'), ['api']);

  for (const name of ['broken.tf', 'tainted.json']) ws.write(name, read(name, release));
  const broken = ['-state=tainted.json', '-target=helm_release.broken', '-var=port=80'];
  const { uid } = (await get('configmap/kept')).metadata;
  assert.match((await ws.expect(1, ws.tfk(['--strict', 'plan', ...broken]))).text, 'tfk untaint');
  await ws.expect(0, ws.tfk(['untaint', '-state=tainted.json', 'helm_release.broken']));
  await ws.apply(...broken);
  assert.is((await get('configmap/kept')).metadata.uid, uid);
  await ws.settled(...broken);
});
