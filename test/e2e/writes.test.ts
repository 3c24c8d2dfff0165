import * as assert from 'uvu/assert';
import { configMap, deployment, forced, quota, secret, service, WIDGET } from '../support/manifests';
import { behindGateway, isWrite } from '../support/servers';
import { longTest, test, until } from '../support/test';
import { workspace } from '../support/workspace';

test('an update sends nothing stale, and a new port takes nothing from its neighbour', async () => {
  const ws = await workspace();
  const web = { name: 'web', port: 443 };
  ws.write('outputs.tf', 'output "ports" { value = kubernetes_manifest.web.object.spec.ports[*].nodePort }');
  ws.declare({
    api: deployment({ pod: { priorityClassName: 'high' } }),
    web: service({ type: 'NodePort', ports: [web] }),
  });
  await ws.apply();
  const { nodePort } = (await ws.get('service/web')).spec.ports[0];
  await ws.kubectl('scale', 'deployment/api', '--replicas=3');

  ws.declare({
    api: deployment({ pod: { priorityClassName: null } }),
    web: service({ type: 'NodePort', ports: [{ name: 'plain', port: 80 }, web] }),
  });
  await ws.pending('-out=saved');
  await ws.kubectl('scale', 'deployment/api', '--replicas=5');
  await ws.apply('saved');
  const [{ spec }, { ports }] = [await ws.get('deployment/api'), (await ws.get('service/web')).spec];
  assert.equal([spec.replicas, spec.template.spec.priorityClassName], [5, undefined]);
  assert.equal([ports[0].targetPort, ports[1].nodePort], [80, nodePort]);
  assert.equal(
    ws.state.outputs.ports.value,
    ports.map((port) => port.nodePort),
  );
  await ws.settled();
});

test("tfk forces no real write, and keeps the user's own force_conflicts", async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  ws.declare({ settings: configMap() });
  await ws.apply();
  await ws.patch('configmap/settings', { data: { mode: 'off' } }, 'controller');
  assert.match((await ws.failingApply()).text, 'field manager conflict');
  assert.equal(
    gate.log.filter((line) => isWrite(line) && line.includes('force=true')),
    [],
  );

  ws.declare({ settings: forced(configMap()) });
  await ws.apply();
  assert.is((await ws.get('configmap/settings')).data.mode, 'on');
});

longTest('an int64 stays exact', async () => {
  const ws = await workspace();
  const widget = await ws.define('Widget', WIDGET);
  const object = `widgets.${ws.ns}.example.com/main`;
  for (const interval of ['1h', '2h']) {
    ws.declare({ main: { ...widget, spec: { size: 9007199254740993n, interval } } });
    await ws.apply();
  }
  assert.is(await ws.kubectl('get', object, '-o', 'jsonpath={.spec.size}'), '9007199254740993');
  await ws.settled();
  await ws.patch(object, { spec: { size: 9007199254740992n } });
  await ws.pending();
});

test('wait blocks and data sources see the truth, and assigned values stay readable', async () => {
  const ws = await workspace();
  const ready = { fields: { 'metadata.annotations["ready"]': 'yes' } };
  ws.declare({
    web: service({ ports: [{ port: 80 }] }),
    team: { manifest: quota(), wait: { fields: { 'spec.hard["requests.memory"]': '1536Mi' } } },
    settings: { manifest: configMap({}, { annotations: { team: 'web' } }), computed_fields: [], wait: ready },
  });
  ws.write(
    'outputs.tf',
    `data "kubernetes_resource" "team" {
       depends_on  = [kubernetes_manifest.team]
       api_version = "v1"
       kind        = "ResourceQuota"
       metadata {
         name      = "team"
         namespace = local.ns
       }
     }
     output "memory" { value = data.kubernetes_resource.team.object.spec.hard["requests.memory"] }
     output "address" { value = kubernetes_manifest.web.object.spec.clusterIP }`,
  );
  const applying = ws.apply();
  await until('the ConfigMap', () =>
    ws.patch('configmap/settings', { metadata: { annotations: { ready: 'yes' } } }, 'controller').catch(() => false),
  );
  await applying;
  assert.is(ws.state.outputs.memory.value, '1536Mi');
  assert.is(ws.state.outputs.address.value, (await ws.get('service/web')).spec.clusterIP);
  await ws.settled();
});

