// No correction of a typed resource costs data, overrides the user, or raises a false alarm.
import * as assert from 'uvu/assert';
import { api, declare, job, limited, podOf, quiet, warningsOf, workload } from '../support/declared';
import { defer, onEach, test } from '../support/test';
import { workspace } from '../support/workspace';

const claim = (storage_class_name?: string) => ({
  wait_until_bound: false,
  spec: { storage_class_name, access_modes: ['ReadWriteOnce'], resources: { requests: { storage: '1Gi' } } },
});

test('a removal spares data and what ignore_changes names, and an emptied map is an edit', async () => {
  const ws = await workspace();
  const lifecycle = { ignore_changes: ['spec[0].template[0].spec[0].container[0].resources[0].limits'] };
  const resources = (isFirst: boolean, isIgnored = true) => {
    const pod = isFirst ? { container: [api(limited)] } : {};
    return {
      'secret.left': isFirst ? { data: { placeholder: 'x' } } : {},
      'secret.emptied': { data: { placeholder: isFirst ? 'x' : '' } },
      'deployment.ignored': { ...workload(pod), ...(isIgnored && { lifecycle }) },
      'deployment.usual': workload(pod),
      'job.once': job({ container: [api({ resources: { limits: isFirst ? { cpu: '1' } : {} } })] }),
    };
  };
  const limitsOf = async (object: string) => (await podOf(ws, object)).containers[0].resources.limits;
  declare(ws, resources(true));
  await ws.apply();
  declare(ws, resources(false));
  await ws.apply();
  assert.equal((await ws.get('secret/left')).data, { placeholder: btoa('x') });
  assert.equal((await ws.get('secret/emptied')).data, { placeholder: '' });
  const limits = await Promise.all(['deployment/ignored', 'deployment/usual', 'job/once'].map(limitsOf));
  assert.equal(limits, [{ cpu: '1' }, undefined, undefined]);
  assert.equal(await warningsOf(ws, 0), ['ignored left-behind containers/api/resources', 'left left-behind /data']);

  declare(ws, resources(false, false));
  await ws.apply();
  assert.is(await limitsOf('deployment/ignored'), undefined);
});

for (const version of onEach(['2.38.0', '3.1.0']))
  test(`a new claim gets its empty storage class, and one that has a class a warning, on ${version}`, async () => {
    const ws = await workspace({ version });
    const resources = (classed: string) => ({
      'persistent_volume_claim.none': claim(''),
      'persistent_volume_claim.open': claim(),
      'persistent_volume_claim.classed': claim(classed),
    });
    const specs = () =>
      Promise.all(['none', 'open', 'classed'].map(async (name) => (await ws.get(`pvc/${name}`)).spec));
    declare(ws, resources('fast'));
    await ws.apply();
    await quiet(ws);
    const before = await specs();
    assert.equal(
      before.map(({ storageClassName }) => storageClassName),
      ['', undefined, 'fast'],
    );
    assert.equal(before[0], { ...before[1], storageClassName: '' });
    declare(ws, resources(''));
    assert.match((await warningsOf(ws, 0)).join(), 'classed has-class storageClassName');
  });

test("others' fields go with what they belong to, and what their owner has removed stays away", async () => {
  const ws = await workspace();
  ws.write('.tfk.yaml', 'ignore: [{ typed: true, managers: [controller] }]');
  defer(() => ws.kubectl('delete', `pv/${ws.ns}`, '--wait=false'));
  const resources = (name: string, storage: string) => ({
    'deployment.api': workload({ container: [api({ image: `api:${name}` })] }),
    'persistent_volume.data': {
      metadata: { name: ws.ns, namespace: undefined },
      spec: {
        access_modes: ['ReadWriteOnce'],
        capacity: { storage },
        storage_class_name: ws.ns,
        claim_ref: { namespace: ws.ns, name },
        persistent_volume_source: { host_path: { path: '/data' } },
      },
    },
  });
  const inPod = (metadata: object, spec: object) =>
    ws.patch('deployment/api', { spec: { template: { metadata, spec } } }, 'controller');
  declare(ws, resources('old', '1Gi'));
  await ws.apply();
  await ws.patch(`pv/${ws.ns}`, { spec: { claimRef: { uid: 'of-the-old' } } }, 'binder');
  declare(ws, resources('old', '2Gi'));
  await ws.apply();
  assert.is((await ws.get(`pv/${ws.ns}`)).spec.claimRef.uid, 'of-the-old');

  const tolerations = [{ key: 'spot', operator: 'Exists' }];
  await inPod({ annotations: { debug: 'on' } }, { tolerations, priorityClassName: 'high', subdomain: 'stays' });
  declare(ws, resources('new', '2Gi'));
  await ws.expect(0, ws.tfk(['--strict', 'plan', '-out=saved']));
  await inPod({ annotations: null }, { tolerations: null, priorityClassName: null });
  await ws.apply('saved');
  assert.equal((await ws.get(`pv/${ws.ns}`)).spec.claimRef, { namespace: ws.ns, name: 'new' });
  const { metadata, spec } = (await ws.get('deployment/api')).spec.template;
  assert.equal(
    [spec.containers[0].image, spec.subdomain, metadata.annotations, spec.tolerations, spec.priorityClassName],
    ['api:new', 'stays', undefined, undefined, undefined],
  );
});

test('defaults raise no alarm and follow their item, and a key that no code declares is warned of', async () => {
  const ws = await workspace();
  const strictly = (...args: string[]) => ws.expect(0, ws.tfk(['--strict', ...args]));
  const container = (cpu: string) => ({ type: 'Container', default: { cpu } });
  const resources = (type: string, limit: object[], more = {}) => ({
    'service.front': { wait_for_load_balancer: false, spec: { type, port: { port: 80 } } },
    'limit_range.limits': { spec: { limit } },
    'secret.binary': { binary_data: { key: btoa('text') } },
    ...more,
  });
  await ws.kubectl('create', 'secret', 'generic', 'binary', '--from-literal=key=text', '--field-manager=HashiCorp');
  const imported = { import: { to: 'kubernetes_secret_v1.binary', id: `${ws.ns}/binary` } };
  declare(ws, resources('ClusterIP', [container('200m')]), imported);
  const scaled = { max_replicas: 2, scale_target_ref: { api_version: 'apps/v1', kind: 'Deployment', name: 'none' } };
  const scaler = { metadata: { name: 'scaler', namespace: ws.ns }, spec: scaled };
  ws.write('scaler.tf.json', { resource: { kubernetes_horizontal_pod_autoscaler_v2: { scaler } } });
  await ws.expect(0, ws.plain(['apply', '-auto-approve', '-target=kubernetes_horizontal_pod_autoscaler_v2.scaler']));
  await strictly('plan');
  await ws.apply();
  for (const type of ['LoadBalancer', 'ClusterIP']) {
    declare(ws, resources(type, [{ type: 'Pod', max: { cpu: '1' } }, container('50m')]));
    await strictly('plan');
    await strictly('apply', '-auto-approve');
    assert.is((await ws.get('service/front')).spec.type, type);
  }

  await ws.patch('secret/binary', { stringData: { other: 'x' } }, 'HashiCorp');
  await ws.expect(0, ws.plain(['state', 'rm', 'kubernetes_secret_v1.binary']));
  declare(ws, resources('ClusterIP', [container('50m')]), imported);
  assert.equal(await warningsOf(ws, 2), ['binary left-behind /data']);
});
