// Histories that the random ones do not reach, or whose words matter.
import * as assert from 'uvu/assert';
import { status } from '../support/faults';
import { configMap, deployment, forced, policy, quota, secret, service, struct, WIDGET } from '../support/manifests';
import { behindGateway, isWrite, webhook } from '../support/servers';
import { longTest, test } from '../support/test';
import { workspace } from '../support/workspace';

const text = { type: 'string' };
const ROUTES = {
  type: 'array',
  items: struct({ host: text, weight: text, headers: { type: 'object', additionalProperties: text } }),
};
const withEnv = (...names: string[]) =>
  deployment({ container: { env: names.map((name) => ({ name, value: 'on' })) } });

test('what an apply would change in an atomic value shows, and is put right', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  const [widget, thing] = [
    await ws.define('Widget', WIDGET),
    await ws.define('Thing', struct({ spec: struct({ routes: ROUTES }) })),
  ];
  let strips = true;
  await webhook(ws, (object) => strips && object.metadata.name === 'zero' && delete object.spec.size);
  const declare = (peer: object, pod = {}) =>
    ws.declare({
      empty: forced({ ...widget, spec: { config: { peers: [{ name: 'a' }] } } }),
      field: deployment({ pod }),
      lost: policy(peer),
      null: forced({ ...thing, spec: { routes: [{ host: 'a', headers: { mode: 'on', debug: null } }] } }),
      port: forced({ ...widget, spec: { port: 80 } }),
      zero: { ...widget, spec: { size: 0, interval: 'often' } },
    });
  declare({ podSelector: {} });
  await ws.apply();
  await ws.settled();

  gate.fault = async (exchange) =>
    isWrite(exchange.line) && (await exchange.upstream()).resume() && status(504)(exchange);
  declare({ ipBlock: { cidr: '0.0.0.0/0' } }, { hostPID: true });
  await ws.failingApply();
  gate.fault = () => false;
  declare({ podSelector: {} });
  strips = false;
  const group = `${ws.ns}.example.com`;
  await ws.patch(`widgets.${group}/empty`, { spec: { config: { peers: [{ name: 'a', selector: {} }] } } }, 'operator');
  await ws.patch(`things.${group}/null`, [{ op: 'add', path: '/spec/routes/0/headers/debug', value: 'yes' }]);
  await ws.patch(`widgets.${group}/port`, { spec: { port: '80' } });
  assert.equal(await ws.changes(), ['empty', 'field', 'lost', 'null', 'port', 'zero']);
  await ws.apply();
  const stored = await ws.kubectl(
    'get',
    `widgets.${group},things.${group},networkpolicy,deployment`,
    '-o',
    'jsonpath={..spec}',
  );
  assert.not.match(stored, /"selector":\{\}|debug|ipBlock|hostPID|"80"/);
  assert.match(stored, '"size":0');
  await ws.settled();
});

longTest("an operator's fill-in, an allocated port and a rotated key outlive an update", async () => {
  const ws = await workspace();
  const thing = await ws.define('Thing', struct({ spec: struct({ note: text, routes: ROUTES }) }));
  const object = `things.${ws.ns}.example.com/main`;
  const declare = (note: string, port: object, stringData: object, wrap = (manifest) => manifest) =>
    ws.declare({
      main: wrap({ ...thing, spec: { note, routes: [{ host: 'a' }] } }),
      web: service({ type: 'NodePort', ports: [port] }),
      app: secret({ stringData }),
    });
  declare('a', { name: 'http', port: 80 }, { user: 'ada', token: 'first' });
  await ws.apply();
  const { nodePort } = (await ws.get('service/web')).spec.ports[0];
  await ws.patch(object, { spec: { routes: [{ host: 'a', weight: '9' }, { host: 'added' }] } }, 'operator');
  await ws.settled();

  await ws.patch('secret/app', { stringData: { token: 'rotated' } }, 'rotator');
  const for_each = '${toset([for port in kubernetes_manifest.web.object.spec.ports : tostring(port.nodePort)])}';
  ws.write('rules.tf.json', { resource: { terraform_data: { rule: { for_each } } } });
  const edited = ['b', { name: 'web', port: 81 }, { user: 'ada' }] as const;
  declare(...edited);
  await ws.apply();
  assert.equal((await ws.get(object)).spec, { note: 'b', routes: [{ host: 'a', weight: '9' }, { host: 'added' }] });
  assert.equal((await ws.get('service/web')).spec.ports, [
    { name: 'web', port: 81, protocol: 'TCP', targetPort: 81, nodePort },
  ]);
  assert.is((await ws.get('secret/app')).data.token, btoa('rotated'));
  await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));

  declare(...edited, forced);
  assert.match((await ws.pending()).text, '/spec/routes: force_conflicts replaces this value as a whole');
});

