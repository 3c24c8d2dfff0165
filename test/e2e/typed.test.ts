import * as assert from 'uvu/assert';
import { status } from '../support/faults';
import { configMap, deployment, secret } from '../support/manifests';
import { behindGateway, webhook } from '../support/servers';
import { longTest, onEach, test } from '../support/test';
import { cronJob, typedResources } from '../support/typed';
import { workspace, type Workspace } from '../support/workspace';

const declare = (ws: Workspace, manifests: object) => ws.write('typed.tf.json', typedResources(ws.ns, manifests));
const podOf = ({ spec }) => (spec?.jobTemplate?.spec ?? spec)?.template?.spec;

for (const setup of onEach([{ version: '2.38.0', program: 'tofu' }, { version: '3.1.0' }])) {
  const under = Object.values(setup).join(' and ');

  test(`what a webhook puts back plans empty, and drift and a setting of Terraform's still show, on ${under}`, async () => {
    const ws = await workspace(setup);
    const gate = await behindGateway(ws);
    await webhook(ws, (object) => {
      const pod = podOf(object);
      if (!pod) return;
      pod.tolerations ??= [{ key: 'arch', operator: 'Exists' }];
      if (object.kind === 'CronJob') pod.containers[0].image = 'mirror/api:1';
    });
    declare(ws, { api: deployment(), nightly: cronJob() });
    await ws.apply();
    const { text } = await ws.settled();
    assert.match(
      text,
      /CronJob \S+ \/spec\/jobTemplate\/spec\/template\/spec\/containers\/api\/image: the cluster replaces/,
    );
    assert.match(text, 'hid 2 additions that the cluster made to 2 objects');
    await ws.expect(1, ws.tfk(['--strict', 'plan']));
    await ws.settled('-refresh=false');

    gate.fault = (exchange) => exchange.line.includes('dryRun') && status(403)(exchange);
    assert.equal(await ws.changes(), ['api', 'nightly']);
    gate.fault = () => false;
    declare(ws, { api: { ...deployment(), timeouts: { update: '1m' } }, nightly: cronJob() });
    assert.equal(await ws.changes('-out=saved'), ['api']);
    await ws.apply('saved');
    await ws.patch('cronjob/nightly', { spec: { schedule: '0 0 2 2 *' } });
    assert.equal(await ws.changes(), ['nightly']);
  });

  longTest(
    `a controller's fields show until the pasted rule keeps them, and finalizers always stay, on ${under}`,
    async () => {
      const ws = await workspace(setup);
      const all = (image: string) => ({
        api: deployment({ container: { image }, spec: { replicas: 1 } }),
        nightly: cronJob({ image }),
        login: secret({ stringData: { image } }),
      });
      declare(ws, all('api:1'));
      await ws.apply();
      const owner = {
        apiVersion: 'v1',
        kind: 'Namespace',
        name: ws.ns,
        uid: (await ws.get(`namespace/${ws.ns}`)).metadata.uid,
      };
      const unseen = { finalizers: ['example.com/a'], ownerReferences: [owner], labels: { 'a.kubernetes.io/b': 'c' } };
      await ws.patch('cronjob/nightly', { metadata: unseen }, 'controller');
      declare(ws, all('api:2'));
      await ws.apply();
      const { finalizers, ownerReferences, labels } = (await ws.get('cronjob/nightly')).metadata;
      assert.equal({ finalizers, ownerReferences, labels }, unseen);

      const sidecar = { name: 'mesh', image: 'mesh:latest', resources: { limits: { cpu: '1' } } };
      await ws.kubectl(
        'patch',
        'deployment/api',
        '--field-manager=controller',
        '-p',
        JSON.stringify({ spec: { template: { spec: { containers: [sidecar] } } } }),
      );
      await ws.patch('cronjob/nightly', { metadata: { annotations: { seen: 'yes' } } }, 'controller');
      await ws.patch('secret/login', { stringData: { token: 'MARK' } }, 'controller');
      await ws.kubectl('scale', 'deployment/api', '--replicas=4');
      ws.write('.tfk.yaml', 'ignore: [{ managers: [controller] }, { path: /spec/replicas }]');
      const { text } = await ws.pending();
      assert.match(text, /3 to change.*typed: true, managers: \[.*controller/);

      ws.write('.tfk.yaml', 'ignore: [{ typed: true, managers: [controller] }, { typed: true, path: /spec/replicas }]');
      assert.not.match((await ws.expect(0, ws.tfk(['--explain', 'plan', '-detailed-exitcode']))).text, 'MARK');
      declare(ws, all('api:3'));
      assert.not.match((await ws.pending('-out=saved')).text, /mesh|seen|replicas/);
      await ws.kubectl('scale', 'deployment/api', '--replicas=5');
      await ws.apply('saved');
      const [api, nightly, login] = await Promise.all(
        ['deployment/api', 'cronjob/nightly', 'secret/login'].map(ws.get),
      );
      const containers = podOf(api).containers.map(({ image, resources }) => [image, resources]);
      assert.equal(
        [api.spec.replicas, containers],
        [
          5,
          [
            ['mesh:latest', sidecar.resources],
            ['api:3', {}],
          ],
        ],
      );
      assert.equal([nightly.metadata.annotations, podOf(nightly).containers[0].image], [{ seen: 'yes' }, 'api:3']);
      assert.equal(login.data, { image: btoa('api:3'), token: btoa('MARK') });
      await ws.settled();
      await ws.kubectl('annotate', 'cronjob/nightly', 'by=hand');
      assert.equal(await ws.changes(), ['nightly']);
    },
  );
}

test('a write between the refresh and the rehearsal is a change only if the apply would undo it', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  await webhook(ws, ({ spec }) => spec && (spec.template.spec.tolerations ??= [{ key: 'arch', operator: 'Exists' }]));
  declare(ws, { api: deployment() });
  await ws.apply();
  const beforeDryRun = (patch: object) => {
    gate.fault = async ({ line }) => {
      if (line.includes('dryRun')) await ws.patch('deployment/api', patch);
    };
  };

  beforeDryRun({ metadata: { annotations: { 'deployment.kubernetes.io/late': '1' } } });
  await ws.settled();
  beforeDryRun({ spec: { minReadySeconds: 7 } });
  assert.equal(await ws.changes(), ['api']);
});

