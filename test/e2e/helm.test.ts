import { copyFileSync } from 'node:fs';
import * as assert from 'uvu/assert';
import { declareReleases, revisionsOf, writeChart } from '../support/charts';
import { status } from '../support/faults';
import { configMap, deployment, secret, service, things, WIDGET } from '../support/manifests';
import { behindGateway, isWrite, webhook } from '../support/servers';
import { longTest, onEach, test } from '../support/test';
import { cluster, notesOf, workspace, type Workspace } from '../support/workspace';

const IMAGE = '{{ .Values.image | default `api:0` }}';
const settings = configMap({ image: IMAGE });
const api = (more = {}) =>
  deployment({ container: { image: IMAGE, resources: { requests: { cpu: 0.5 } } }, spec: { replicas: 0 }, ...more });
const quiet = (ws: Workspace) => ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
const imageIn = async (ws: Workspace, name = 'settings') => (await ws.get(`configmap/${name}`)).data.image;
const tracked = (ws: Workspace) =>
  ws.state.resources
    .filter(({ type }) => type === 'helm_release')
    .map(({ name, instances }) => `${name} ${instances[0].status ?? 'ok'}`);

async function warningsOf(ws: Workspace, ...args: string[]) {
  await ws.expect(0, ws.tfk(['--report=report.json', ...args, 'plan', '-detailed-exitcode']));
  const { findings, notes } = JSON.parse(ws.read('report.json'));
  const warnings = [...notes, ...findings].filter(({ warning }) => warning);
  return warnings.map(({ object, rule, rulePath = '', manager = '' }) =>
    `${object.name} ${rule} ${rulePath.replace(/.*\/spec\//, '')} ${manager}`.trim(),
  );
}

