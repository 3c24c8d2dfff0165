import * as assert from 'uvu/assert';
import { status } from '../support/faults';
import { configMap, deployment, FREE_FORM, quota, secret, service, struct, thing, things } from '../support/manifests';
import { behindGateway, isWrite } from '../support/servers';
import { longTest, onEach, test, until } from '../support/test';
import { notesOf, workspace, type Workspace } from '../support/workspace';

const uidOf = async (ws: Workspace, object: string) => (await ws.get(object)).metadata.uid;
const labelled = (app: string, spec = {}) => {
  const { template } = deployment().spec;
  return deployment({
    spec: { selector: { matchLabels: { app } }, template: { ...template, metadata: { labels: { app } } }, ...spec },
  });
};

longTest(
  'a new version, a retired version, a retyped field and a kind without a schema all keep the object',
  async () => {
    const ws = await workspace();
    const group = `${ws.ns}.example.com`;
    const define = async (schema: object, versions: string[], mark: string) => {
      await ws.kubectlWith(
        things(group, { ...schema, description: mark }, versions),
        'apply',
        '--server-side',
        '-f',
        '-',
      );
      await until('the schema', async () =>
        (await ws.kubectl('get', '--raw', `/openapi/v3/apis/${group}/v1`).catch(() => '')).includes(mark),
      );
    };
    const main = `things.${group}/main`;
    const applies = async (spec: object, version = 'v1') => {
      ws.declare({ main: thing(group, spec, version) });
      await ws.apply();
      await ws.settled();
      const live = await ws.get(main);
      assert.equal(live.spec, spec);
      return live.metadata.uid;
    };
    const sized = (target: object) => struct({ spec: struct({ size: { type: 'integer' }, target }) });
    await define(sized({ type: 'string' }), ['v1alpha1', 'v1beta1', 'v1'], 'mark-1');
    const uid = await applies({ size: 1 }, 'v1alpha1');
    assert.is(await applies({ size: 1 }, 'v1beta1'), uid);
    await define(sized(struct({ name: { type: 'string' } })), ['v1'], 'mark-2');
    assert.match((await ws.expect(1, ws.tfk(['plan']))).text, /does not serve \S+v1beta1 Thing.*as \S+\/v1\./);
    assert.is(await applies({ size: 1, target: { name: 'db' } }), uid);
    await define(FREE_FORM, ['v1'], 'mark-3');
    assert.is(await applies({ target: { name: 'db' }, zones: ['a'] }), uid);
    ws.declare({ main: { ...thing(group, { zones: ['a'] }), metadata: { name: 'other' } } });
    assert.match((await ws.pending()).text, '1 to add, 0 to change, 1 to destroy');
  },
);

for (const program of onEach(['tofu', 'terraform'])) {
  longTest(`moved blocks bring typed resources and kubectl manifests over, under ${program}`, async () => {
    const ws = await workspace({ program, providers: ['kubernetes', 'kubectl'] });
    const metadata = (name: string) => ({ name, namespace: ws.ns });
    const document = (name: string, data: object) => configMap(data, metadata(name));
    const { selector } = deployment().spec;
    const template = { metadata: { labels: selector.matchLabels }, spec: { container: { name: 'a', image: 'a' } } };
    const daemons = {
      it: {
        metadata: metadata('daemons'),
        wait_for_rollout: false,
        spec: { selector: { match_labels: selector.matchLabels }, template },
      },
    };
    const login = { it: { metadata: metadata('login'), data: { user: 'a' } } };
    const names = ['client', 'server'];
    const old = names.map((name) => [
      name,
      { yaml_body: JSON.stringify(document(name, { mode: 'on', old: 'yes' })), server_side_apply: name === 'server' },
    ]);
    ws.write('main.tf.json', {
      resource: { kubernetes_daemonset: daemons, kubernetes_secret: login, kubectl_manifest: Object.fromEntries(old) },
    });
    await ws.apply();
    const uids = () => ws.kubectl('get', 'daemonset,secret,configmap', '-o', 'jsonpath={..uid}');
    const before = await uids();

    const moves = [
      ['kubernetes_daemonset.it', 'kubernetes_daemon_set_v1.it'],
      ['kubernetes_secret.it', 'kubernetes_secret_v1.it'],
      ...names.map((name) => [`kubectl_manifest.${name}`, `kubernetes_manifest.${name}`]),
    ];
    const manifests = Object.fromEntries(names.map((name) => [name, { manifest: document(name, { mode: 'off' }) }]));
    ws.write('main.tf.json', {
      resource: { kubernetes_daemon_set_v1: daemons, kubernetes_secret_v1: login, kubernetes_manifest: manifests },
      moved: moves.map(([from, to]) => ({ from, to })),
    });
    // The fields must still be taken when the move reaches the state first.
    await ws.apply('-refresh-only');
    assert.not.match((await ws.expect(0, ws.tfk(['--strict', 'plan', '-out=saved']))).text, 'jsonencode');
    assert.match((await ws.apply('saved')).text, '0 added, 2 changed, 0 destroyed');
    assert.is(await uids(), before);
    for (const name of names) {
      const { data, metadata: stored } = await ws.get(`configmap/${name}`);
      assert.equal([data, stored.annotations, stored.managedFields.length], [{ mode: 'off' }, undefined, 1]);
    }
    await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
    await ws.expect(0, ws.plain(['plan', '-detailed-exitcode']));
  });
}