test('an edit that is never sent, and a refusal, are each warned of', async () => {
  const ws = await workspace();
  const database = (storage: string) => {
    const claim = {
      metadata: { name: 'data' },
      spec: { accessModes: ['ReadWriteOnce'], resources: { requests: { storage } } },
    };
    return deployment({ kind: 'StatefulSet', spec: { serviceName: 'db', volumeClaimTemplate: claim } });
  };
  const login = (key: string) => secret({ stringData: { [key]: 'MARK' } });
  declare(ws, {
    db: database('1Gi'),
    login: login('user'),
  });
  await ws.apply();
  await ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));
  declare(ws, { db: database('2Gi'), login: login('no spaces') });
  const { text } = await ws.expect(1, ws.tfk(['--strict', '--report=report.json', 'plan']));
  assert.match(
    text,
    '/spec/volumeClaimTemplates/0/spec/resources/requests/storage: the provider never sends this edit',
  );
  assert.match(text, /Secret \S+: the apply will fail.*a valid config key/);
  assert.match(ws.read('report.json'), '"address": "kubernetes_stateful_set_v1.db"');
  assert.not.match(ws.read('report.json'), 'MARK');
  declare(ws, { db: database('2Gi') });
  await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve', '-replace=kubernetes_stateful_set_v1.db']));
});

longTest('a failed create does not spoil later runs, and resources that undo each other are named', async () => {
  const ws = await workspace();
  declare(ws, { api: { ...deployment(), waitForRollout: true, timeouts: { create: '2s' } } });
  assert.match((await ws.failingApply()).text, /Deployment \S+ is not ready. Available is False/);
  declare(ws, { api: deployment() });
  await ws.apply();

  await ws.kubectl('create', 'configmap', 'shared');
  const target = { api_version: 'v1', kind: 'ConfigMap', metadata: { name: 'shared', namespace: ws.ns } };
  const parts = (more = {}) =>
    ws.write('parts.tf.json', {
      resource: {
        kubernetes_labels: { a: { ...target, labels: { a: 'b' } } },
        kubernetes_annotations: { a: { ...target, annotations: { a: 'b' }, ...more } },
      },
    });
  parts();
  assert.match((await ws.pending()).text, /ConfigMap \S+shared is written by two.*field_manager/);
  parts({ field_manager: 'notes' });
  await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']));
  await ws.settled();
});

test("a rule with managers leaves a manifest's field to that manager, and to no other", async () => {
  const ws = await workspace();
  ws.write('.tfk.yaml', 'ignore: [{ managers: ["*injector"] }]');
  ws.declare({ settings: configMap({ bundle: 'placeholder', mode: 'on' }) });
  await ws.apply();
  await ws.patch('configmap/settings', { data: { bundle: 'real' } }, 'ca-injector');
  await ws.settled();
  ws.declare({ settings: configMap({ bundle: 'placeholder', mode: 'off' }) });
  await ws.apply();
  assert.equal((await ws.get('configmap/settings')).data, { bundle: 'real', mode: 'off' });
  await ws.patch('configmap/settings', { data: { mode: null } }, 'ca-injector');
  await ws.pending();
});
