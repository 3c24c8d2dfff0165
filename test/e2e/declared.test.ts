import * as assert from 'uvu/assert';
import {
  api,
  binding,
  cronJob,
  declare,
  job,
  limited,
  patchPod,
  podOf,
  quiet,
  user,
  warningsOf,
  workload,
} from '../support/declared';
import { status } from '../support/faults';
import { behindGateway, DENIED, webhook } from '../support/servers';
import { longTest, onEach, test } from '../support/test';
import { workspace } from '../support/workspace';

for (const setup of onEach([{ version: '2.38.0', program: 'tofu' }, { version: '3.1.0' }])) {
  const under = Object.values(setup).join(' and ');

  test(`what leaves the configuration leaves the cluster, but for what is handed over, on ${under}`, async () => {
    const ws = await workspace(setup);
    const full = {
      container: [api({ ...limited, image_pull_policy: 'Never' })],
      service_account_name: 'robot',
      image_pull_secrets: { name: 'registry' },
    };
    const database = { service_name: 'db', replicas: 2 };
    const ports = [7000, 8000, 9000].map((port) => ({ name: `p${port}`, port }));
    const robot = { kind: 'ServiceAccount', name: 'robot' };
    declare(ws, {
      'deployment.api': workload(full, { replicas: 3, strategy: { type: 'Recreate' }, paused: true }),
      'deployment.pair': workload(
        { container: [api(limited), api({ name: 'second' })] },
        { strategy: { rolling_update: { max_surge: 3 } } },
      ),
      'stateful_set.db': workload(full, {
        ...database,
        persistent_volume_claim_retention_policy: { when_deleted: 'Delete' },
        update_strategy: { type: 'OnDelete' },
      }),
      'daemon_set.agent': workload({}, { strategy: { type: 'OnDelete' } }),
      'cron_job.nightly': cronJob(full),
      'job.once': job({ container: [api(limited)] }),
      'service.api': { spec: { type: 'NodePort', port: ports } },
      'role_binding.read': binding({ kind: 'Group', name: 'support' }, robot),
      'secret.emptied': { data: { pin: 'MARK' } },
      'secret.gone': { data: { pin: 'MARK' } },
      'config_map.emptied': { data: { mode: 'on' } },
    });
    await ws.apply();
    await quiet(ws);
    const [before, once] = await Promise.all(['service/api', 'job/once'].map(ws.get));

    declare(ws, {
      'deployment.api': workload(),
      'deployment.pair': workload({ container: [api({ name: 'second' })] }, { strategy: { type: 'Recreate' } }),
      'stateful_set.db': workload({}, { service_name: 'db' }),
      'daemon_set.agent': workload(),
      'cron_job.nightly': cronJob(),
      'job.once': job(),
      'service.api': { spec: { type: 'NodePort', port: [ports[1], { name: 'p9000', port: 9001 }] } },
      'role_binding.read': binding(robot),
      'secret.emptied': { data: { pin: '' } },
      'secret.gone': {},
      'config_map.emptied': { data: { mode: '' } },
    });
    const leftovers = ['once left-behind containers/api/resources', 'gone left-behind /data'];
    assert.equal(await warningsOf(ws, 2, '-out=saved'), leftovers);
    await ws.apply('saved');
    assert.equal(await warningsOf(ws, 0), leftovers);
    await ws.expect(0, ws.plain(['plan', '-detailed-exitcode']));

    for (const object of ['deployment/api', 'statefulset/db', 'cronjob/nightly', 'deployment/pair']) {
      const { containers, serviceAccountName, imagePullSecrets } = await podOf(ws, object);
      const left = [containers[0].resources, containers[0].imagePullPolicy, serviceAccountName, imagePullSecrets];
      assert.equal(left, [{}, 'IfNotPresent', undefined, undefined], object);
    }
    const names = 'deployment/api deployment/pair statefulset/db daemonset/agent service/api job/once';
    const [deployment, pair, db, agent, service, sameJob] = await Promise.all(names.split(' ').map(ws.get));
    assert.equal([deployment.spec.replicas, db.spec.replicas, deployment.spec.paused], [3, 2, undefined]);
    assert.equal(
      [deployment.spec.strategy, pair.spec.strategy, db.spec.updateStrategy, agent.spec.updateStrategy].map(
        ({ type }) => type,
      ),
      ['RollingUpdate', 'Recreate', 'RollingUpdate', 'RollingUpdate'],
    );
    assert.is(db.spec.persistentVolumeClaimRetentionPolicy.whenDeleted, 'Retain');
    assert.equal(
      service.spec.ports.map(({ targetPort, nodePort }) => [targetPort, nodePort]),
      [8000, 9001].map((port, index) => [port, before.spec.ports[index + 1].nodePort]),
    );
    assert.is(sameJob.metadata.uid, once.metadata.uid);
    const maps = await Promise.all(['secret/emptied', 'secret/gone', 'configmap/emptied'].map(ws.get));
    assert.equal(
      maps.map(({ data }) => data),
      [{ pin: '' }, { pin: btoa('MARK') }, { mode: '' }],
    );
  });

  test(`an update keeps what the provider does not know, and a hand edit is warned of and taken, on ${under}`, async () => {
    const ws = await workspace(setup);
    const all = (image: string) => {
      const pod = { container: [api({ image, resources: { requests: { memory: '64Mi' } } })] };
      return { 'deployment.api': workload(pod), 'cron_job.nightly': cronJob(pod) };
    };
    declare(ws, all('api:1'), { provider: { kubernetes: { ignore_annotations: ['^team/'] } } });
    await ws.apply();
    await patchPod(ws, 'deployment/api', { hostUsers: false }, 'hardening');
    await patchPod(ws, 'cronjob/nightly', { hostUsers: false });
    await ws.kubectl('annotate', 'deployment/api', 'team/owner=a');
    await ws.kubectl('set', 'resources', 'deployment/api', '--limits=memory=128Mi');
    await ws.kubectl('rollout', 'pause', 'deployment/api');
    const handEdits = [
      'nightly hand-edit hostUsers',
      'api hand-edit containers/api/resources/limits/memory',
      'api hand-edit paused',
    ];
    assert.equal(await warningsOf(ws, 0), handEdits);

    declare(ws, all('api:2'), { provider: { kubernetes: { ignore_annotations: ['^team/'] } } });
    await ws.apply();
    assert.equal(await warningsOf(ws, 0), handEdits);
    const { text } = await ws.expect(0, ws.tfk(['--strict', '--take-from=kubectl*', 'plan', '-out=saved']));
    assert.match(text, /2 to change.*from kubectl-patch.*hostUsers/);
    await ws.apply('saved');
    await quiet(ws);
    const [pod, nightly] = await Promise.all(['deployment/api', 'cronjob/nightly'].map((each) => podOf(ws, each)));
    const { spec, metadata } = await ws.get('deployment/api');
    assert.equal(
      [pod.hostUsers, nightly.hostUsers, spec.paused, metadata.annotations['team/owner']],
      [false, undefined, undefined, 'a'],
    );
    assert.equal([pod.containers[0].image, pod.containers[0].resources], ['api:2', { requests: { memory: '64Mi' } }]);
  });
}

