// Each of these did harm that plain Terraform does not do.
import { json } from 'node:stream/consumers';
import * as assert from 'uvu/assert';
import { status } from '../support/faults';
import { configMap, deployment, forced, FREE_FORM, struct, thing, things, WIDGET } from '../support/manifests';
import { behindGateway, DENIED, isWrite, webhook } from '../support/servers';
import { longTest, test } from '../support/test';
import { typedResources } from '../support/typed';
import { notesOf, workspace } from '../support/workspace';

const CONTAINERS = '/spec/template/spec/containers';
const withEnv = (...env: object[]) => deployment({ spec: { replicas: 0 }, container: { env } });
const claim = {
  apiVersion: 'v1',
  kind: 'PersistentVolumeClaim',
  spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
};

test("a replace rule destroys for the manifest's edit of an immutable field, and for nothing else", async () => {
  const ws = await workspace();
  let frozen = false;
  await webhook(
    ws,
    ({ metadata }, operation) => frozen && metadata.name === 'frozen' && operation === 'UPDATE' && DENIED,
  );
  const locked = (mode: string) => ({ ...configMap({ mode }), immutable: true });
  const force = { field_manager: { force_conflicts: true } };
  const declare = (mode: string, twice: object[], mixed: object[]) =>
    ws.declare({
      frozen: configMap({ mode }),
      locked: locked(mode),
      first: { manifest: locked(mode), lifecycle: { create_before_destroy: true } },
      drifted: { manifest: locked('a'), ...force },
      twice: withEnv(...twice),
      mixed: withEnv(...mixed),
    });
  const variable = { name: 'A', value: 'a' };
  declare('a', [variable], []);
  ws.write('.tfk.yaml', { replace: [{ namespace: ws.ns }] });
  await ws.apply();

  frozen = true;
  const theirs = [{ name: 'A', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } }];
  await ws.patch('deployment/mixed', [{ op: 'add', path: `${CONTAINERS}/0/env`, value: theirs }], 'operator');
  await ws.kubectl('delete', 'configmap', 'drifted');
  await ws.kubectlWith({ ...locked('other'), metadata: { name: 'drifted' } }, 'create', '-f', '-');
  declare('b', [variable, variable], [variable]);
  const { text, rules } = await notesOf(ws, 'plan');
  assert.equal(text.match(/\w+(?= must be replaced)/g), ['first', 'locked']);
  assert.equal(rules, {
    drifted: 'immutable',
    first: 'creates-first',
    frozen: 'refused',
    mixed: 'refused',
    twice: 'refused',
  });
});

test('an import whose manifest is ignored is left as it is, until it no longer is', async () => {
  const ws = await workspace();
  await ws.kubectl('create', 'configmap', 'old');
  const id = `apiVersion=v1,kind=ConfigMap,namespace=${ws.ns},name=old`;
  ws.write('import.tf.json', { import: [{ to: 'kubernetes_manifest.old', id }] });
  ws.declare({ old: { manifest: configMap(), lifecycle: { ignore_changes: ['manifest'] } } });
  const before = await ws.get('configmap/old');
  await ws.apply();
  await ws.settled();
  ws.declare({ old: { ...forced(configMap()), lifecycle: { ignore_changes: ['manifest'] } } });
  await ws.pending('-out=saved');
  await ws.apply('saved');
  await ws.settled();
  assert.equal(await ws.get('configmap/old'), before);
  ws.declare({ old: configMap({ mode: 'new' }) });
  await ws.apply();
  const { metadata, data } = await ws.get('configmap/old');
  assert.equal([metadata.uid, data], [before.metadata.uid, { mode: 'new' }]);
});

test('an object leaves the state on a 404 that names it, and on no other', async () => {
  const ws = await workspace();
  const widget = await ws.define('Widget', WIDGET);
  const gate = await behindGateway(ws);
  ws.declare({ main: { ...widget, spec: { size: 1 } }, settings: configMap() });
  ws.write('typed.tf.json', typedResources(ws.ns, { typed: configMap() }));
  const metadata = { name: '${kubernetes_config_map_v1.typed.metadata[0].name}', namespace: ws.ns };
  const part = { api_version: 'v1', kind: 'ConfigMap', metadata, annotations: { 'kubernetes.io/a': 'b' } };
  ws.write('part.tf.json', { resource: { kubernetes_annotations: { part } } });
  await ws.apply();

  gate.fault = (exchange) => {
    if (exchange.line.includes('/customresourcedefinitions')) return status(403)(exchange);
    const isUnserved = exchange.line.includes(widget.apiVersion) || exchange.line.includes('/configmaps/');
    return isUnserved && exchange.response.writeHead(404).end('404 page not found');
  };
  for (const flags of [['-refresh-only'], ['-destroy', '-refresh=false']]) {
    assert.match((await ws.failingApply(...flags)).text, 'may still exist');
    assert.is(ws.state.resources.length, 4);
  }
  gate.fault = ({ line, response }) => line === 'GET /apis' && response.end('{"kind":"APIGroupList","groups":[]}');
  await ws.kubectl('delete', 'configmap', 'settings', 'typed');
  await ws.expect(0, ws.plain(['state', 'rm', 'kubernetes_annotations.part']));
  await ws.apply('-refresh-only');
  assert.equal(
    ws.state.resources.map(({ name }) => name),
    ['main'],
  );
});