for (const setup of onEach([{ helm: '2.17.0', program: 'tofu' }, { helm: '3.1.2' }])) {
  const under = Object.values(setup).join(' and ');

  test(`drift is warned of and repaired without an upgrade, and what is none is not, on ${under}`, async () => {
    const ws = await workspace(setup);
    const gate = await behindGateway(ws);
    const head = await ws.define('Widget', WIDGET);
    const pod = { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] };
    writeChart(ws, 'app', {
      api: api(),
      scaled: api(),
      settings: configMap({ image: IMAGE, bundle: '' }),
      gone: settings,
      main: { ...head, spec: { size: 1 } },
      token: secret({ stringData: { token: 'MARK{{ randAlphaNum 16 }}' } }),
      once: { apiVersion: 'batch/v1', kind: 'Job', spec: { suspend: true, template: { spec: pod } } },
      hook: configMap(
        {},
        { name: 'hook-{{ .Release.Revision }}', annotations: { 'helm.sh/hook': 'pre-install,pre-upgrade' } },
      ),
    });
    await webhook(ws, ({ kind, spec }) => {
      if (kind === 'Deployment' && spec.template.spec.containers.length === 1)
        spec.template.spec.containers.unshift({ name: 'mesh', image: 'mesh:1' });
    });
    declareReleases(ws, { app: { values: { image: 'api:1' } } });
    await ws.apply();
    const { data } = await ws.get('secret/token');
    await ws.kubectl('delete', 'job/once', 'configmap/hook-1');
    await ws.kubectl(
      'patch',
      'deployment/scaled',
      '--subresource=scale',
      '--field-manager=autoscaler',
      '--type=merge',
      '-p',
      '{"spec":{"replicas":2}}',
    );
    await ws.patch('configmap/settings', { data: { bundle: 'filled in', added: 'too' } }, 'injector');
    gate.log.length = 0;
    await quiet(ws);
    assert.equal(
      gate.log.filter((line) => /^PATCH.*\/(api|main|token|gone)\?/.test(line)),
      [],
      'an unchanged object costs no dry run',
    );

    await ws.kubectl('set', 'image', 'deployment/api', 'api=api:9');
    await ws.kubectl('set', 'env', 'deployment/api', '-c', 'api', 'DEBUG=1');
    await ws.kubectl('delete', 'configmap/gone');
    await ws.patch('secret/token', { stringData: { token: 'MARK by hand' } });
    await ws.patch(`widgets.${ws.ns}.example.com/main`, { spec: { size: 9 } });
    await ws.patch('configmap/settings', { data: { image: 'theirs' } }, 'operator');
    const theirs = 'settings release-drift /data/image operator';
    assert.equal(await warningsOf(ws), [
      'gone deleted',
      theirs,
      'api release-drift containers/api/image kubectl-set',
      'api hand-edit containers/api/env/DEBUG kubectl-set',
      'token release-drift /data/token kubectl-patch',
      'main release-drift size kubectl-patch',
    ]);
    assert.not.match(ws.read('report.json'), /MARK|TUFSS/);

    gate.log.length = 0;
    const { text } = await ws.expect(0, ws.tfk(['--take-from=kubectl*', 'plan', '-out=saved']));
    assert.match(text, /gone" += "is made anew".*env\/DEBUG" += "kubectl-set".*1 to change/);
    assert.equal(gate.log.filter(isWrite), []);
    await ws.apply('saved');
    assert.equal(await warningsOf(ws), [theirs]);
    assert.equal(
      [
        (await ws.get('secret/token')).data,
        (await ws.get('deployment/scaled')).spec.replicas,
        await revisionsOf(ws, 'app'),
      ],
      [data, 2, 1],
    );
    ws.write('.tfk.yaml', 'ignore: [{ managers: [operator] }]');
    await quiet(ws);
    declareReleases(ws, { app: { values: { image: 'api:2' } } });
    await ws.expect(0, ws.plain(['apply', '-auto-approve']));
    assert.is(await imageIn(ws, 'gone'), 'api:2');
    await quiet(ws);
  });

  test(`a release leaves the state only on proof, on ${under}`, async () => {
    const ws = await workspace(setup);
    const gate = await behindGateway(ws);
    for (const name of ['app', 'taken']) writeChart(ws, name, { [name]: service({ ports: [{ port: 'PORT' }] }) });
    for (const name of ['app', 'taken'])
      ws.write(
        `${name}/templates/${name}.yaml`,
        ws.read(`${name}/templates/${name}.yaml`).replace('"PORT"', '{{ .Values.port }}'),
      );
    declareReleases(ws, { taken: { values: { port: 80 } } });
    await ws.expect(0, ws.plain(['apply', '-auto-approve', '-state=outside.tfstate']));
    declareReleases(ws, { app: { values: { port: 99999 } }, taken: { values: { port: 80 } } });
    const { text, rules } = await notesOf(ws, 'plan');
    assert.equal(rules, { taken: 'exists', app: 'refused' });
    assert.match(text, `${ws.ns}/taken`);
    await ws.failingApply();
    assert.equal(tracked(ws), setup.helm === '2.17.0' ? ['app tainted'] : []);

    const declare = (port: number) => declareReleases(ws, { app: { values: { port } } });
    declare(80);
    await ws.apply();
    declare(99999);
    await ws.failingApply();
    declare(80);
    await ws.apply();
    await quiet(ws);

    gate.fault = status(401);
    await ws.failingApply();
    await ws.failingApply('-destroy', '-refresh=false');
    assert.equal(tracked(ws), ['app ok']);
    gate.fault = () => false;
    await ws.kubectl(
      'label',
      `secret/sh.helm.release.v1.app.v${await revisionsOf(ws, 'app')}`,
      'status=pending-upgrade',
      '--overwrite',
    );
    assert.match((await ws.expect(1, ws.tfk(['--strict', 'plan']))).text, /is pending-upgrade.*helm rollback app/);
    await ws.kubectl('delete', 'secrets', '-l', 'name=app');
    assert.match((await ws.pending()).text, 'will be created');
  });

  test(`no edit of a local chart or of its values is dropped, and one from outside is warned of, on ${under}`, async () => {
    const ws = await workspace(setup);
    writeChart(ws, 'app', { settings });
    writeChart(ws, 'app/charts/part', { part: configMap({ image: 'a' }) });
    declareReleases(ws, { app: { values: { image: 'api:1' } } });
    await ws.expect(0, ws.plain(['apply', '-auto-approve']));
    ws.write('app/README.md', 'It renders nothing.');
    ws.write('app/.helmignore', '*.orig');
    ws.write('app/templates/settings.yaml.orig', 'Nor does this.');
    assert.match((await ws.apply()).text, '0 changed');

    writeChart(ws, 'app/charts/part', { part: configMap({ image: 'b' }) });
    assert.match((await ws.pending('-out=saved')).text, 'its local chart has changed');
    await ws.apply('saved');
    assert.is(await imageIn(ws, 'part'), 'b');

    copyFileSync(ws.path('terraform.tfstate'), ws.path('outside.tfstate'));
    declareReleases(ws, { app: { values: { image: 'MARK' } } });
    await ws.expect(0, ws.plain(['apply', '-auto-approve', '-state=outside.tfstate']));
    declareReleases(ws, { app: { values: { image: 'api:1' } } });
    await ws.apply();
    assert.equal(await warningsOf(ws), ['app changed-outside']);
    await ws.expect(0, ws.tfk(['--strict', '--take-from=helm', 'apply', '-auto-approve']));
    assert.is(await imageIn(ws), 'api:1');

    declareReleases(ws, { app: {} });
    await ws.apply();
    assert.is(await imageIn(ws), 'api:0');
    await quiet(ws);
  });
}

