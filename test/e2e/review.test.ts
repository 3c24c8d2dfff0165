import Ajv from 'ajv';
import * as assert from 'uvu/assert';
import schema from '../../schemas/report.schema.json';
import { declareReleases, revisionsOf, writeChart } from '../support/charts';
import { status } from '../support/faults';
import { configMap, deployment, struct, thing, things } from '../support/manifests';
import { behindGateway, DENIED, isWrite, webhook } from '../support/servers';
import { onEach, test } from '../support/test';
import { workspace, type Workspace } from '../support/workspace';

const BOTH = ['kubernetes', 'helm'] as ('kubernetes' | 'helm')[];
const IMAGE = '{{ .Values.image }}';

async function review(ws: Workspace, code: number, ...args: string[]) {
  const { text } = await ws.expect(code, ws.tfk(['--report=report.json', '--summary=summary.md', ...args]));
  const report = JSON.parse(ws.read('report.json'));
  assert.ok(new Ajv().validate(schema, report));
  const lines = report.changes.map(({ action, object, address, restartsPods, outcome, notChecked, paths }) =>
    [action, object.name, address, restartsPods && 'restarts', outcome, notChecked && 'unchecked']
      .concat(paths.map(({ path, before, after }) => `${path.split('/').at(-1)}:${before}>${after}`))
      .filter(Boolean)
      .join(' '),
  );
  const warnings = [...report.notes, ...report.findings].filter(({ warning }) => warning);
  return { text, report, lines, warnings: warnings.map(({ object, rule }) => `${object.name} ${rule}`).toSorted() };
}

const typed = (ws: Workspace, resource: object) => ws.write('typed.tf.json', { resource });
const named = (ws: Workspace, name: string) => ({ metadata: { name, namespace: ws.ns } });

