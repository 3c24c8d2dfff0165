import * as assert from 'uvu/assert';
import {
  configMap,
  deployment,
  FREE_FORM,
  quota,
  secret,
  struct,
  thing,
  things,
  times,
  WIDGET,
} from '../support/manifests';
import { status } from '../support/faults';
import { behindGateway, isWrite } from '../support/servers';
import { longTest, onEach, test } from '../support/test';
import { workspace, type Workspace } from '../support/workspace';

const groupOf = (ws: Workspace) => `${ws.ns}.example.com`;
const definition = (ws: Workspace, schema: object = WIDGET) => ({
  manifest: things(groupOf(ws), schema),
  clusterWide: true,
});
const afterDefinition = (manifest: object, more = {}) => ({
  manifest,
  depends_on: ['kubernetes_manifest.definition'],
  ...more,
});
const plainSettled = (ws: Workspace) => ws.expect(0, ws.plain(['plan', '-detailed-exitcode']));

for (const program of onEach(['tofu', 'terraform'])) {
  test(`a definition and its resources come in one saved plan, and go in one destroy, under ${program}`, async () => {
    const ws = await workspace({ program });
    const group = groupOf(ws);
    ws.declare({
      definition: definition(ws),
      main: afterDefinition(thing(group, { size: 1, port: 80, tags: ['a'], config: { a: [1, 'b'] } })),
      waiting: afterDefinition(thing(group, { size: 2 }), { wait: { fields: { 'spec.mode': 'auto' } } }),
      eager: { manifest: thing(group, { size: 3 }), field_manager: { name: 'release' } },
    });
    ws.write('out.tf', 'output "mode" { value = kubernetes_manifest.main.object.spec.mode }');
    await ws.expect(1, ws.tfk(['--no-open-plan', 'plan']));
    const { text } = await ws.pending('-out=saved');
    assert.not.match(text, 'Warning:');
    assert.match((await ws.apply('saved')).text, 'mode = "auto"');
    assert.is((await ws.get(`things.${group}/eager`)).metadata.managedFields[0].manager, 'release');
    await ws.settled();
    await plainSettled(ws);
    await ws.patch(`things.${group}/main`, { spec: { size: 9 } });
    assert.equal(await ws.changes(), ['main']);
    await ws.apply('-destroy');
    assert.equal(ws.state.resources, []);
  });
}

longTest(
  'resources without depends_on do not starve their definition, and its new field comes in one change',
  async () => {
    const ws = await workspace();
    const declare = (fields: object, spec: object) =>
      ws.declare({
        ...times(4, () => thing(groupOf(ws), spec)),
        definition: { ...definition(ws, struct({ spec: struct(fields) })), depends_on: ['terraform_data.script'] },
      });
    ws.provision('sleep 1');
    declare({ size: { type: 'integer' } }, { size: 1 });
    assert.match((await ws.apply('-parallelism=2')).text, /not written in this pass.*plans and applies once more/);
    declare({ size: { type: 'integer' }, zone: { type: 'string' } }, { size: 1, zone: 'a' });
    await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']));
    assert.equal((await ws.get(`things.${groupOf(ws)}/item-3`)).spec, { size: 1, zone: 'a' });
    await ws.settled();
  },
);

longTest('resources without depends_on do not starve a typed namespace', async () => {
  const ws = await workspace();
  const namespace = `${ws.ns}-new`;
  ws.declare(times(4, () => configMap({}, { namespace })));
  ws.provision('sleep 1');
  const created = { metadata: { name: namespace }, depends_on: ['terraform_data.script'] };
  ws.write('namespace.tf.json', { resource: { kubernetes_namespace_v1: { created } } });
  assert.match((await ws.apply('-parallelism=2')).text, /not written in this pass.*plans and applies once more/);
  await ws.settled();
});

longTest('a misspelt kind fails the plan, and one that never comes fails the apply and keeps the rest', async () => {
  const ws = await workspace();
  ws.declare({ api: deployment({ kind: 'Deploymnet' }) });
  assert.match((await ws.expect(1, ws.tfk(['plan']))).text, 'Did you mean Deployment?');
  ws.declare({ main: thing(groupOf(ws), {}), team: quota() });
  assert.match((await ws.expect(0, ws.tfk(['--strict', 'plan']))).text, /the cluster has no \S+ Thing yet/);
  const { text } = await ws.expect(1, ws.tfk(['--ready-wait=1', 'apply', '-auto-approve']));
  assert.match(text, /still has no \S+ Thing.*depends_on/);
  assert.equal(await ws.changes(), ['main']);
});