longTest(
  'what reads a declared value or a default is not replaced when a saved plan edits the definition',
  async () => {
    const ws = await workspace();
    const group = `${ws.ns}.example.com`;
    const text = { type: 'string' };
    const declare = (more: object, spec: object) => {
      const schema = struct({
        spec: struct({ tenants: { type: 'array', items: text }, mode: { ...text, default: 'auto' }, ...more }),
      });
      ws.declare({
        definition: { manifest: things(group, schema), clusterWide: true },
        db: {
          manifest: thing(group, { tenants: ['a', 'b'], ...spec }),
          depends_on: ['kubernetes_manifest.definition'],
        },
      });
    };
    ws.write(
      'readers.tf',
      `resource "terraform_data" "tenant" {
       for_each         = toset(kubernetes_manifest.db.object.spec.tenants)
       triggers_replace = [kubernetes_manifest.db.object.spec.tenants, kubernetes_manifest.db.object.spec.mode]
     }`,
    );
    ws.write('.tfk.yaml', 'object: lean');
    declare({}, {});
    await ws.apply();
    declare({ zones: { type: 'array', items: text }, unused: text }, { zones: ['x'] });
    assert.equal(await ws.changes('-out=saved'), ['db', 'definition']);
    await ws.apply('saved');
    await ws.settled();
    await ws.expect(0, ws.plain(['plan', '-detailed-exitcode']));
  },
);

longTest('manifests with unknown names and values each keep their own plan, without a schema too', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  ws.write('later.tf', 'resource "terraform_data" "later" { input = "a" }');
  const later = '${tostring(terraform_data.later.output)}';
  ws.declare({
    fixed: configMap({ mode: 'a' }, { name: `${later}-fixed` }),
    open: configMap({ mode: later }, { name: `${later}-open` }),
  });
  gate.fault = (exchange) => exchange.line.includes('/openapi/v3') && status(404)(exchange);
  for (const flags of [[], ['-destroy'], []]) {
    assert.not.match((await ws.apply(...flags)).text, 'Error');
    if (flags.length === 0) assert.equal((await ws.get('configmap/a-open')).data, { mode: 'a' });
    gate.fault = () => false;
  }
});

test('an unknown login hides no drift, and one that the server refuses leaves the state unrefreshed', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  ws.write('provider.tf.json', { provider: { kubernetes: { token: '${timestamp()}' } } });
  ws.declare({ settings: configMap() });
  ws.write('typed.tf.json', typedResources(ws.ns, { typed: configMap() }));
  await ws.apply();
  for (const name of ['settings', 'typed']) await ws.patch(`configmap/${name}`, { data: { mode: 'off' } });
  assert.equal(await ws.changes(), ['settings', 'typed']);
  for (const refused of [/./, /configmaps/]) {
    gate.fault = (exchange) => refused.test(exchange.line) && status(403)(exchange);
    assert.match((await ws.settled()).text, 'were not refreshed');
  }
  gate.fault = status(503);
  assert.match((await ws.expect(1, ws.tfk(['plan']))).text, /cannot refresh: \S+ answers 503/);
});

longTest('a takeover leaves and names what cannot go, and takes the rest', async () => {
  const ws = await workspace();
  const declared = deployment({ spec: { replicas: 0, minReadySeconds: 0 } });
  await ws.kubectlWith({ ...declared, metadata: { name: 'api' } }, 'apply', '--server-side', '-f', '-');
  const id = `apiVersion=apps/v1,kind=Deployment,namespace=${ws.ns},name=api`;
  ws.write('import.tf.json', { import: [{ to: 'kubernetes_manifest.api', id }] });
  ws.write('.tfk.yaml', 'take: [{ managers: [kubectl*] }]');
  ws.declare({ api: declared, data: claim });
  await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']));

  await ws.patch('pvc/data', { metadata: { labels: { by: 'hand' } }, spec: { storageClassName: 'fast' } });
  await ws.patch('deployment/api', [{ op: 'add', path: `${CONTAINERS}/-`, value: { name: 'debug', image: 'shell' } }]);
  await ws.kubectl('set', 'env', 'deployment/api', '-c', 'debug', '--field-manager=reloader', 'HASH=1');
  const { text } = await ws.apply();
  for (const left of ['/spec/storageClassName', '/containers/debug']) assert.match(text, `${left}: is not taken over`);
  const { metadata, spec } = await ws.get('pvc/data');
  assert.equal([metadata.labels, spec.storageClassName], [undefined, 'fast']);
  await ws.settled();

  const containers = [...declared.spec.template.spec.containers, { name: 'debug', image: 'shell:2' }];
  ws.declare({ api: deployment({ spec: { replicas: 0, minReadySeconds: 0 }, pod: { containers } }), data: claim });
  assert.not.match((await ws.apply()).text, 'debug: is not taken');
  assert.is((await ws.get('deployment/api')).spec.template.spec.containers[1].image, 'shell:2');
});