for (const setup of onEach([{ program: 'tofu', helm: '2.17.0', version: '2.38.0' }, {}])) {
  test(`a summary lists what the apply will do, and then what it did, on ${JSON.stringify(setup)}`, async () => {
    const ws = await workspace({ ...setup, providers: BOTH });
    const gate = await behindGateway(ws);
    await webhook(ws, ({ data }) => data?.mode === 'debug' && DENIED);
    writeChart(ws, 'app', { member: configMap({ image: IMAGE }), steady: configMap() });
    const declare = (n: number, mode = `m${n}`) => {
      const container = { image: `api:${n}`, args: [`--key=\${sensitive("MARK${n}")}`] };
      ws.declare({ api: deployment({ container, spec: { replicas: 0 } }), steady2: configMap() });
      typed(ws, {
        kubernetes_config_map_v1: { settings: { ...named(ws, 'settings'), data: { mode, other: 'same' } } },
        kubernetes_service_account_v1: { robot: named(ws, `robot${n}`) },
      });
      declareReleases(ws, { app: { values: { image: `worker:${n}` } } });
    };
    declare(1);
    assert.equal((await review(ws, 0, 'apply', '-auto-approve')).lines.slice(0, 2), [
      'create member helm_release.app done',
      'create settings kubernetes_config_map_v1.settings done',
    ]);
    assert.equal((await review(ws, 0, 'plan')).lines, []);

    declare(2);
    gate.log.length = 0;
    assert.equal((await review(ws, 0, 'plan', '-out=saved', '-replace=kubernetes_manifest.steady2')).lines, [
      'delete robot1 kubernetes_service_account_v1.robot',
      'replace steady2 kubernetes_manifest.steady2',
      'update api kubernetes_manifest.api restarts image:"api:1">"api:2" args:[(withheld)]>[(withheld)]',
      'update member helm_release.app image:"worker:1">"worker:2"',
      'update settings kubernetes_config_map_v1.settings mode:"m1">"m2"',
      'create robot2 kubernetes_service_account_v1.robot',
    ]);
    assert.match(ws.read('summary.md'), '1 to delete, 1 to replace, 3 to change, 1 to create');
    assert.not.match(ws.read('summary.md') + ws.read('report.json'), /MARK|&#/);
    const ofSaved = ws.read('summary.md');
    const unsaved = await review(ws, 0, 'plan', '-replace=kubernetes_manifest.steady2');
    assert.equal(ws.read('summary.md'), ofSaved);
    assert.not.match(unsaved.text, 'Saved the plan');
    assert.equal([gate.log.filter(isWrite), await revisionsOf(ws, 'app')], [[], 1]);

    declare(2, 'debug');
    const { report, lines } = await review(ws, 1, 'apply', '-auto-approve');
    assert.equal(report.failed, ['kubernetes_config_map_v1.settings']);
    assert.equal(
      lines.filter((line) => !line.includes(' done')),
      ['update settings kubernetes_config_map_v1.settings failed unchecked'],
    );
    const destroyed = (await review(ws, 0, 'plan', '-destroy')).lines.map((line) => line.split(' ', 2).join(' '));
    const all = ['api', 'app', 'member', 'robot2', 'settings', 'steady', 'steady2'];
    assert.equal(
      destroyed.toSorted(),
      all.map((name) => `delete ${name}`),
    );
  });

  test(`a release's rehearsal tells what its upgrade deletes, undoes, leaves and fails on, on ${JSON.stringify(setup)}`, async () => {
    const ws = await workspace({ ...setup, providers: ['helm'], version: undefined });
    const gate = await behindGateway(ws);
    const group = `${ws.ns}.example.com`;
    const hook = configMap(
      {},
      { name: 'hook-{{ .Release.Revision }}', annotations: { 'helm.sh/hook': 'pre-upgrade' } },
    );
    const frozen = { ...configMap({ image: IMAGE }), immutable: true };
    writeChart(ws, 'app', { frozen, hook, edited: configMap({ a: 'x', b: IMAGE }), precious: configMap() });
    writeChart(ws, 'app/charts/sub', {});
    const define = (description: string) =>
      ws.write('app/charts/sub/crds/a.yaml', things(group, { type: 'object', description }));
    define('first');
    declareReleases(ws, { app: { values: { image: 'one' } } });
    assert.equal((await review(ws, 0, '--strict', 'plan')).lines.length, 4);
    await ws.apply();

    await ws.patch('configmap/edited', { data: { a: 'by hand', b: 'two' } });
    ws.write('app/templates/precious.yaml', '');
    define('second');
    declareReleases(ws, { app: { values: { image: 'two' } } });
    ws.write('app/templates/more.yaml', '# An edit of the chart.');
    gate.log.length = 0;
    const { text, warnings, report } = await review(ws, 1, '--strict', 'plan');
    assert.equal(
      report.hooks.map(({ action, object }) => `${action} ${object.name}`),
      ['delete hook-1', 'create hook-2'],
    );
    assert.equal(warnings, ['app crd-not-upgraded', 'edited undone', 'frozen immutable']);
    assert.match(text, /deletes 1 object.*precious/);
    assert.match(text, 'because of 3 warnings');
    assert.equal([gate.log.filter(isWrite), gate.log.filter((line) => line.includes('hook-'))], [[], []]);

    ws.write('app/templates/more.yaml', '{{ fail (print "no " .Values.key) }}');
    declareReleases(ws, { app: { set_sensitive: [{ name: 'key', value: 'MARK-secret' }] } });
    assert.ok((await review(ws, 0, 'plan')).warnings.includes('app refused'));
    assert.match(ws.read('summary.md'), 'no (withheld)');
    declareReleases(ws, { app: { postrender: { binary_path: './absent' } } });
    assert.equal((await review(ws, 0, 'plan')).lines, ['update app helm_release.app unchecked']);
  });
}

test('a strict plan fails on what a create will meet, and says how much it could not ask', async () => {
  const ws = await workspace({ providers: BOTH });
  const gate = await behindGateway(ws);
  await webhook(ws, ({ data }) =>
    data?.mode === 'debug' ? DENIED : data?.mode === 'direct' && (data.mode = 'mirrored'),
  );
  await ws.kubectl('create', 'configmap', 'present');
  await ws.kubectl('create', 'configmap', 'shared', '--from-literal=key=theirs');
  const maps = { overridden: 'direct', denied: 'debug', present: 'on', fine: 'on' };
  typed(ws, {
    kubernetes_config_map_v1: Object.fromEntries(
      Object.entries(maps).map(([name, mode]) => [name, { ...named(ws, name), data: { mode } }]),
    ),
    kubernetes_config_map_v1_data: { part: { ...named(ws, 'shared'), data: { key: 'mine' } } },
  });
  ws.declare({ manifest: configMap({ mode: 'direct' }), early: configMap({}, { namespace: `${ws.ns}-absent` }) });
  writeChart(ws, 'app', { member: configMap({ mode: 'direct' }) });
  declareReleases(ws, { app: {} });
  const { warnings, lines } = await review(ws, 1, '--strict', 'plan');
  assert.equal(warnings, [
    'denied refused',
    'manifest overridden',
    'member overridden',
    'overridden overridden',
    'present exists',
    'shared conflict',
  ]);
  assert.ok(lines.includes('create early kubernetes_manifest.early unchecked'));
  assert.ok(lines.includes('create fine kubernetes_config_map_v1.fine'));
  assert.equal(gate.log.filter(isWrite), []);

  gate.fault = (exchange) =>
    exchange.line.includes('dryRun') && status(403, {}, 'a is forbidden: User "b" cannot patch resource "a"')(exchange);
  const { text } = await ws.expect(0, ws.tfk(['--strict', 'plan']));
  assert.equal(text.match(/\d+ changes were not checked/g), ['8 changes were not checked']);
});

test("a destroy warns of what it takes from others, and not of the state's own", async () => {
  const ws = await workspace();
  const [group, inner] = [`${ws.ns}.example.com`, `${ws.ns}-inner`];
  await ws.kubectl('create', 'configmap', 'shared', '--from-literal=theirs=before');
  const part = (key: string) => ({ ...named(ws, 'shared'), data: { [key]: 'mine' }, force: true, field_manager: key });
  typed(ws, {
    kubernetes_namespace_v1: { inner: { metadata: { name: inner } } },
    kubernetes_config_map_v1_data: { theirs: part('theirs'), fresh: part('fresh') },
  });
  ws.declare({
    definition: { manifest: things(group, struct({ spec: struct({}) })), clusterWide: true },
    own: thing(group, {}),
    api: { ...deployment({ spec: { replicas: 1 } }), metadata: { namespace: inner } },
  });
  await ws.apply();
  const first = await review(ws, 0, 'plan', '-destroy');
  assert.equal(first.warnings, ['shared removes-former']);
  assert.match(first.text, '/data/theirs');

  await ws.kubectlWith({ ...thing(group, {}), metadata: { name: 'foreign' } }, 'create', '-f', '-');
  await ws.kubectl('create', 'secret', 'generic', 'precious', '--namespace', inner);
  const { text, warnings } = await review(ws, 1, '--strict', 'plan', '-destroy');
  assert.equal(warnings, ['shared removes-former', `${inner} takes-along`, `things.${group} takes-along`].toSorted());
  assert.equal(text.match(/also deletes \d+/g), ['also deletes 1', 'also deletes 1']);
  const replaced = await review(ws, 0, 'plan', '-replace=kubernetes_namespace_v1.inner');
  assert.match(replaced.text, /1 object that the plan shows as staying.*Deployment \S+api/);
  assert.match(replaced.text, /1 object that this state does not manage.*Secret \S+precious/);
  await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
});

test('a takeover is one note that tells what goes from what stays, and a controller is no person', async () => {
  const ws = await workspace();
  ws.declare({ api: deployment({ spec: { replicas: 0 } }) });
  await ws.apply();
  await ws.patch('deployment/api', { spec: { minReadySeconds: 5 } }, 'dashboard-operator');
  await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
  await ws.kubectl('rollout', 'pause', 'deployment/api');
  await ws.patch('deployment/api', { spec: { revisionHistoryLimit: 3 } });
  await ws.patch('deployment/api', { spec: { revisionHistoryLimit: 10 } });
  assert.equal((await review(ws, 0, 'plan')).warnings, ['api hand-edit']);
  const { report, lines } = await review(ws, 0, '--take-from=kubectl*', 'plan');
  assert.equal(lines, ['update api kubernetes_manifest.api paused:true>undefined']);
  assert.equal(
    report.notes.map(({ detail }) => detail),
    ['Removed:\n  /spec/paused\n\nThe value stays in 1 field, and only the owner changes.'],
  );
});
