// Each scenario is a history: create, noise, update, drift, repair. They share one folder, and so each Terraform run.
import * as assert from 'uvu/assert';
import { configMap, deployment, forced, FREE_FORM, quota, secret, service, struct, WIDGET } from '../support/manifests';
import { webhook } from '../support/servers';
import { test, until } from '../support/test';
import { workspace, type Workspace } from '../support/workspace';

interface Scenario {
  title: string;
  kind: string;
  /** The second version changes something that has nothing to do with the noise. */
  manifest: (version: number, kinds: Record<string, object>) => any;
  /** What the cluster does by itself. */
  admit?: (object: any) => void;
  noise?: (ws: Workspace, object: string) => Promise<unknown>;
  /** Checks the live object after the update. */
  survives?: (live: any) => void;
  drift: object;
}

const POD = '/spec/template/spec';
const replace = (path: string, value: unknown) => [{ op: 'replace', path, value }];
const add = (path: string, value: unknown) => [{ op: 'add', path, value }];
const remove = (path: string) => [{ op: 'remove', path }];
const workload = (version: number, { container = {}, ...rest }: any = {}) =>
  deployment({ container: { image: `api:${version}`, ...container }, ...rest });
const operator = (patch: object) => (ws: Workspace, object: string) => ws.patch(object, patch, 'operator');
const podOf = (live) => live.spec.template.spec;