test('a cluster that is unknown at plan time is not mistaken for the default one', async () => {
  const ws = await workspace();
  const config = ws.access.kubeconfig;
  const elsewhere = await behindGateway(ws);
  ws.write(
    'cluster.tf',
    `variable "round" { default = 1 }
     resource "terraform_data" "cluster" { input = { path = "${config}", round = var.round } }
     provider "kubernetes" { config_path = terraform_data.cluster.output.path }
     resource "kubernetes_config_map_v1" "typed" {
       metadata {
         name      = "typed"
         namespace = local.ns
       }
     }`,
  );
  ws.declare({ team: quota(), login: secret({ stringData: { user: 'a' } }) });
  await ws.apply();
  await ws.settled();
  ws.declare({ team: quota('2.5Gi'), login: secret({ stringData: { user: 'a' } }) });
  const { text } = await ws.apply('-var=round=2');
  assert.match(text, /were not refreshed.*0 added, 2 changed, 0 destroyed/);
  assert.is((await ws.get('resourcequota/team')).spec.hard['requests.memory'], '2560Mi');
  await ws.settled('-var=round=2');
  assert.equal(elsewhere.log, []);
});

test('an unknown manifest updates in place, and leaves no orphan if it names another object', async () => {
  const ws = await workspace();
  ws.write(
    'main.tf',
    `variable "name" { default = "a" }
     variable "mode" { default = "one" }
     resource "terraform_data" "text" {
       input = jsonencode({ apiVersion = "v1", kind = "ConfigMap", metadata = { name = var.name, namespace = local.ns }, data = { mode = var.mode } })
     }
     resource "kubernetes_manifest" "it" { manifest = jsondecode(terraform_data.text.output) }`,
  );
  await ws.apply();
  const { uid } = (await ws.get('configmap/a')).metadata;
  assert.match((await ws.apply('-var=mode=two')).text, 'may yet be replaced');
  const { metadata, data } = await ws.get('configmap/a');
  assert.equal([metadata.uid, data], [uid, { mode: 'two' }]);
  await ws.apply('-var=name=b');
  assert.equal(
    (await ws.kubectl('get', 'configmap', 'a', 'b', '--ignore-not-found', '-o', 'name')).trim(),
    'configmap/b',
  );
  await ws.settled('-var=name=b');
});

test('what kubectl accepts applies and settles, and an object that exists is still refused', async () => {
  const ws = await workspace();
  const mixed = await ws.define('Mixed', struct({ spec: { type: 'object', additionalProperties: FREE_FORM } }));
  const free = await ws.define('Free', FREE_FORM);
  const fresh = `${ws.ns}-fresh`;
  const resources = {
    status: { ...quota(), status: {} },
    role: { apiVersion: 'rbac.authorization.k8s.io/v1', kind: 'ClusterRole', metadata: { name: ws.ns } },
    mixed: { ...mixed, spec: { a: { size: 1 }, b: { tags: ['x'] } } },
    single: { ...mixed, spec: { a: { size: 1 } } },
    fresh: { manifest: { apiVersion: 'v1', kind: 'Namespace' }, clusterWide: true },
    free: { ...free, metadata: { namespace: fresh }, spec: { size: 1 } },
  };
  ws.declare(resources);
  await ws.apply();
  await ws.settled();
  await ws.patch('mixed/mixed', { spec: { a: { size: 2 } } });
  assert.equal(await ws.changes(), ['mixed']);

  await ws.expect(0, ws.plain(['state', 'rm', 'kubernetes_manifest.mixed']));
  assert.match((await ws.failingApply()).text, 'Cannot create resource that already exists');
});

longTest('a user who may not list definitions can use a custom kind', async () => {
  const ws = await workspace();
  const widget = await ws.define('Widget', WIDGET);
  const gate = await behindGateway(ws);
  gate.fault = (exchange) => exchange.line.includes('/customresourcedefinitions') && status(403)(exchange);
  for (const size of [1, 2]) {
    ws.declare({ main: { ...widget, spec: { size, config: { a: size } } }, settings: configMap() });
    await ws.apply();
    await ws.settled();
  }
  await ws.patch(`widgets.${groupOf(ws)}/main`, { spec: { size: 9 } });
  assert.equal(await ws.changes(), ['main']);
});

test('a write is repeated while its webhook cannot be reached, and no other failure is', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  let message = 'Internal error occurred: failed calling webhook "a.example.com": failed to call webhook: refused';
  let refusals = 2;
  gate.fault = ({ line, response }) =>
    isWrite(line) &&
    refusals-- > 0 &&
    response.writeHead(500, { 'content-type': 'application/json' }).end(JSON.stringify({ kind: 'Status', message }));
  ws.declare({ team: quota() });
  await ws.apply();
  assert.is(gate.log.filter(isWrite).length, 3);
  [message, refusals] = ['etcd is down', 2];
  ws.declare({ team: quota('2Gi') });
  await ws.failingApply();
  assert.is(gate.log.filter(isWrite).length, 4);
});

test('a definition that has gone takes its objects out of the state, and a server that is down does not', async () => {
  const ws = await workspace();
  const widget = await ws.define('Widget', WIDGET);
  const gate = await behindGateway(ws);
  ws.declare({ main: { ...widget, spec: { size: 1 } } });
  await ws.apply();
  gate.fault = (exchange) => exchange.line.includes(groupOf(ws)) && status(503)(exchange);
  await ws.failingApply('-refresh-only');
  assert.is(ws.state.resources.length, 1);
  gate.fault = () => false;
  await ws.kubectl('delete', 'crd', `widgets.${groupOf(ws)}`);
  await ws.apply('-destroy');
  assert.equal(ws.state.resources, []);
});