test('an edit at an ignored path is written, or the plan says that it will not be', async () => {
  const ws = await workspace();
  await webhook(ws, ({ spec }) =>
    spec?.template.spec.containers.map((c) => (c.image = c.image.replace(/^(mirror\/)?/, 'mirror/'))),
  );
  ws.write('.tfk.yaml', { ignore: ['/**/image', '/spec/hard/*', '/data/*'].map((path) => ({ path })) });
  const declare = (n: number, data: object) =>
    ws.declare({
      api: deployment({ container: { image: `api:${n}` } }),
      team: quota(`${n}.5Gi`),
      settings: configMap(data),
    });
  declare(1, { bundle: 'placeholder', old: 'x' });
  await ws.apply();
  await ws.patch('configmap/settings', { data: { bundle: 'real' } }, 'injector');
  declare(2, { bundle: 'edited' });
  const { text: plan } = await ws.expect(1, ws.tfk(['--strict', 'plan', '-out=saved']));
  assert.match(plan, /\/data\/bundle: this edit will not be written.*field manager: injector.*because of 1 warning/);
  await ws.apply('saved');
  assert.is((await ws.get('deployment/api')).spec.template.spec.containers[0].image, 'mirror/api:2');
  assert.is((await ws.get('resourcequota/team')).spec.hard['requests.memory'], '2560Mi');
  assert.equal((await ws.get('configmap/settings')).data, { bundle: 'real' });
  await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
});

test('a warning lasts as long as its cause, and no longer', async () => {
  const ws = await workspace();
  const strictly = (code: number) => ws.expect(code, ws.tfk(['--strict', 'plan']));
  await ws.kubectlWith({ ...withEnv('MODE', 'LEGACY'), metadata: { name: 'api' } }, 'apply', '-f', '-');
  const id = `apiVersion=apps/v1,kind=Deployment,namespace=${ws.ns},name=api`;
  ws.write('import.tf.json', { import: { to: 'kubernetes_manifest.api', id } });
  ws.declare({ api: withEnv('MODE') });
  const leftover = /containers\/api\/env\/LEGACY: left the manifest.*because of 1 warning/;
  assert.match((await strictly(1)).text, leftover);
  await ws.apply();
  assert.match((await strictly(1)).text, leftover);

  await ws.kubectl('set', 'env', 'deployment/api', 'LEGACY-', 'TRACE=on');
  await ws.patch('deployment/api', { spec: { revisionHistoryLimit: 3 } });
  assert.match((await strictly(1)).text, /revisionHistoryLimit: added by hand.*because of 2 warnings/);
  assert.match((await ws.expect(0, ws.tfk(['plan', '-refresh-only']))).text, '/env/TRACE: added by hand');
  await ws.patch('deployment/api', { spec: { revisionHistoryLimit: 10 } });
  ws.declare({ api: withEnv('MODE', 'TRACE') });
  assert.not.match((await strictly(0)).text, 'Warning: tfk');
});

longTest(
  'without a schema, --strict fails; a key named __proto__ works; no output gets the text for a changed value',
  async () => {
    const ws = await workspace();
    const gate = await behindGateway(ws);
    const data = JSON.parse('{"__proto__": "a"}');
    ws.declare({ odd: configMap(data), app: forced(secret({ data: { key: btoa('mine') } })) });
    ws.write('outputs.tf', 'output "data" { value = kubernetes_manifest.app.object.data }');
    assert.is((await ws.apply()).stderr, '');
    await ws.patch('secret/app', { data: { key: btoa('theirs') } }, 'rotator');
    await ws.patch('configmap/odd', [{ op: 'replace', path: '/data/__proto__', value: 'b' }]);
    await ws.apply('-refresh-only');
    assert.equal(ws.state.outputs.data.value, {});
    assert.equal(await ws.changes(), ['app', 'odd']);

    gate.fault = (exchange) => exchange.line.includes('/openapi/v3') && status(403)(exchange);
    assert.match((await ws.expect(1, ws.tfk(['--strict', 'plan']))).stderr, /no schema for v1 Secret[^]*--strict/);
  },
);
