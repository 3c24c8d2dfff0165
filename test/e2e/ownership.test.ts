import Ajv from 'ajv';
import * as assert from 'uvu/assert';
import reportSchema from '../../schemas/report.schema.json';
import { status } from '../support/faults';
import { configMap, deployment, secret } from '../support/manifests';
import { behindGateway, isWrite, webhook } from '../support/servers';
import { longTest, onEach, test } from '../support/test';
import { workspace, type Workspace } from '../support/workspace';

const CONTAINER = '/spec/template/spec/containers';
const strictlySettled = (ws: Workspace) => ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
const take = (ws: Workspace, code: number, ...args: string[]) =>
  ws.expect(code, ws.tfk(['--take-from', 'kubectl*', ...args]));
const containerOf = async (ws: Workspace) => (await ws.get('deployment/api')).spec.template.spec.containers[0];

longTest(
  'an accepted warning is silent, while edits are written and drift shows, and the summary has its address',
  async () => {
    const ws = await workspace();
    await webhook(
      ws,
      ({ spec }) =>
        spec &&
        (spec.template.spec.containers[0].image = spec.template.spec.containers[0].image.replace(
          /^(mirror\/)?/,
          'mirror/',
        )),
    );
    ws.declare({ api: deployment() });
    const { stdout } = await ws.expect(0, ws.tfk(['--summary=s.md', '--report=r.json', 'apply', '-auto-approve']));
    assert.match(
      ws.read('s.md'),
      /1 warning[^]*`kubernetes_manifest.api`: .*`\/spec\/template\/spec\/containers\/api\/image`/,
    );
    assert.ok(new Ajv().validate(reportSchema, JSON.parse(ws.read('r.json'))));

    ws.write('.tfk.yaml', /^ +accept:\n.*/m.exec(stdout)![0].replace(' }', ', reason: the mirror }'));
    assert.not.match((await strictlySettled(ws)).text, 'Warning');
    ws.declare({ api: deployment({ container: { image: 'api:2' } }) });
    await ws.expect(0, ws.tfk(['--strict', '--report=r.json', 'plan', '-out=saved']));
    const [{ address, warning, acceptedBy, ruleReason }] = JSON.parse(ws.read('r.json')).findings.filter(
      ({ rule }) => rule === 'overridden',
    );
    assert.equal(
      [address, warning, acceptedBy, ruleReason],
      ['kubernetes_manifest.api', false, '.tfk.yaml:2', 'the mirror'],
    );
    assert.match(
      (await ws.expect(0, ws.tfk(['--strict', 'apply', 'saved']))).stderr,
      'judges only what this saved plan writes',
    );
    assert.is((await containerOf(ws)).image, 'mirror/api:2');
    await ws.kubectl('set', 'image', 'deployment/api', 'api=api:9');
    await ws.pending();
  },
);

for (const program of onEach(['tofu', 'terraform'])) {
  test(`a saved plan takes the fields that it showed and no others, under ${program}`, async () => {
    const ws = await workspace({ program });
    const gate = await behindGateway(ws);
    const api = {
      ...deployment({ container: { env: [{ name: 'MODE', value: 'prod' }] } }),
      metadata: { labels: { tier: 'gold' } },
    };
    ws.declare({ api, login: secret({ stringData: { user: 'a' } }) });
    ws.write('.tfk.yaml', { ignore: [{ path: '/metadata/annotations/kept' }] });
    await ws.apply();
    await ws.kubectl('set', 'image', 'deployment/api', 'api=api:hot');
    await ws.kubectl('set', 'env', 'deployment/api', 'DEBUG=1');
    await ws.kubectl('scale', 'deployment/api', '--replicas=3');
    await ws.patch('deployment/api', {
      metadata: { labels: { tier: 'tin', extra: 'x' }, annotations: { kept: 'yes' } },
    });
    await ws.patch('deployment/api', [{ op: 'add', path: `${CONTAINER}/0/command`, value: ['sleep'] }]);
    await ws.patch('deployment/api', { metadata: { annotations: { seen: 'yes' } } }, 'controller');
    await ws.patch('secret/login', { stringData: { user: 'MARK', more: 'MARK' } });
    assert.match((await ws.pending()).text, /will fail.*--take-from kubectl-set/);

    gate.log.length = 0;
    const { text } = await take(ws, 0, '--strict', 'plan', '-out=saved');
    for (const shown of ['env/DEBUG/value', 'api/command', 'api/image', 'labels/extra', '/data/more'])
      assert.match(text, shown);
    assert.not.match(text, new RegExp(`MARK|${btoa('MARK')}`));
    assert.equal(gate.log.filter(isWrite), []);
    await ws.kubectl('set', 'env', 'deployment/api', 'LATER=1');
    await ws.apply('saved');

    const { metadata, spec } = await ws.get('deployment/api');
    const { image, env, command } = spec.template.spec.containers[0];
    assert.equal(
      [image, env.map(({ name }) => name), command, spec.replicas],
      ['api:1', ['MODE', 'LATER'], undefined, 3],
    );
    assert.equal(
      [metadata.labels, metadata.annotations.kept, metadata.annotations.seen],
      [{ tier: 'gold' }, 'yes', 'yes'],
    );
    assert.equal((await ws.get('secret/login')).data, { user: btoa('a') });
    await take(ws, 0, 'apply', '-auto-approve');
    await take(ws, 0, '--strict', 'plan', '-detailed-exitcode');
    assert.not.match(JSON.stringify([ws.state, await ws.get('deployment/api')]), 'taken over');
  });
}