test('write-only values outlive an update, and an unknown cluster keeps its release', async () => {
  const ws = await workspace({ helm: '3.1.2' });
  writeChart(ws, 'app', { settings: configMap({ image: IMAGE, pin: '{{ .Values.pin }}' }) });
  const declare = (image: string) => {
    const connection = { host: cluster.host, token: cluster.tokens.admin, cluster_ca_certificate: cluster.ca.cert };
    ws.write('cluster.tf.json', {
      resource: { terraform_data: { cluster: { input: { image, host: connection.host } } } },
    });
    const kubernetes = { ...connection, host: '${terraform_data.cluster.output.host}' };
    declareReleases(
      ws,
      { app: { values: { image }, set_wo: [{ name: 'pin', value: 'MARK' }], set_wo_revision: 1 } },
      { provider: { helm: { kubernetes } } },
    );
  };
  ws.env.KUBE_CONFIG_PATH = '';
  for (const image of ['api:1', 'api:2']) {
    declare(image);
    await ws.apply();
  }
  assert.equal((await ws.get('configmap/settings')).data, { image: 'api:2', pin: 'MARK' });
  assert.not.match(ws.read('terraform.tfstate'), 'MARK');
  await quiet(ws);
});

test('what cannot be read is a note, hidden prints no value, and off leaves the provider alone', async () => {
  const ws = await workspace({ helm: '3.1.2' });
  const gate = await behindGateway(ws);
  for (const name of ['app', 'damaged']) writeChart(ws, name, { [name]: settings });
  const variable = { pin: { default: 'MARK', sensitive: true } };
  declareReleases(ws, { app: { values: { pin: '${var.pin}' } }, damaged: {} }, { variable });
  await ws.apply();
  assert.match((await ws.expect(0, ws.tfk(['doctor']))).text, /hashicorp\/helm 3.1.2 matches.*ok releases 2 releases/);
  assert.match((await ws.pending('-destroy')).text, 'MARK');
  assert.not.match((await ws.expect(0, ws.tfk(['--helm=hidden', 'plan', '-destroy']))).text, 'MARK');
  await ws.patch('configmap/app', { data: { image: 'by hand' } });
  assert.equal(await warningsOf(ws, '--helm=off'), []);

  await ws.patch('secret/sh.helm.release.v1.damaged.v1', { stringData: { release: 'damaged' } });
  gate.fault = (exchange) => exchange.line.includes('/configmaps/') && status(403)(exchange);
  const { text } = await quiet(ws);
  assert.match(text, /ConfigMap \S+app was not checked/);
  assert.match(text, /Release \S+damaged was not checked/);
  ws.env.KUBE_CONFIG_PATH = ws.write('twice.yaml', 'users: [{ name: a }, { name: a }]');
  assert.match((await ws.tfk(['plan'])).text, /tfk: a block of \S+helm is left to Terraform/);
});

