// No correction of a release costs a claim or a password.
import { setTimeout as sleep } from 'node:timers/promises';
import * as assert from 'uvu/assert';
import { declareReleases, revisionsOf, writeChart } from '../support/charts';
import { status } from '../support/faults';
import { configMap } from '../support/manifests';
import { behindGateway } from '../support/servers';
import { longTest, onEach, test } from '../support/test';
import { cluster, notesOf, workspace, type Workspace } from '../support/workspace';

const CLAIM = `{{- if ne .Values.claim "none" }}
apiVersion: v1
kind: PersistentVolumeClaim
metadata: { name: {{ .Release.Name }} }
spec:
  accessModes: [
    ReadWriteOnce
  ]
  resources: { requests: { storage: 1Gi } }
{{- end }}`;
const FRONT = `apiVersion: v1
kind: Service
metadata: { name: {{ .Release.Name }} }
spec: { ports: [{ port: {{ .Values.port | default 80 }} }] }`;

function writeApp(ws: Workspace, claim = 'some', chart = {}) {
  writeChart(ws, 'app', { claim: CLAIM, front: FRONT }, chart);
  ws.write('app/values.yaml', { claim });
}

async function claimOf(ws: Workspace) {
  const { uid, deletionTimestamp } = (await ws.get('pvc/app')).metadata;
  return deletionTimestamp ? 'going' : uid;
}

const quiet = (ws: Workspace) => ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
const outside = (ws: Workspace, code: number) =>
  ws.expect(code, ws.plain(['apply', '-auto-approve', '-state=outside.tfstate']));

for (const helm of onEach(['2.17.0', '3.1.2'])) {
  test(`a failed install is finished in place, unless that loses data or it is another's, on ${helm}`, async () => {
    const ws = await workspace({ helm });
    writeApp(ws);
    declareReleases(ws, { app: { values: { port: 99999 } } });
    await outside(ws, 1);
    const claim = await claimOf(ws);
    await ws.failingApply();

    declareReleases(ws, { app: { values: { claim: 'none' } } });
    assert.match(
      (await ws.failingApply()).text,
      /the apply will fail.*would delete PersistentVolumeClaim.*cannot re-use a name/,
    );
    declareReleases(ws, { app: {} });
    writeApp(ws, 'some', { name: 'other' });
    assert.match((await ws.failingApply()).text, 'it is of another chart');
    assert.is(await revisionsOf(ws, 'app'), 2);

    writeApp(ws);
    const { text } = await ws.expect(2, ws.tfk(['--strict', 'plan', '-detailed-exitcode', '-out=saved']));
    assert.match(text, 'is upgraded in place');
    await ws.apply('saved');
    assert.equal([await claimOf(ws), (await ws.get('service/app')).spec.ports[0].port], [claim, 80]);
    await quiet(ws);

    // Once it has been deployed, a failed revision does not make it anyone's to take.
    declareReleases(ws, { app: { values: { port: 99999 } } });
    await ws.failingApply();
    declareReleases(ws, { app: {} });
    assert.equal((await notesOf(ws, 'plan', '-state=empty.tfstate')).rules, { app: 'exists' });
    await ws.failingApply('-state=empty.tfstate');
    assert.is(await revisionsOf(ws, 'app'), 4);
  });

  test(`an imported release keeps its values until the code has given one, on ${helm}`, async () => {
    const ws = await workspace({ helm });
    writeApp(ws, 'none');
    declareReleases(ws, { app: { values: { claim: 'some' } } });
    await outside(ws, 0);
    const claim = await claimOf(ws);
    declareReleases(ws, { app: { values: {} } }, { import: { to: 'helm_release.app', id: `${ws.ns}/app` } });
    await ws.apply();
    declareReleases(ws, { app: { values: {}, timeout: 400 } });
    await ws.apply();
    declareReleases(ws, { app: { values: { claim: 'some', port: 81 } } });
    await outside(ws, 0);
    declareReleases(ws, { app: { values: {}, timeout: 400 } });
    assert.match((await ws.expect(0, ws.tfk(['--take-from=helm', 'apply', '-auto-approve']))).text, 'made outside');
    assert.is(await claimOf(ws), claim);
  });

  test(`only a real edit of a chart upgrades it, and its readers then have the truth, on ${helm}`, async () => {
    const ws = await workspace({ helm });
    const write = (chart: object, comment = '') => {
      writeChart(ws, 'app', { front: comment + FRONT }, chart);
      ws.write('app/templates/NOTES.txt', 'runs {{ .Chart.AppVersion }}');
    };
    const metadata = `helm_release.app.metadata${helm === '2.17.0' ? '[0]' : ''}`;
    const value = `\${helm_release.app.version} \${${metadata}.version} \${${metadata}.app_version} \${${metadata}.notes}`;
    declareReleases(ws, { app: { upgrade_install: true } }, { output: { seen: { value } } });
    write({ appVersion: 'one' });
    await ws.apply();
    write({ appVersion: 'one' }, '# a comment\n');
    await quiet(ws);
    write({ appVersion: 'two', version: '1.1.0' });
    await ws.apply();
    assert.is(ws.state.outputs.seen.value, '1.1.0 1.1.0 two runs two');
    write({ appVersion: 'three', version: '1.1.0' });
    await ws.pending('-out=saved', '-refresh=false');
    await ws.apply('saved');
    assert.is(ws.state.outputs.seen.value, '1.1.0 1.1.0 three runs three');
    await quiet(ws);
  });

  test(`a cluster that is replaced gets its releases, and one that is updated no upgrade, on ${helm}`, async () => {
    const ws = await workspace({ helm });
    ws.env.KUBE_CONFIG_PATH = '';
    writeChart(ws, 'app', { settings: configMap({ mode: '{{ .Values.mode }}' }) });
    async function apply(size: number, isReplaced: boolean, mode: string) {
      const input = { size, host: cluster.host };
      ws.write('cluster.tf.json', { resource: { terraform_data: { cluster: { input } } } });
      const login = { token: cluster.tokens.admin, cluster_ca_certificate: cluster.ca.cert };
      const kubernetes = { ...login, host: '${terraform_data.cluster.output.host}' };
      declareReleases(ws, { app: { values: { mode } } }, { provider: { helm: { kubernetes } } });
      await ws.pending('-out=saved');
      if (isReplaced) await ws.kubectl('delete', 'configmap,secret', '--all');
      await ws.apply('saved');
      assert.equal([(await ws.get('configmap/settings')).data, await revisionsOf(ws, 'app')], [{ mode }, 1]);
      await quiet(ws);
    }
    await apply(1, false, 'a');
    await apply(2, false, 'a');
    await apply(3, true, 'a');
    await apply(4, true, 'b');
  });
}