test('without a last configuration nothing is removed, and a refused removal stays to be made', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  const all = (container: object) =>
    Object.fromEntries(
      ['damaged', 'later', 'own'].map((name) => [`deployment.${name}`, workload({ container: [api(container)] })]),
    );
  declare(ws, all(limited));
  await ws.apply();
  const { state } = ws;
  const [damaged, later] = state.resources.map(({ instances }) => instances[0]);
  const own = JSON.parse(atob(later.private));
  assert.is(own.tfk.version, 1);
  damaged.private = btoa('{"tfk":');
  later.private = btoa(JSON.stringify({ ...own, tfk: { ...own.tfk, version: 2 } }));
  ws.write('terraform.tfstate', state);

  let frozen = true;
  await webhook(
    ws,
    ({ metadata, spec }) =>
      frozen && metadata.name === 'own' && !spec.template.spec.containers[0].resources.limits && DENIED,
  );
  declare(ws, all({ image: 'api:2' }));
  const left = (...names: string[]) => names.map((name) => `${name} left-behind containers/api/resources`);
  assert.equal(await warningsOf(ws, 2), left('damaged', 'later', 'own'));
  await ws.apply();
  frozen = false;
  gate.fault = (exchange) => /^PATCH .*\/own$/.test(exchange.line) && status(403)(exchange);
  await ws.failingApply();
  gate.fault = () => false;
  assert.equal(await ws.changes(), ['own']);
  await ws.apply();
  assert.equal(await warningsOf(ws, 0), left('damaged', 'later'));
});