test('the plan foresees refusals with a few requests each, and is silent about what the run may yet create', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  const stay = { team: quota(), locked: secret({ immutable: true, stringData: { user: 'MARK-1' } }) };
  ws.declare({ ...stay, api: labelled('api'), web: service({ ports: [{ port: 80 }] }) });
  await ws.apply();
  await ws.kubectl('create', 'configmap', 'there');
  ws.declare({
    ...stay,
    locked: secret({ immutable: true, stringData: { user: 'MARK-2' } }),
    api: labelled('shop'),
    web: service({ ports: [{ port: 800_000 }] }),
    there: configMap(),
    invalid: configMap({ 'no spaces': 'x' }),
    fine: configMap(),
    elsewhere: configMap(undefined, { namespace: `${ws.ns}-later` }),
    pod: {
      apiVersion: 'v1',
      kind: 'Pod',
      spec: { serviceAccountName: 'later', containers: [{ name: 'a', image: 'a' }] },
    },
  });
  gate.log.length = 0;
  const { text, rules } = await notesOf(ws, '--strict', 'plan');
  assert.equal(rules, { api: 'immutable', invalid: 'refused', locked: 'immutable', there: 'exists', web: 'refused' });
  assert.match(text, /field is immutable.*-replace/);
  assert.match(text, `apiVersion=v1,kind=ConfigMap,namespace=${ws.ns},name=there`);
  assert.match(text, '--strict: this run fails');
  assert.not.match(ws.read('report.json'), 'MARK');
  assert.equal(gate.log.filter(isWrite), []);
  const requests = (pattern: RegExp) =>
    gate.log.filter((line) => line.includes('/namespaces/') && pattern.test(line)).length;
  assert.equal([/quotas/, /deployments/, /\/fine/, /\/invalid/].map(requests), [1, 4, 1, 2]);

  ws.write(
    '.tfk.yaml',
    'accept: [{ name: there }, { kind: Deployment, path: /spec/selector }, { kind: Service, path: /spec/type }]',
  );
  assert.equal(Object.keys((await notesOf(ws, 'plan')).rules), ['invalid', 'locked', 'web']);
  const { stderr } = await ws.tfk(['plan'], { env: { GITHUB_ACTIONS: 'true' } });
  assert.is(stderr.match(/^::warning title=tfk%3A failure%3A (ConfigMap|Secret|Service) /gm)?.length, 3);
  assert.equal((await notesOf(ws, '--no-foresight', 'plan')).rules, {});
  const message = 'x is forbidden: User "a" cannot patch resource "x"';
  gate.fault = ({ line, response }) =>
    line.includes('dryRun') && response.writeHead(403).end(JSON.stringify({ message }));
  assert.equal((await notesOf(ws, 'plan')).rules, {});
});

