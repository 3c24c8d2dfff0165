import * as assert from 'uvu/assert';
import { configMap, deployment, quota } from '../support/manifests';
import { webhook } from '../support/servers';
import { test } from '../support/test';
import { workspace } from '../support/workspace';

test('what no apply can mend is a warning on the resource, and --strict fails without tainting', async () => {
  const ws = await workspace();

  await webhook(
    ws,
    (object) => object.metadata.name === 'api' && (object.spec.template.spec.containers[0].image = 'mirror/api:1'),
  );
  ws.declare({
    api: deployment({ container: { imagePullPolicie: 'Always' }, pod: { hostnameOverride: 'api.example.com' } }),
  });
  const { text } = await ws.expect(1, ws.tfk(['--strict', 'apply', '-auto-approve']));
  assert.match(
    text,
    /Warning: tfk: Deployment \S+ \/spec\/template\/spec\/containers\/api\/image: the cluster replaces the declared value with kubernetes_manifest.api,/,
  );
  assert.match(text, 'declared: "api:1" live: "mirror/api:1"');
  assert.match(text, /Warning: [^:]+: \S+ \S+ \S+hostnameOverride: the cluster drops/);
  assert.match(text, /Warning: [^:]+: \S+ \S+ \S+imagePullPolicie: the schema has no such field/);

  assert.match(text, 'Apply complete! Resources: 1 added');
  assert.not.match(ws.read('terraform.tfstate'), 'tainted');
  assert.match((await ws.settled()).text, 'mirror/api:1');
  await ws.expect(1, ws.tfk(['plan'], { env: { TFK_STRICT: '1' } }));

  ws.declare({ api: deployment({ container: { image: 'mirror/api:1' } }) });
  await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']));
});

test("a person's edits are warned of, and a controller's are counted", async () => {
  const ws = await workspace();
  ws.declare({ api: deployment(), settings: configMap(undefined, { labels: { tier: 'gold' } }) });
  await ws.apply();
  await ws.kubectl('scale', 'deployment/api', '--replicas=3');
  await ws.kubectl('rollout', 'restart', 'deployment/api');
  await ws.patch('configmap/settings', { data: { injected: 'yes' } }, 'controller');
  const quiet = await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
  assert.is(
    quiet.stderr,
    'tfk: hid 1 addition that the cluster made to 1 object. Run tfk --explain plan to list them.\n',
  );

  await ws.kubectl('label', 'configmap/settings', 'tier=tin', '--overwrite');
  await ws.patch('deployment/api', [
    { op: 'add', path: '/spec/template/spec/containers/0/command', value: ['sleep'] },
    { op: 'add', path: '/spec/template/spec/containers/-', value: { name: 'debug', image: 'shell' } },
  ]);
  const { text } = await ws.settled();
  assert.match(text, /\/metadata\/labels\/tier: the declared value has changed.*?declared: "gold" live: \(withheld\)/);
  assert.match(text, '/containers/api/command: added by hand');
  assert.match(text, /\/containers\/debug: added by hand.*?"debug".*?kubectl-patch/);
});

test('an ignored path is neither shown nor overwritten, and --explain names the rules', async () => {
  const ws = await workspace();
  ws.declare({ settings: configMap({ bundle: 'placeholder', mode: 'on' }), team: quota() });
  await ws.apply();
  await ws.patch('configmap/settings', { data: { bundle: 'real' } }, 'injector');
  await ws.pending();

  ws.write('../.git/HEAD', '');
  ws.write(
    '../.tfk.yaml',
    '\uFEFFignore:\r\n  - { kind: Config*, path: /data/bundle }\r\n  - { kind: Service, path: /spec/ports }\r\n',
  );
  const { stderr } = await ws.expect(
    0,
    ws.tfk(['--explain', '-chdir=work', 'plan', '-detailed-exitcode'], { cwd: ws.root, env: { TF_CLI_ARGS: '' } }),
  );
  assert.match(stderr, /ConfigMap \S+ \/data\/bundle: ignored: .*rule: \.tfk\.yaml:2\)/);
  assert.match(stderr, 'the ignore rule at .tfk.yaml:3 (/spec/ports) matched nothing');
  assert.match(stderr, /requests.memory: respelling: .*declared: "1.5Gi", live: "1536Mi"/);

  ws.declare({ settings: configMap({ bundle: 'placeholder', mode: 'off' }) });
  await ws.apply();
  assert.equal((await ws.get('configmap/settings')).data, { bundle: 'real', mode: 'off' });
  await ws.patch('configmap/settings', { data: { mode: 'on' } });
  await ws.pending();

  ws.write('.tfk.yaml', 'ignore:\n  - pathh: /data\n');
  assert.match((await ws.failingApply()).stderr, '.tfk.yaml:2: unknown key "pathh"');
});