test('an edit is sent past a webhook, and what reads its resource_version follows in the same apply', async () => {
  const ws = await workspace();
  await webhook(ws, ({ spec }) => spec && ws.exists('pinned') && (spec.template.spec.containers[0].image = 'api:1'));
  const all = (image: string) => ({
    'deployment.api': { ...workload({ container: [api({ image })] }), depends_on: ['terraform_data.script'] },
    'stateful_set.db': {
      ...workload({ container: [api({ image })] }, { service_name: 'db', replicas: 0 }),
      wait_for_rollout: true,
    },
    'config_map.settings': { data: { image } },
    'config_map.follower': {
      data: {
        version: '${kubernetes_config_map_v1.settings.metadata[0].resource_version}',
        generation: '${kubernetes_stateful_set_v1.db.metadata[0].generation}',
      },
    },
  });
  ws.provision('touch pinned');
  declare(ws, all('api:1'));
  await ws.apply();
  ws.write(
    'script.tf.json',
    ws.read('script.tf.json').replace('touch', 'rm').replace('"provisioner"', '"triggers_replace":1,"provisioner"'),
  );
  declare(ws, all('api:2'));
  assert.match((await ws.expect(0, ws.tfk(['--strict', 'apply', '-auto-approve']))).text, 'the cluster replaces');
  assert.is((await podOf(ws, 'deployment/api')).containers[0].image, 'api:2');
  await quiet(ws);
});

test("at an ignored path your own items stay yours, and an edit of another's value is warned of", async () => {
  const ws = await workspace();
  ws.write('.tfk.yaml', 'ignore: [{ typed: true, managers: [controller] }]');
  const all = (mode: string, ...users: string[]) => ({
    'role_binding.admins': binding(...users.map(user)),
    'config_map.settings': { data: { mode } },
  });
  const admins = async () => (await ws.get('rolebinding/admins')).subjects.map(({ name }) => name).toSorted();
  declare(ws, all('a', 'alice', 'bob'));
  await ws.apply();
  await ws.patch('rolebinding/admins', [{ op: 'add', path: '/subjects/-', value: user('oncall') }], 'controller');
  await ws.patch('configmap/settings', { data: { mode: 'theirs' } }, 'controller');
  await quiet(ws);

  declare(ws, all('b', 'alice', 'carol'));
  await ws.apply();
  assert.equal(await admins(), ['alice', 'carol', 'oncall']);
  assert.equal(await warningsOf(ws, 0), ['settings not-written /data/mode']);
  declare(ws, all('a', 'carol'));
  await ws.apply();
  assert.equal(await admins(), ['carol', 'oncall']);
  ws.write('.tfk.yaml', '');
  assert.equal(await ws.changes(), ['admins', 'settings']);
});

test('a replacement is left out where it would cure nothing, and stands for a Job whose code changed', async () => {
  const ws = await workspace();
  await webhook(ws, ({ kind, spec }, operation) => {
    if (kind === 'Job' && operation === 'CREATE')
      spec.template.spec.containers.unshift({ name: 'mesh', image: 'mesh:1' });
  });
  const claim = (storage: string) => ({ access_modes: ['ReadWriteOnce'], resources: { requests: { storage } } });
  const scratch = (name: string) => ({
    volume: {
      name: 'scratch',
      ephemeral: { volume_claim_template: { spec: { ...claim('1Gi'), storage_class_name: name } } },
    },
  });
  const all = (image: string, label = 'a') => ({
    'job.same': job(),
    'job.edited': job({ container: [api({ image })] }),
    'deployment.api': workload(scratch(image.replace(':', '-'))),
    'secret.typed': { type: `example.com/${label}` },
    'stateful_set.db': workload(
      {},
      { service_name: 'db', volume_claim_template: { metadata: { name: 'data' }, spec: claim('1Gi') } },
    ),
  });
  const spec = {
    serviceName: 'db',
    selector: { matchLabels: { app: 'a' } },
    template: { metadata: { labels: { app: 'a' } }, spec: { containers: [api()] } },
    volumeClaimTemplates: [
      { metadata: { name: 'data' }, spec: { accessModes: ['ReadWriteOnce'], resources: claim('1Gi').resources } },
    ],
  };
  await ws.kubectlWith(
    { apiVersion: 'apps/v1', kind: 'StatefulSet', metadata: { name: 'db' }, spec },
    'create',
    '-f',
    '-',
  );
  declare(ws, all('api:1'), { import: { to: 'kubernetes_stateful_set_v1.db', id: `${ws.ns}/db` } });
  assert.match((await ws.apply()).text, '1 imported, 4 added, 1 changed, 0 destroyed');
  await quiet(ws);

  declare(ws, all('api:2', 'b'));
  const { text } = await ws.pending('-out=saved');
  assert.equal(text.match(/\w+(?= must be replaced| will be updated)/g), ['api', 'edited', 'typed']);
  assert.match((await ws.apply('saved')).text, '2 added, 1 changed, 2 destroyed');
  assert.is(
    (await podOf(ws, 'deployment/api')).volumes[0].ephemeral.volumeClaimTemplate.spec.storageClassName,
    'api-2',
  );
  await quiet(ws);
});