longTest("provider 2's failed install stays tainted with a warning, unless it has adopted an object", async () => {
  const ws = await workspace({ helm: '2.17.0' });
  writeApp(ws);
  declareReleases(ws, { app: { values: { port: 99999 } } });
  await ws.failingApply();
  assert.equal((await notesOf(ws, 'plan')).rules.app, 'tainted');

  await ws.expect(0, ws.plain(['state', 'rm', 'helm_release.app']));
  await ws.kubectl('delete', 'secrets', '--all');
  const claim = await claimOf(ws);
  await sleep(1000);
  await ws.failingApply();
  declareReleases(ws, { app: {} });
  await ws.apply();
  assert.is(await claimOf(ws), claim);
});

for (const driver of onEach(['configmap', 'secret']))
  test(`write-only values change with their revision alone, under the driver ${driver}`, async () => {
    const ws = await workspace({ helm: '3.1.2' });
    const gate = await behindGateway(ws);
    ws.env.HELM_DRIVER = driver;
    writeChart(ws, 'app', {
      login: 'apiVersion: v1\nkind: ConfigMap\nmetadata: { name: login }\ndata: { all: {{ toJson .Values | quote }} }',
    });
    const held = async () => JSON.parse((await ws.get('configmap/login')).data.all);
    const declare = (text: string, more: object, names = ['db.pin']) => {
      const given = [
        ...names.map((name) => ({ name, value: `\\{MARK\\,${text}` })),
        { name: 'port', value: '5432000' },
      ];
      declareReleases(ws, { app: { set_wo: given, set_wo_revision: 1, ...more } });
    };
    const first = { db: { pin: '{MARK,one' }, port: 5432000 };
    declare('one', {});
    await ws.apply();
    for (const [text, values] of Object.entries({ two: undefined, three: { a: 1 }, four: undefined })) {
      declare(text, { values, description: text });
      assert.not.match((await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']))).text, 'MARK');
      assert.equal(await held(), { ...first, ...values });
    }
    declare('five', { values: { a: 2 } }, ['db.pin', 'added']);
    assert.match((await ws.expect(1, ws.tfk(['--strict', 'plan']))).text, 'no value for set_wo[1]');
    gate.fault = (exchange) => exchange.line.startsWith('POST') && status(500)(exchange);
    await ws.failingApply();
    gate.fault = () => false;
    declare('six', { values: { a: 2 } });
    await ws.apply();
    assert.equal(await held(), { ...first, a: 2 });

    declare('seven', { set_wo_revision: 2 });
    await ws.apply();
    assert.is((await held()).db.pin, '{MARK,seven');
    assert.not.match(ws.read('terraform.tfstate'), 'MARK');
    declareReleases(ws, { app: {} });
    await ws.apply();
    assert.equal(await held(), {});
  });

const DRAWN = 'apiVersion: v1\nkind: Secret\nmetadata: { name: login }\nstringData: { pin: {{ randAlpha 9 | quote }} }';

longTest('neither a retry nor an edit of the chart draws a password anew, until an argument asks for it', async () => {
  const ws = await workspace({ helm: '3.1.2' });
  const pin = async () => (await ws.get('secret/login')).data.pin;
  const write = (front: string) => writeChart(ws, 'app', { login: DRAWN, front });
  write(FRONT);
  declareReleases(ws, { app: { values: { port: 99999 } } });
  await ws.failingApply();
  declareReleases(ws, { app: { values: { port: 80 } } });
  assert.match((await ws.failingApply()).text, 'would draw new values for Secret login');
  declareReleases(ws, { app: { values: { port: 80 }, replace: true } });
  await ws.apply();
  const first = await pin();

  write(`# a comment\n${FRONT}`);
  await quiet(ws);
  write(FRONT.replace('[{', '[{ name: web,'));
  assert.equal((await notesOf(ws, 'apply', '-auto-approve')).rules, { app: 'chart-held-back' });
  assert.equal((await notesOf(ws, '--no-foresight', 'apply', '-auto-approve')).rules, { app: 'chart-held-back' });
  assert.is(await pin(), first);
  declareReleases(ws, { app: { values: { port: 80 }, replace: true, description: 'meant' } });
  await ws.apply();
  assert.is((await ws.get('service/app')).spec.ports[0].name, 'web');
});

longTest('a write-only value stays while the code leaves it out, and no error quotes it', async () => {
  const ws = await workspace({ helm: '3.1.2' });
  const settings = configMap({ pin: '{{ .Values.pin }}' });
  const declare = (set_wo: object[], timeout: number) =>
    declareReleases(ws, { app: { set_wo, set_wo_revision: 1, timeout } });
  writeChart(ws, 'app', { settings });
  declare([{ name: 'pin', value: 'MARK-one' }], 300);
  await ws.apply();
  declare([], 301);
  await ws.apply();
  assert.equal((await ws.get('configmap/settings')).data, { pin: 'MARK-one' });
  writeChart(ws, 'app', { settings, broken: '{{ fail .Values.pin }}' });
  declare([{ name: 'pin', value: '${replace("MARK_two", "_", "-")}' }], 302);
  const { text } = await ws.failingApply();
  assert.match(text, 'Helm refuses it');
  // Terraform quotes the code, which has the value in another spelling.
  assert.not.match(text, 'MARK-');
});

longTest('an argument that is unknown, and turns out unchanged, forces no upgrade for an edited chart', async () => {
  const ws = await workspace({ helm: '3.1.2' });
  const declare = (size: number, mode: string) => {
    ws.write('db.tf.json', { resource: { terraform_data: { db: { input: { size, name: 'db' } } } } });
    writeChart(ws, 'app', { login: DRAWN, settings: configMap({ mode }) });
    declareReleases(ws, { app: { values: { db: '${terraform_data.db.output.name}' } } });
  };
  declare(1, 'a');
  await ws.apply();
  declare(2, 'b');
  assert.match((await ws.apply()).text, 'an edit of its chart waits');
  assert.is(await revisionsOf(ws, 'app'), 1);
  assert.equal((await notesOf(ws, 'plan')).rules, { app: 'chart-held-back' });
});

longTest('a replaced cluster does not get the old value of an ignored argument', async () => {
  const ws = await workspace({ helm: '3.1.2' });
  ws.env.KUBE_CONFIG_PATH = '';
  writeChart(ws, 'app', { settings: configMap({ mode: '{{ .Values.mode }}' }) });
  const declare = (mode: string) => {
    const input = { mode, host: cluster.host };
    ws.write('cluster.tf.json', { resource: { terraform_data: { cluster: { input } } } });
    const login = { token: cluster.tokens.admin, cluster_ca_certificate: cluster.ca.cert };
    const kubernetes = { ...login, host: '${terraform_data.cluster.output.host}' };
    const app = { values: { mode }, lifecycle: { ignore_changes: ['values'] } };
    declareReleases(ws, { app }, { provider: { helm: { kubernetes } } });
  };
  declare('old');
  await ws.apply();
  declare('new');
  await ws.kubectl('delete', 'configmap,secret', '--all');
  assert.match((await ws.failingApply()).text, 'the new cluster lacks');
  await ws.apply();
  assert.equal((await ws.get('configmap/settings')).data, { mode: 'new' });
});

longTest('a saved plan finishes only the failed install that it has announced', async () => {
  const ws = await workspace({ helm: '3.1.2' });
  writeApp(ws);
  const declare = (port: number) => declareReleases(ws, { app: { values: { port } } });
  declare(80);
  await ws.pending('-state=early.tfstate', '-out=early');
  declare(99999);
  await ws.failingApply();
  declare(80);
  await ws.expect(1, ws.tfk(['apply', '-state=early.tfstate', 'early']));
  assert.is(await revisionsOf(ws, 'app'), 1);
  await ws.pending('-out=late');
  await ws.apply('late');
  assert.is(await revisionsOf(ws, 'app'), 2);
});