const SCENARIOS: Record<string, Scenario> = {
  quantity: {
    title: 'a respelt quantity',
    kind: 'deployment',
    manifest: (v) =>
      workload(v, {
        container: { resources: { requests: { memory: '1.5Gi', cpu: 0.5 }, limits: { memory: '1.7Gi' } } },
      }),
    drift: replace(`${POD}/containers/0/resources/requests/memory`, '1Gi'),
  },
  text: {
    title: 'text that only looks like a quantity',
    kind: 'deployment',
    manifest: (v) =>
      workload(v, {
        spec: { replicas: '1' },
        container: {
          env: [
            { name: 'A', value: '1000m' },
            { name: 'B', value: 80 },
          ],
        },
      }),
    drift: replace(`${POD}/containers/0/env/0/value`, '1'),
  },
  order: {
    title: 'an injected env var, and the order of the declared ones',
    kind: 'deployment',
    manifest: (v) =>
      workload(v, {
        container: {
          env: [
            { name: 'A', value: '1' },
            { name: 'B', value: '$(A)' },
          ],
        },
      }),
    noise: operator(add(`${POD}/containers/0/env/0`, { name: 'INJECTED', value: 'yes' })),
    survives: (live) => assert.is(podOf(live).containers[0].env.length, 3),
    drift: [{ op: 'move', from: `${POD}/containers/0/env/2`, path: `${POD}/containers/0/env/0` }],
  },
  zeros: {
    title: 'omitted zero values',
    kind: 'deployment',
    manifest: (v) =>
      workload(v, { spec: { minReadySeconds: 0 }, pod: { hostNetwork: false, tolerations: [], nodeSelector: {} } }),
    drift: add('/spec/minReadySeconds', 30),
  },
  'stored-zero': {
    title: 'a false that is stored',
    kind: 'serviceaccount',
    manifest: (v) => ({
      apiVersion: 'v1',
      kind: 'ServiceAccount',
      automountServiceAccountToken: false,
      imagePullSecrets: [{ name: `v${v}` }],
    }),
    drift: remove('/automountServiceAccountToken'),
  },
  'empty-struct': {
    title: 'an empty struct that means something',
    kind: 'deployment',
    manifest: (v) => workload(v, { container: { securityContext: {} } }),
    drift: remove(`${POD}/containers/0/securityContext`),
  },
  nulls: {
    title: 'declared nulls',
    kind: 'deployment',
    manifest: (v) =>
      workload(v, {
        pod: { priorityClassName: null, nodeSelector: { a: 'b', c: null } },
        container: { args: ['a', null, 'b'] },
      }),
    drift: remove(`${POD}/nodeSelector/a`),
  },
  'string-data': {
    title: 'stringData',
    kind: 'secret',
    manifest: (v) => secret({ stringData: v === 1 ? { password: 'pässword ✓', old: 'x' } : { password: 'second' } }),
    survives: (live) => assert.equal(live.data, { password: btoa('second') }),
    drift: { data: { password: btoa('theirs') } },
  },
  'both-maps': {
    title: 'data beside stringData, and a foreign key',
    kind: 'secret',
    manifest: (v) => secret({ data: { a: btoa('a') }, stringData: { b: `b${v}` } }),
    noise: operator({ data: { c: btoa('c') } }),
    survives: (live) => assert.equal(live.data, { a: btoa('a'), b: btoa('b2'), c: btoa('c') }),
    drift: remove('/data/b'),
  },
  restart: {
    title: 'a key added to a declared map',
    kind: 'deployment',
    manifest: (v) => workload(v, { annotations: { scrape: 'true' } }),
    noise: (ws, object) => ws.kubectl('rollout', 'restart', object),
    survives: (live) => assert.ok(live.spec.template.metadata.annotations['kubectl.kubernetes.io/restartedAt']),
    drift: remove('/spec/template/metadata/annotations/scrape'),
  },
  counter: {
    title: 'an annotation that each update raises',
    kind: 'daemonset',
    manifest: (v) => workload(v, { kind: 'DaemonSet' }),
    drift: replace(`${POD}/containers/0/image`, 'other'),
  },
  finalizer: {
    title: 'a foreign finalizer',
    kind: 'configmap',
    manifest: (v) => configMap({ v: String(v), constructor: 'x' }, { finalizers: ['example.com/mine'] }),
    noise: operator(add('/metadata/finalizers/0', 'example.com/theirs')),
    survives: (live) => assert.ok(live.metadata.finalizers.includes('example.com/theirs')),
    drift: { metadata: { finalizers: ['example.com/theirs'] } },
  },
  sidecar: {
    title: 'a sidecar that is put first',
    kind: 'deployment',
    manifest: (v) => workload(v),
    admit: (o) =>
      podOf(o).containers.some(({ name }) => name === 'mesh') ||
      podOf(o).containers.unshift({ name: 'mesh', image: 'mesh:1', args: ['proxy'] }),
    survives: (live) =>
      assert.equal(
        podOf(live).containers.map(({ image, args }) => [image, args]),
        [
          ['mesh:1', ['proxy']],
          ['api:2', undefined],
        ],
      ),
    drift: replace(`${POD}/containers/1/image`, 'api:9'),
  },
  toleration: {
    title: 'an item that a webhook appends to an atomic list',
    kind: 'deployment',
    manifest: (v) => workload(v, { pod: { tolerations: [{ key: 'batch', operator: 'Exists' }] } }),
    admit: (o) =>
      podOf(o).tolerations.some(({ key }) => key === 'arch') ||
      podOf(o).tolerations.push({ key: 'arch', operator: 'Exists' }),
    drift: add(`${POD}/tolerations/-`, { key: 'gpu', operator: 'Exists' }),
  },
  mirror: {
    title: 'an image that a webhook replaces',
    kind: 'deployment',
    manifest: (v) => workload(v),
    admit: (o) => (podOf(o).containers[0].image = podOf(o).containers[0].image.replace(/^(mirror\/)?/, 'mirror/')),
    survives: (live) => assert.is(podOf(live).containers[0].image, 'mirror/api:2'),
    drift: replace(`${POD}/containers/0/image`, 'api:9'),
  },
  pod: {
    title: "admission's tolerations and token volume",
    kind: 'pod',
    manifest: (v) => ({
      apiVersion: 'v1',
      kind: 'Pod',
      spec: {
        tolerations: [{ key: 'batch', operator: 'Exists' }],
        volumes: [{ name: 'scratch', emptyDir: {} }],
        containers: [{ name: 'job', image: `job:${v}`, volumeMounts: [{ name: 'scratch', mountPath: '/scratch' }] }],
      },
    }),
    drift: replace('/spec/containers/0/image', 'job:9'),
  },
  policy: {
    title: 'defaults in an atomic list, and a field that an apply would remove from it',
    kind: 'networkpolicy',
    manifest: (v) => ({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      spec: { podSelector: { matchLabels: { v: `v${v}` } }, ingress: [{ ports: [{ port: 80 }] }] },
    }),
    drift: add('/spec/ingress/0/from', [{ ipBlock: { cidr: '192.0.2.0/24' } }]),
  },
  selector: {
    title: 'a key that an apply would remove from an atomic map',
    kind: 'service',
    manifest: (v) =>
      service({
        selector: { app: `v${v}` },
        publishNotReadyAddresses: false,
        ports: [{ port: 80, targetPort: '8080' }],
      }),
    drift: add('/spec/selector/track', 'canary'),
  },
  quota: {
    title: 'a quantity in a map',
    kind: 'resourcequota',
    // On storage, for a quota on memory would refuse the pod whenever it came first.
    manifest: (v) => ({ ...quota(), spec: { hard: { 'requests.storage': `${v}.5Gi` } } }),
    drift: { spec: { hard: { 'requests.storage': '3Gi' } } },
  },
  duration: {
    title: 'a duration that an operator respells and owns',
    kind: 'widget',
    manifest: (v, { widget }) => ({ ...widget, spec: { size: v, interval: '60s' } }),
    noise: operator({ spec: { interval: '1m0s' } }),
    drift: { spec: { interval: '5m0s' } },
  },
  respelt: {
    title: "a webhook's own spelling",
    kind: 'widget',
    manifest: (v, { widget }) => ({ ...widget, spec: { size: v, settings: { protocol: 'http' } } }),
    admit: (o) => (o.spec.settings.protocol = o.spec.settings.protocol.toUpperCase()),
    drift: { spec: { settings: { protocol: 'grpc' } } },
  },
  padded: {
    title: 'what an operator adds to a free-form pod template',
    kind: 'widget',
    manifest: (v, { widget }) => ({
      ...widget,
      spec: { size: v, config: { spec: { pool: 'a', containers: [{ name: 'main' }] } } },
    }),
    noise: operator([
      ...add('/spec/config/metadata', { creationTimestamp: null }),
      ...add('/spec/config/spec/volumes', null),
      ...add('/spec/config/spec/containers/0/resources', {}),
    ]),
    drift: add('/spec/config/spec/containers/0/image', 'other'),
  },
  typed: {
    title: "Terraform's own list and map types in a free-form field",
    kind: 'widget',
    manifest: (v, { widget }) => ({
      ...widget,
      spec: {
        size: v,
        ratio: 0.1,
        config: { list: '${tolist(["a"])}', map: '${tomap({ a = 1 })}', none: '${tostring(null)}' },
      },
    }),
    drift: { spec: { config: { list: ['b'] } } },
  },
  embedded: {
    title: 'an addition to an embedded resource',
    kind: 'widget',
    manifest: (v, { widget }) => ({
      ...widget,
      spec: { size: v, embedded: { apiVersion: 'v1', kind: 'Thing', metadata: { name: 'a' }, spec: { a: 1 } } },
    }),
    noise: operator({ spec: { embedded: { metadata: { labels: { a: 'b' } }, spec: { b: 2 } } } }),
    drift: { spec: { embedded: { spec: { a: 2 } } } },
  },
  partial: {
    title: 'an addition beside part of a schema',
    kind: 'widget',
    manifest: (v, { widget }) => ({ ...widget, spec: { size: v, partial: { known: 'a' } } }),
    noise: operator({ spec: { partial: { other: 'b' } } }),
    survives: (live) => assert.is(live.spec.partial.other, 'b'),
    drift: { spec: { partial: { known: 'b' } } },
  },
  schemaless: {
    title: 'additions to a kind without a schema',
    kind: 'gadget',
    manifest: (_, { gadget }) => ({ ...gadget, spec: { size: 1 } }),
    noise: operator({ metadata: { annotations: { a: 'b' } }, spec: { zone: 'a' } }),
    survives: (live) => assert.is(live.spec.zone, 'a'),
    drift: { spec: { size: 2 } },
  },
  argo: {
    title: "Argo CD's operation",
    kind: 'applications.argoproj.io',
    manifest: (v, { application }) => ({ ...application, spec: { project: 'default', revision: `v${v}` } }),
    noise: operator({ operation: { sync: { revision: 'abc' } } }),
    survives: (live) =>
      assert.not.match(
        JSON.stringify(live.metadata.managedFields.find(({ manager }) => manager === 'Terraform')),
        'operation":{',
      ),
    drift: { spec: { project: 'other' } },
  },
};