longTest('a wait says which object holds it, and the manifest experiment works as before', async () => {
  const ws = await workspace({ helm: '3.1.2' });
  writeChart(ws, 'app', { settings, api: api({ spec: { replicas: 1 }, pod: { serviceAccountName: 'absent' } }) });
  const provider = { helm: { experiments: { manifest: true } } };
  declareReleases(ws, { app: { wait: true, timeout: 3 } });
  assert.match((await ws.failingApply()).text, /Deployment \S+api is not ready.*serviceaccount "absent" not found/);
  writeChart(ws, 'other', { other: settings });
  declareReleases(ws, { other: {} });
  await ws.apply();
  declareReleases(ws, { other: {} }, { provider });
  const plain = await ws.plain(['plan', '-detailed-exitcode']);
  await ws.expect(plain.code, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
});

longTest(
  'a removed false is drift, and an edited subchart counts after a plain apply, unless changes are ignored',
  async () => {
    const ws = await workspace({ helm: '3.1.2' });
    const pod = { automountServiceAccountToken: false, hostNetwork: false };
    const front = service({ clusterIP: '', ports: [{ port: 'PORT', targetPort: 0 }] });
    writeChart(ws, 'app', {
      api: api({ pod }),
      front: JSON.stringify({ ...front, metadata: { name: 'front' } }).replace('"PORT"', '{{ .Values.port }}'),
    });
    writeChart(ws, 'app/charts/sub', { inner: configMap({ image: 'one' }) });
    const declare = (port: number, more = {}) => declareReleases(ws, { app: { values: { port }, ...more } });
    declare(80);
    await ws.apply();
    await quiet(ws);
    await ws.patch('deployment/api', [{ op: 'remove', path: '/spec/template/spec/automountServiceAccountToken' }]);
    assert.equal(await warningsOf(ws), ['api release-drift automountServiceAccountToken']);

    declare(81);
    await ws.expect(0, ws.plain(['apply', '-auto-approve']));
    writeChart(ws, 'app/charts/sub', { inner: configMap({ image: 'two' }) });
    declare(81, { lifecycle: { ignore_changes: 'all' } });
    await quiet(ws);
    declare(81);
    await ws.apply();
    assert.is(await imageIn(ws, 'inner'), 'two');
  },
);

test("a chart's definition is not read again for its status, and is for any other write", async () => {
  const ws = await workspace({ helm: '3.1.2' });
  const gate = await behindGateway(ws);
  const name = `things.${ws.ns}.example.com`;
  const definition = things(`${ws.ns}.example.com`, WIDGET);
  writeChart(ws, 'app', { things: { ...definition, metadata: { name, labels: { team: 'web' } } } });
  declareReleases(ws, { app: {} });
  await ws.apply();
  const later = { status: { conditions: [{ type: 'Checked', status: 'True' }] } };
  await ws.kubectl('patch', 'crd', name, '--subresource=status', '--type=merge', '-p', JSON.stringify(later));
  const wanted: string[] = [];
  gate.fault = ({ line, request }) => {
    if (line.includes('/customresourcedefinitions')) wanted.push(request.headers.accept!.split(';')[1]);
  };
  await quiet(ws);
  assert.equal(wanted, ['as=PartialObjectMetadata']);

  await ws.patch(`crd/${name}`, { metadata: { labels: { team: 'theirs' } } }, 'operator');
  assert.equal(await warningsOf(ws), [`${name} release-drift /metadata/labels/team operator`]);
  const versions = [{ ...definition.spec.versions[0], served: false }];
  await ws.patch(`crd/${name}`, { metadata: { labels: { team: 'web' } }, spec: { versions } }, 'operator');
  assert.match((await warningsOf(ws)).join(), /release-drift versions\S* operator/);
});