longTest('an immutable edit is a replacement only on request, and never when it is invalid', async () => {
  const ws = await workspace();
  ws.declare({ api: labelled('a') });
  await ws.apply();
  const uids = [await uidOf(ws, 'deployment/api')];
  ws.declare({ api: labelled('b') });
  const { text } = await ws.expect(
    0,
    ws.tfk(['--strict', 'apply', '-auto-approve', '-replace=kubernetes_manifest.api']),
  );
  assert.not.match(text, 'will fail');
  uids.push(await uidOf(ws, 'deployment/api'));

  ws.write('.tfk.yaml', 'replace: [{ kind: Deployment }]');
  ws.declare({ api: labelled('c', { replicas: -1 }) });
  assert.match((await ws.pending()).text, /0 to destroy.*greater than or equal to 0/);
  assert.match((await ws.pending('-replace=kubernetes_manifest.api')).text, 'greater than or equal to 0');
  ws.declare({ api: labelled('b', { replicas: 2 }) });
  assert.match((await ws.pending()).text, '1 to change, 0 to destroy');
  ws.declare({ api: labelled('c') });
  assert.match(
    (await ws.expect(0, ws.tfk(['--strict', 'plan', '-out=saved']))).text,
    /1 to destroy.*the rule at .tfk.yaml:1/,
  );
  await ws.apply('saved');
  uids.push(await uidOf(ws, 'deployment/api'));
  assert.is(new Set(uids).size, 3);
  await ws.settled();
});

longTest('one object under two addresses is named, and a replacement or a tainted resource is not', async () => {
  const ws = await workspace();
  const declare = (...names: string[]) =>
    ws.declare(Object.fromEntries(names.map((name, at) => [`doc${at}`, configMap(undefined, { name })])));
  declare('b', 'c');
  await ws.apply();
  await ws.expect(0, ws.plain(['taint', 'kubernetes_manifest.doc1']));
  assert.equal((await notesOf(ws, 'plan', '-replace=kubernetes_manifest.doc0')).rules, {});
  await ws.expect(0, ws.plain(['untaint', 'kubernetes_manifest.doc1']));
  declare('a', 'b', 'c');
  assert.equal((await notesOf(ws, 'plan')).rules, { b: 'changes-addresses', c: 'changes-addresses' });
  declare('c');
  assert.equal((await notesOf(ws, 'plan')).rules, { c: 'changes-addresses' });
  declare('b', 'c', 'b');
  assert.equal((await notesOf(ws, 'plan')).rules, { b: 'two-addresses' });
});

longTest('a wait and a destroy say what holds them, and no finalizer is removed', async () => {
  const ws = await workspace();
  const typed = {
    kubernetes_namespace_v1: { it: { metadata: { name: `${ws.ns}-full` }, timeouts: { delete: '17s' } } },
  };
  ws.write('typed.tf.json', { resource: typed });
  ws.declare({
    api: {
      manifest: deployment({ pod: { serviceAccountName: 'absent' } }),
      wait: { rollout: true },
      timeouts: { create: '4s' },
    },
    held: { manifest: configMap(), timeouts: { delete: '3s' } },
  });
  assert.match((await ws.failingApply()).text, /is not ready.*serviceaccount "absent" not found/);
  assert.match(ws.read('terraform.tfstate'), '"name": "api"');

  const finalizers = ['example.com/backup'];
  await ws.patch('configmap/held', { metadata: { finalizers } }, 'backup');
  await ws.kubectlWith(configMap(undefined, { name: 'held', finalizers }), 'create', '-n', `${ws.ns}-full`, '-f', '-');
  const { text, stderr } = await ws.failingApply('-destroy');
  assert.match(text, 'The finalizer example.com/backup of backup holds it');
  assert.match(stderr, /^tfk: Namespace \S+ has not gone yet.*configmaps\. has 1 resource/m);
  assert.equal((await ws.get('configmap/held')).metadata.finalizers, finalizers);
});

test("a saved plan's expired token is explained", async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  ws.write('provider.tf.json', { provider: { kubernetes: { token: 'short-lived' } } });
  ws.declare({ settings: configMap() });
  await ws.pending('-out=saved');
  gate.fault = status(401);
  assert.match((await ws.failingApply('saved')).stderr, /token in this saved plan.*exec/);
});