const names = Object.keys(SCENARIOS).toSorted();
const objectOf = (name: string) => `${SCENARIOS[name].kind}/${name}`;
const history = { afterNoise: names, afterUpdate: names, afterDrift: [] as string[], afterRepair: names, live: {} };

test('every scenario is created, updated and repaired without an error', async () => {
  const ws = await workspace();
  const text = { type: 'string' };
  const application = struct({
    spec: struct({ project: text, revision: text }),
    operation: struct({ sync: struct({ revision: text }) }),
  });
  const kinds = {
    widget: await ws.define('Widget', WIDGET),
    gadget: await ws.define('Gadget', FREE_FORM),
    application: await ws.define('Application', application, 'argoproj.io'),
  };
  const qualified = (name: string) => objectOf(name).replace(/^(widget|gadget)\//, `$1s.${ws.ns}.example.com/`);
  const declare = (version: number, wrap = (manifest) => manifest) =>
    ws.declare(Object.fromEntries(names.map((name) => [name, wrap(SCENARIOS[name].manifest(version, kinds))])));
  await webhook(ws, (object) => SCENARIOS[object.metadata.name]?.admit?.(object));
  await until('the default account', () => ws.get('serviceaccount/default').catch(() => false));

  declare(1);
  await ws.apply();
  for (const name of names) await SCENARIOS[name].noise?.(ws, qualified(name));
  history.afterNoise = await ws.changes();

  declare(2);
  await ws.apply();
  history.afterUpdate = await ws.changes();
  for (const name of names) if (SCENARIOS[name].survives) history.live[name] = await ws.get(qualified(name));

  declare(2, forced);
  await ws.apply();
  for (const name of names) await ws.patch(qualified(name), SCENARIOS[name].drift);
  history.afterDrift = await ws.changes();
  await ws.apply();
  history.afterRepair = await ws.changes();
  assert.not.match(JSON.stringify((await ws.get('networkpolicy/policy')).spec), 'ipBlock');
});

for (const name of names) {
  test(`${SCENARIOS[name].title}: the noise is hidden`, () => {
    assert.not.ok(history.afterNoise.includes(name), 'the first plan shows a change');
    assert.not.ok(history.afterUpdate.includes(name), 'the plan after the update shows a change');
    SCENARIOS[name].survives?.(history.live[name]);
  });

  test(`${SCENARIOS[name].title}: drift shows until it is repaired`, () => {
    assert.ok(history.afterDrift.includes(name), 'the drift is hidden');
    assert.not.ok(history.afterRepair.includes(name), 'the plan after the repair shows a change');
  });
}