test('the mark that an earlier tfk left in managedFields goes with the next apply', async () => {
  const ws = await workspace();
  ws.declare({ data: claim });
  await ws.apply();
  await ws.patch('pvc/data', { spec: { storageClassName: 'fast' } });
  const own = (await ws.get('pvc/data')).metadata.managedFields.find(({ manager }) => manager === 'Terraform');
  own.fieldsV1['f:spec']['f:storageClassName'] = {};
  own.fieldsV1['f:(taken over)'] = { 'f:spec': { 'f:storageClassName': {} } };
  await ws.patch('pvc/data', [{ op: 'replace', path: '/metadata/managedFields', value: [own] }]);
  assert.match(JSON.stringify(await ws.get('pvc/data')), 'taken over');
  await ws.apply();
  assert.not.match(JSON.stringify(await ws.get('pvc/data')), 'taken over');
  await ws.settled();
});

test('no dry run goes to an aggregated API server, and a note says so', async () => {
  const ws = await workspace();
  const free = await ws.define('Free', FREE_FORM);
  const gate = await behindGateway(ws);
  gate.fault = async ({ line, upstream, response }) =>
    line.includes(`/apiservices/v1.${ws.ns}`) &&
    response.end(JSON.stringify({ ...((await json(await upstream())) as object), spec: { service: { name: 'a' } } }));
  ws.declare({ main: { ...free, spec: { size: 1 } } });
  assert.match(
    (await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']))).stderr,
    /writes to \S+ went unchecked/,
  );
  await ws.patch(`frees.${ws.ns}.example.com/main`, { spec: { size: 2 } });
  await ws.pending();
  assert.equal(gate.log.filter((line) => !line.startsWith('GET')).map(isWrite), [true]);
});

test("neither a typed resource's warning nor an error under a hidden object prints a sensitive value", async () => {
  const ws = await workspace();
  await webhook(ws, ({ data }) => data?.dsn && (data.dsn = data.dsn.trim()));
  ws.write('variables.tf.json', { variable: { word: { sensitive: true, default: 'MARK 1 ' } } });
  ws.write('typed.tf.json', typedResources(ws.ns, { typed: configMap({ dsn: '${var.word}' }) }));
  ws.declare({ settings: configMap() });
  await ws.apply();
  const warned = (await ws.settled()).text;
  assert.match(warned, '/data/dsn: the cluster replaces');

  ws.write('.tfk.yaml', 'object: hidden');
  ws.declare({ settings: configMap(undefined, { labels: { a: '${var.word}' } }) });
  const refused = (await ws.failingApply()).text;
  assert.match(refused, /Error: .*metadata.labels: Invalid value: "\(withheld\)"/);
  assert.not.match(warned + refused, 'MARK');
});

test('a number is a name, a preserved field is written and drifts, and validate accepts what the plan accepts', async () => {
  const ws = await workspace();
  const widget = await ws.define('Widget', WIDGET);
  const declare = (mode: string) =>
    ws.declare({
      numbered: { ...configMap({ mode }, { name: 4711 }), status: {} },
      main: {
        manifest: { ...widget, spec: { partial: { known: 'a', more: mode } } },
        field_manager: { force_conflicts: true },
      },
    });
  declare('a');
  ws.write('report.json', 'of a plan');
  await ws.expect(0, ws.tfk(['--report=report.json', 'validate']));
  assert.is(ws.read('report.json'), 'of a plan');
  await ws.apply();
  declare('b');
  assert.match((await ws.apply()).text, '0 added, 2 changed, 0 destroyed');
  await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
  await ws.patch(`widgets.${ws.ns}.example.com/main`, { spec: { partial: { more: 'drift' } } });
  assert.match((await ws.apply()).text, '"/spec/partial/more" = "was changed');
  assert.equal((await ws.get(`widgets.${ws.ns}.example.com/main`)).spec.partial, { known: 'a', more: 'b' });
});