test('write-only data arrives or is warned of, and no state holds it or the value before it', async () => {
  const ws = await workspace();
  const gate = await behindGateway(ws);
  const dataOf = async (name: string) => Object.values<string>((await ws.get(`secret/${name}`)).data ?? {}).map(atob);
  const hidden = (pin: string, revision: number, file: string) => ({
    data_wo: { pin },
    data_wo_revision: revision,
    binary_data: { file: btoa(file) },
  });
  declare(ws, { 'secret.login': { data: { pin: 'MARK-1' } } });
  await ws.apply();
  declare(ws, { 'secret.login': hidden('MARK-2', 1, 'a') });
  await ws.apply();
  const { resources } = ws.state;
  assert.not.match(JSON.stringify(resources) + atob(resources[0].instances[0].private), 'MARK');

  declare(ws, { 'secret.login': hidden('MARK-3', 1, 'b') });
  await ws.apply();
  assert.equal(await dataOf('login'), ['b', 'MARK-2']);
  declare(ws, { 'secret.login': hidden('MARK-3', 2, 'b') });
  gate.fault = (exchange) => exchange.line.startsWith('PATCH') && status(403)(exchange);
  await ws.failingApply();
  gate.fault = () => false;
  await ws.apply();
  assert.equal(await dataOf('login'), ['b', 'MARK-3']);
  await ws.patch('secret/login', { stringData: { pin: 'by hand' } });
  assert.equal(await warningsOf(ws, 0), ['login write-only /data']);

  const rooted = {
    security_context: { run_as_non_root: true },
    container: [api({ security_context: { privileged: false } })],
  };
  declare(ws, {
    'secret.login': { data: { pin: 'plain' } },
    'secret.bare': { data_wo: { pin: 'MARK-4' } },
    'deployment.api': workload(rooted),
  });
  assert.equal(await warningsOf(ws, 2), [
    'api unasked containers/api/securityContext/runAsNonRoot',
    'bare write-only /data',
  ]);
  assert.not.match(ws.read('report.json'), 'MARK');
  await ws.apply();
  assert.equal(await dataOf('login'), ['plain']);
});

longTest(
  'a limit that a plain apply moved to another container is warned of, and stays with that container',
  async () => {
    const ws = await workspace();
    const pair = { 'deployment.api': workload({ container: [api({ ...limited, name: 'first' }), api()] }) };
    declare(ws, pair);
    await ws.apply();
    declare(ws, { 'deployment.api': workload() });
    await ws.expect(0, ws.plain(['apply', '-auto-approve']));
    const leftBehind = ['api left-behind containers/api/resources'];
    assert.equal(await warningsOf(ws, 0), leftBehind);

    declare(ws, pair);
    await ws.apply();
    assert.equal((await podOf(ws, 'deployment/api')).containers[1].resources, limited.resources);
    assert.equal(await warningsOf(ws, 0), leftBehind);
  },
);