test("an import takes its creator's fields without restarting a pod", async () => {
  const ws = await workspace();
  const made = { ...deployment(), metadata: { name: 'api', labels: { chart: 'api' } } };
  await ws.kubectlWith(made, 'create', '--field-manager=helm', '-f', '-');
  const before = await ws.get('deployment/api');
  const id = `apiVersion=apps/v1,kind=Deployment,namespace=${ws.ns},name=api`;
  ws.write('import.tf.json', { import: [{ to: 'kubernetes_manifest.api', id }] });
  ws.write('.tfk.yaml', 'take: [{ kind: Deployment, managers: [helm] }]');
  ws.declare({ api: deployment() });
  await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']));
  const { metadata, spec } = await ws.get('deployment/api');
  assert.equal([spec, metadata.labels], [before.spec, undefined]);
  assert.not.match(JSON.stringify(metadata.managedFields), 'helm');
  await strictlySettled(ws);
});

longTest('a takeover whose apply fails is undone, or else completed by the next run, with no flag', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  ws.declare({ api: deployment() });
  await ws.apply();
  await ws.patch('deployment/api', [{ op: 'add', path: `${CONTAINER}/0/command`, value: ['sleep'] }]);
  const owners = async () =>
    (await ws.get('deployment/api')).metadata.managedFields.filter(({ subresource }) => !subresource);
  const before = await owners();
  gate.fault = (exchange) => isWrite(exchange.line) && exchange.line.includes('force=') && status(503)(exchange);
  await take(ws, 1, 'apply', '-auto-approve');
  assert.equal(await owners(), before);
  assert.match((await ws.settled()).text, 'api/command: added by hand');

  let broken = false;
  gate.fault = (exchange) =>
    (broken ||= isWrite(exchange.line) && exchange.line.includes('force=')) && status(503)(exchange);
  assert.match((await take(ws, 1, 'apply', '-auto-approve')).stderr, 'could not be undone');
  assert.equal((await containerOf(ws)).command, ['sleep']);
  gate.fault = () => false;
  assert.match((await ws.apply()).text, /command" = "was added, and the apply removes it/);
  assert.is((await containerOf(ws)).command, undefined);
  await strictlySettled(ws);
});

longTest(
  "other tools' edits are hand edits, and neither standard additions nor named computed fields are told",
  async () => {
    const ws = await workspace();
    const template = {
      metadata: { labels: { app: 'a' } },
      spec: { restartPolicy: 'Never', containers: [{ name: 'a', image: 'a' }] },
    };
    ws.declare({
      job: { apiVersion: 'batch/v1', kind: 'Job', spec: { suspend: true, template } },
      settings: { manifest: configMap({ mode: 'on', bundle: 'none' }), computed_fields: ['data["bundle"]'] },
    });
    await ws.apply();
    await ws.patch('configmap/settings', { data: { bundle: 'real' } }, 'injector');
    assert.is((await strictlySettled(ws)).stderr, '');

    for (const tool of ['k9s', 'Mozilla', 'headlamp-server', 'portal'])
      await ws.patch('configmap/settings', { data: { [tool]: 'x' } }, tool);
    const edits = async () => {
      await ws.tfk(['--report=r.json', 'plan']);
      return JSON.parse(ws.read('r.json')).findings.flatMap(({ rule, manager }) =>
        rule === 'hand-edit' ? [manager] : [],
      );
    };
    assert.equal(await edits(), ['Mozilla', 'headlamp-server', 'k9s']);
    ws.write('.tfk.yaml', 'people: [port*]');
    assert.equal(await edits(), ['Mozilla', 'headlamp-server', 'k9s', 'portal']);
  },
);