longTest('a definition full of dropped values settles, and an aggregated role keeps its rules', async () => {
  const ws = await workspace();
  const group = `${ws.ns}.example.com`;
  const schema = {
    openAPIV3Schema: { type: 'object', properties: { spec: { type: 'object', nullable: false, required: [] } } },
  };
  const columns = [{ name: 'Size', type: 'integer', jsonPath: '.spec.size', priority: 0 }];
  const versions = ['v1', 'v2'].map((name) => ({
    name,
    served: true,
    storage: name === 'v1',
    deprecated: false,
    additionalPrinterColumns: columns,
    schema,
  }));
  const declare = (short: string) =>
    ws.declare({
      things: {
        clusterWide: true,
        manifest: {
          apiVersion: 'apiextensions.k8s.io/v1',
          kind: 'CustomResourceDefinition',
          metadata: { name: `things.${group}`, creationTimestamp: null },
          spec: {
            group,
            scope: 'Namespaced',
            preserveUnknownFields: false,
            names: { kind: 'Thing', plural: 'things', shortNames: [short], categories: [] },
            versions,
          },
        },
      },
      role: {
        clusterWide: true,
        manifest: {
          apiVersion: 'rbac.authorization.k8s.io/v1',
          kind: 'ClusterRole',
          metadata: { name: `team:${ws.ns}`, labels: { short } },
          aggregationRule: { clusterRoleSelectors: [{ matchLabels: { into: ws.ns } }] },
          rules: [],
        },
      },
    });
  await ws.kubectl('create', 'clusterrole', ws.ns, '--verb=get', '--resource=pods');
  await ws.kubectl('label', 'clusterrole', ws.ns, `into=${ws.ns}`);
  declare('th');
  await ws.apply();
  await until('aggregation', async () => (await ws.get(`clusterrole/team:${ws.ns}`)).rules);
  await ws.settled();
  declare('thg');
  await ws.apply();
  assert.equal((await ws.get(`clusterrole/team:${ws.ns}`)).rules[0].resources, ['pods']);
  await ws.patch(`crd/things.${group}`, [
    { op: 'add', path: '/spec/versions/0/additionalPrinterColumns/0/priority', value: 1 },
  ]);
  assert.equal(await ws.changes(), ['things']);
});

test('state from plain Terraform settles without an apply, and plain Terraform can take it back', async () => {
  const ws = await workspace();
  const app = (stringData: object) => ({ manifest: secret({ stringData }), computed_fields: ['stringData'] });
  ws.declare({ team: quota('1Gi'), app: app({ user: 'ada', password: 'old' }) });
  await ws.expect(0, ws.plain(['apply', '-auto-approve']));
  ws.declare({ team: quota(), app: app({ user: 'ada', password: 'old' }) });
  assert.match((await ws.expect(1, ws.plain(['apply', '-auto-approve']))).text, 'inconsistent result after apply');
  await ws.settled();

  ws.declare({ team: quota('2Gi'), app: app({ user: 'grace' }) });
  await ws.apply();
  assert.equal((await ws.get('secret/app')).data, { user: btoa('grace') });
  assert.not.match(ws.read('terraform.tfstate') + JSON.stringify(await ws.get('resourcequota/team')), /tfk/i);
  await ws.expect(0, ws.plain(['plan', '-detailed-exitcode']));
});

test('imported and moved objects settle, without a conflict or a warning', async () => {
  const ws = await workspace();
  const api = deployment({ pod: { hostNetwork: false, tolerations: [{ key: 'a', operator: 'Exists', value: '' }] } });
  const objects = { team: quota(), api, app: secret({ stringData: { password: 'first' } }) };
  for (const [name, object] of Object.entries(objects))
    await ws.kubectlWith({ ...object, metadata: { name } }, 'create', '-f', '-');
  const id = (name: string) =>
    `apiVersion=${objects[name].apiVersion},kind=${objects[name].kind},namespace=${ws.ns},name=${name}`;
  ws.declare(objects);
  await ws.expect(0, ws.tfk(['import', 'kubernetes_manifest.team', id('team')]));
  ws.write(
    'more.tf',
    ['api', 'app'].map((name) => `import {\n to = kubernetes_manifest.${name}\n id = "${id(name)}"\n}\n`).join(''),
  );
  await ws.apply();
  await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));

  const { team, ...rest } = objects;
  ws.declare({ ...rest, renamed: { ...team, metadata: { name: 'team' } } });
  ws.write('more.tf', 'moved {\n from = kubernetes_manifest.team\n to = kubernetes_manifest.renamed\n}');
  assert.match((await ws.apply()).text, '0 added, 0 changed, 0 destroyed');
  await ws.patch('resourcequota/team', { spec: { hard: { 'requests.memory': '3Gi' } } });
  assert.equal(await ws.changes(), ['renamed']);
});

test('with no right to dry-run, local proofs decide and the rest shows', async () => {
  const ws = await workspace();
  ws.declare({
    team: quota(),
    app: secret({ stringData: { a: 'b' } }),
    api: deployment({ pod: { hostNetwork: false } }),
    settings: configMap(),
  });
  await ws.apply();
  await ws.kubectl(
    'create',
    'clusterrole',
    ws.ns,
    '--verb=get,list',
    '--resource=crd,secrets,resourcequotas,deployments,configmaps',
  );
  await ws.kubectl('create', 'clusterrolebinding', ws.ns, `--clusterrole=${ws.ns}`, '--user=limited');
  const { host, ca, tokens } = ws.access;
  Object.assign(ws.env, {
    KUBE_CONFIG_PATH: '',
    KUBE_HOST: host,
    KUBE_TOKEN: tokens.limited,
    KUBE_CLUSTER_CA_CERT_DATA: ca.cert,
  });
  await ws.settled();

  await ws.patch('configmap/settings', { data: { added: 'yes' } }, 'controller');
  const sameManager = ['apply', '--server-side', '--force-conflicts', '--field-manager=Terraform', '-f', '-'];
  await ws.kubectlWith({ ...quota('4Gi'), metadata: { name: 'team' } }, ...sameManager);
  assert.equal(await ws.changes(), ['settings', 'team']);
  assert.match((await ws.pending()).stderr, /dry run of ConfigMap \S+ failed \(403 Forbidden\)/);
});