longTest("a removal takes only what the code declared, and an update leaves another's later write", async () => {
  const ws = await workspace();
  await webhook(ws, ({ kind, spec }, operation) => {
    if (kind === 'Ingress' && operation === 'CREATE') spec.ingressClassName ??= 'standard';
  });
  const all = (round: number) => ({
    'secret.shared': round < 2 ? { data: { own: 'a' } } : {},
    'secret.ignored': {
      metadata: { labels: { round: round > 0 } },
      lifecycle: { ignore_changes: round < 2 ? ['data'] : [] },
    },
    'ingress.shop': { spec: { rule: { host: 'a.example.com' }, ...(round < 2 && { ingress_class_name: 'other' }) } },
    'service.api': { spec: { type: round < 2 ? 'NodePort' : 'ClusterIP', port: { port: round < 2 ? 80 : 443 } } },
    'deployment.api': workload({ container: [api(round < 2 ? limited : {})] }),
  });
  declare(ws, all(0));
  await ws.apply();
  await ws.patch('secret/ignored', { stringData: { theirs: 'b' } }, 'controller');
  declare(ws, all(1));
  await ws.apply();
  await ws.patch('secret/shared', { stringData: { theirs: 'b' } }, 'controller');
  await ws.patch('service/api', [{ op: 'replace', path: '/spec/ports/0/targetPort', value: 8080 }], 'controller');
  declare(ws, all(2));
  await ws.pending('-out=saved');
  await ws.kubectl('scale', 'deployment/api', '--replicas=5');
  await ws.expect(0, ws.tfk(['--strict', 'apply', 'saved']));

  const names = ['secret/shared', 'secret/ignored', 'ingress/shop', 'service/api', 'deployment/api'];
  const [shared, ignored, shop, service, { spec }] = await Promise.all(names.map(ws.get));
  assert.equal([shared.data, ignored.data], [{ own: btoa('a'), theirs: btoa('b') }, { theirs: btoa('b') }]);
  assert.equal([shop.spec.ingressClassName, service.spec.ports[0].targetPort], ['standard', 8080]);
  assert.equal([spec.replicas, spec.template.spec.containers[0].resources], [5, {}]);
  assert.equal(await warningsOf(ws, 0), ['shared left-behind /data']);
});

test('an imported label of kubernetes.io reaches the state once something may read it', async () => {
  const ws = await workspace();
  const [label, address] = ['topology.kubernetes.io/zone', 'kubernetes_config_map_v1.settings'];
  await ws.kubectl('create', 'configmap', 'settings');
  await ws.kubectl('label', 'configmap', 'settings', `${label}=east`);
  const resources = { 'config_map.settings': { metadata: { labels: { [label]: 'east' } } } };
  const reading = (path) => ({
    import: { to: address, id: `${ws.ns}/settings` },
    output: { read: { value: `\${${address}.metadata[0].${path}}` } },
  });
  declare(ws, resources, reading('name'));
  assert.match((await ws.apply()).text, '1 imported, 0 added, 0 changed');
  declare(ws, resources, reading(`labels["${label}"]`));
  assert.match((await ws.apply()).text, 'read = "east"');
  await ws.settled();
});

test('a takeover leaves what ignore_changes names, and takes its neighbour', async () => {
  const ws = await workspace();
  const ignored = [
    'metadata[0].annotations["a.kubernetes.io/kept"]',
    'spec[0].template[0].spec[0].container[0].resources[0].limits',
  ];
  declare(ws, { 'deployment.api': { ...workload({}), lifecycle: { ignore_changes: ignored } } });
  await ws.apply();
  await ws.kubectl('annotate', 'deployment/api', 'a.kubernetes.io/kept=1', 'a.kubernetes.io/taken=1');
  await ws.kubectl('set', 'resources', 'deployment/api', '--limits=memory=128Mi');
  await ws.expect(0, ws.tfk(['--take-from=kubectl*', 'apply', '-auto-approve']));
  const { annotations } = (await ws.get('deployment/api')).metadata;
  assert.equal([annotations['a.kubernetes.io/kept'], annotations['a.kubernetes.io/taken']], ['1', undefined]);
  assert.equal((await podOf(ws, 'deployment/api')).containers[0].resources.limits, { memory: '128Mi' });
});

test('a takeover that ignore_changes drops is a warning, and no promise', async () => {
  const ws = await workspace();
  declare(ws, { 'deployment.api': { ...workload({}), lifecycle: { ignore_changes: ['metadata'] } } });
  await ws.apply();
  await patchPod(ws, 'deployment/api', { hostUsers: false });
  const { text } = await ws.expect(1, ws.tfk(['--strict', '--take-from=kubectl*', 'plan']));
  assert.match(text, /No changes.*hostUsers: is not taken over/);
  assert.not.match(text, 'this update takes');
});
