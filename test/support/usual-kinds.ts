import { deployment, policy, secret, things, WIDGET } from './manifests';
import { cronJob } from './typed';

const clusterWide = (manifest: object) => ({ manifest, clusterWide: true });
const container = {
  env: [
    { name: 'A', value: '' },
    { name: 'B', valueFrom: { fieldRef: { fieldPath: 'metadata.name' } } },
  ],
  resources: { limits: { cpu: 0.5, memory: '1.5Gi' } },
  readinessProbe: { httpGet: { port: 'web' }, initialDelaySeconds: 0 },
  livenessProbe: { tcpSocket: { port: 80 } },
  args: null,
};
const pod = {
  volumes: [{ name: 'scratch', emptyDir: {} }],
  hostNetwork: false,
  nodeSelector: { zone: 'a', gone: null },
};
const hook = {
  name: 'a.example.com',
  admissionReviewVersions: ['v1'],
  sideEffects: 'None',
  clientConfig: { url: 'https://127.0.0.1:1' },
};

/** The kinds and the spellings that install manifests have. Left out is what the cluster numbers or names by itself. */
export const usualKinds = (ns: string) => ({
  api: deployment({
    container,
    pod,
    spec: { replicas: 0, strategy: { rollingUpdate: { maxSurge: 1, maxUnavailable: '10%' } } },
  }),
  agents: deployment({ kind: 'DaemonSet', container }),
  db: deployment({ kind: 'StatefulSet', spec: { replicas: 0, serviceName: 'db' } }),
  nightly: cronJob(container),
  login: secret({ stringData: { user: 'a' }, data: { blob: '/w==' } }),
  allowed: policy({ podSelector: {} }),
  budget: {
    apiVersion: 'policy/v1',
    kind: 'PodDisruptionBudget',
    spec: { maxUnavailable: 1, selector: { matchLabels: { app: 'api' } } },
  },
  shop: {
    apiVersion: 'networking.k8s.io/v1',
    kind: 'Ingress',
    spec: { defaultBackend: { service: { name: 'a', port: { number: 80 } } } },
  },
  reader: clusterWide({
    apiVersion: 'rbac.authorization.k8s.io/v1',
    kind: 'ClusterRole',
    rules: [{ apiGroups: [''], resources: ['pods'], verbs: ['get'] }],
  }),
  checks: clusterWide({
    apiVersion: 'admissionregistration.k8s.io/v1',
    kind: 'ValidatingWebhookConfiguration',
    webhooks: [hook],
  }),
  definition: clusterWide(things(`${ns}.example.org`, WIDGET)),
});
