import { configMap, deployment, secret, service } from './manifests';
import type { Random } from './random';

const QUANTITIES = ['1.5Gi', '1024Mi', '0.5', '1000m', '2', '1e3'];

export function generateManifest({ pick, maybe, some }: Random, widget: object) {
  const texts = (keys = ['a', 'b', 'c']) =>
    Object.fromEntries(some(keys).map((key) => [key, pick(['', 'x', 'y', '1000m'])]));
  const ports = () => some([80, 443, 8080]);
  const container = (name: string) => ({
    name,
    image: `${name}:${pick([1, 2])}`,
    args: maybe(some(['-a', '-b', '-b'])),
    stdin: maybe(pick([true, false])),
    env: maybe(Object.entries(texts()).map(([key, value]) => ({ name: key, value }))),
    ports: maybe(ports().map((containerPort) => ({ containerPort, protocol: maybe('TCP') }))),
    resources: maybe({ requests: { memory: pick(QUANTITIES), cpu: maybe(pick(QUANTITIES.slice(2))) } }),
  });
  const pod = () => ({
    containers: ['api', ...some(['log', 'mesh'])].map(container),
    nodeSelector: maybe(texts()),
    hostPID: maybe(pick([true, false])),
    tolerations: maybe(some(['a', 'b', 'c']).map((key) => ({ key, operator: 'Exists', effect: maybe('NoSchedule') }))),
    volumes: maybe(some(['a', 'b']).map((name) => ({ name, ...pick([{ emptyDir: {} }, { configMap: { name } }]) }))),
  });
  const rule = () => ({
    ports: maybe(ports().map((port) => ({ port }))),
    from: maybe([{ podSelector: { matchLabels: maybe({ a: 'b' }) } }]),
  });
  const manifest = pick([
    () => configMap(texts(), { finalizers: maybe(some(['example.com/a', 'example.com/b'])) }),
    () => secret({ stringData: { first: 'x', ...texts() }, data: maybe({ binary: 'AAEC' }) }),
    () =>
      service({
        selector: { app: 'a', ...texts() },
        ports: [53, ...ports()].map((port) => ({ name: `p${port}`, port, targetPort: maybe(port + 1) })),
      }),
    () =>
      deployment({
        spec: { replicas: 0, minReadySeconds: maybe(pick([0, 5])) },
        pod: pod(),
        annotations: maybe(texts()),
      }),
    () => deployment({ spec: { replicas: 0 }, pod: pod() }),
    () => ({
      apiVersion: 'networking.k8s.io/v1',
      kind: 'NetworkPolicy',
      spec: { podSelector: { matchLabels: texts() }, ingress: [rule(), ...some([rule(), rule()])] },
    }),
    () => ({
      ...widget,
      spec: {
        size: pick([0, 1]),
        tags: maybe(some(['a', 'b', 'c'])),
        settings: maybe(texts()),
        config: maybe({ deep: texts(), list: some([{ a: 1 }, { b: 2 }]) }),
      },
    }),
  ])();
  return JSON.parse(JSON.stringify(manifest));
}

const ADDITIONS: [string, unknown][] = [
  ['extra', 'eA=='],
  ['workingDir', '/tmp'],
  ['tolerationSeconds', 5],
  ['effect', 'NoExecute'],
  ['protocol', 'UDP'],
  ['endPort', 9000],
  ['from', [{ ipBlock: { cidr: '192.0.2.0/24' } }]],
  ['namespaceSelector', {}],
];

function otherValue(value: any) {
  if (typeof value === 'boolean') return !value;
  if (typeof value === 'number') return value + 1;
  if (typeof value === 'string') return /^\d/.test(value) ? '7' : 'eHl6';
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [
      key,
      /^(name|key|port|containerPort)$/.test(key) ? otherValue(each) : each,
    ]),
  );
}

/** Changes, removes, adds or reorders one thing, anywhere in a live object. The server may well refuse the result. */
export function disturb(live: any, { pick, below, some }: Random) {
  const copy = structuredClone(live);
  const containers = (value: any): any[] =>
    value && typeof value === 'object' ? [value, ...Object.values(value).flatMap(containers)] : [];
  const target = pick(containers([copy.spec, copy.data, copy.metadata.finalizers]).slice(1));
  if (!target) return copy;
  const key = pick(Object.keys(target));
  const action = key === undefined ? 'add' : pick(['change', 'remove', 'add', 'add', 'add', 'add', 'reorder']);
  if (action === 'change' && typeof target[key] !== 'object') target[key] = otherValue(target[key]);
  else if (!Array.isArray(target)) {
    if (action === 'remove') delete target[key];
    else Object.assign(target, Object.fromEntries(some(ADDITIONS).slice(0, 3)));
  } else if (action === 'remove') target.splice(Number(key), 1);
  else if (action === 'add') target.splice(below(target.length + 1), 0, otherValue(target[0] ?? 'a'));
  else target.reverse();
  return copy;
}
