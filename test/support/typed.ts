// Typed resources, written as manifests are.

const SINGULAR = { containers: 'container', tolerations: 'toleration', ports: 'port', rules: 'rule' };
const MAPS = new Set(['labels', 'annotations', 'matchLabels', 'data', 'stringData', 'limits']);
const snake = (name: string) => name.replace(/(?<=.)[A-Z]/g, '_$&').toLowerCase();

function attributesOf(value: any): any {
  if (Array.isArray(value)) return value.map(attributesOf);
  if (typeof value !== 'object') return value;
  const entries = Object.entries(value).filter(([, each]) => each !== undefined);
  return Object.fromEntries(
    entries.map(([key, each]) => [
      key === 'stringData' ? 'data' : (SINGULAR[key] ?? snake(key)),
      MAPS.has(key) ? each : attributesOf(each),
    ]),
  );
}

/** The `resource` block for these manifests, each under its own name. */
export function typedResources(namespace: string, manifests: Record<string, any>) {
  const resource = {};
  for (const [name, { kind, apiVersion: _, ...rest }] of Object.entries(manifests)) {
    const attributes = attributesOf({ ...rest, metadata: { name, namespace, ...rest.metadata } });
    const waits = /Deployment|StatefulSet/.test(kind) ? { wait_for_rollout: false } : {};
    (resource[`kubernetes_${snake(kind)}_v1`] ??= {})[name] = { ...waits, ...attributes };
  }
  return { resource };
}

export const cronJob = (container = {}) => {
  const template = {
    metadata: {},
    spec: { restartPolicy: 'Never', containers: [{ name: 'api', image: 'api:1', ...container }] },
  };
  return {
    apiVersion: 'batch/v1',
    kind: 'CronJob',
    spec: { schedule: '0 0 1 1 *', jobTemplate: { metadata: {}, spec: { template } } },
  };
};

const selector = { match_labels: { app: 'a' } };
const template = { metadata: { labels: { app: 'a' } }, spec: { container: { name: 'a', image: 'a' } } };
const workload = { wait_for_rollout: false, spec: { selector, template } };
const rule = { api_groups: [''], resources: ['pods'], verbs: ['get'] };
const binding = {
  role_ref: { api_group: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
  subject: { kind: 'User', name: 'a' },
};
const webhook = {
  name: 'a.example.com',
  admission_review_versions: ['v1'],
  side_effects: 'None',
  client_config: { url: 'https://127.0.0.1:1' },
};
const scaled = {
  spec: { max_replicas: 2, scale_target_ref: { api_version: 'apps/v1', kind: 'Deployment', name: 'none' } },
};
const storage = { access_modes: ['ReadWriteOnce'] };

/** A small resource of each type that a cluster without nodes can create and update. Older names share their code. */
export const NAMESPACED_TYPES = {
  config_map_v1: {},
  cron_job_v1: { spec: { schedule: '0 0 1 1 *', job_template: { metadata: {}, spec: { template } } } },
  daemon_set_v1: workload,
  default_service_account_v1: {},
  deployment_v1: workload,
  endpoint_slice_v1: {
    address_type: 'IPv4',
    endpoint: { addresses: ['10.0.0.1'] },
    port: { port: '80', app_protocol: 'http' },
  },
  endpoints_v1: {},
  horizontal_pod_autoscaler_v1: scaled,
  horizontal_pod_autoscaler_v2: scaled,
  ingress_v1: { spec: { rule: { host: 'a.example.com' } } },
  job_v1: { wait_for_completion: false, spec: { template } },
  limit_range_v1: {},
  network_policy_v1: { spec: { pod_selector: {}, policy_types: ['Ingress'] } },
  persistent_volume_claim_v1: {
    wait_until_bound: false,
    spec: { ...storage, resources: { requests: { storage: '1Gi' } } },
  },
  pod_disruption_budget_v1: { spec: { max_unavailable: '1', selector } },
  pod_v1: { target_state: ['Pending'], spec: template.spec },
  replication_controller_v1: { spec: { replicas: 0, selector: { app: 'a' }, template } },
  resource_quota_v1: { spec: { hard: { pods: 9 } } },
  role_binding_v1: binding,
  role_v1: { rule },
  secret_v1: { data: { user: 'a' } },
  service_account_v1: {},
  service_v1: { spec: { port: { port: 80 } } },
  stateful_set_v1: { ...workload, spec: { ...workload.spec, service_name: 'a' } },
};

export const CLUSTER_TYPES = {
  api_service_v1: { spec: { group: 'a.example.com', version: 'v1', group_priority_minimum: 1, version_priority: 1 } },
  cluster_role_binding_v1: binding,
  cluster_role_v1: { rule },
  csi_driver_v1: { spec: { attach_required: true, volume_lifecycle_modes: ['Persistent'] } },
  ingress_class_v1: { spec: { controller: 'example.com/a' } },
  mutating_webhook_configuration_v1: { webhook },
  namespace_v1: {},
  persistent_volume_v1: {
    spec: {
      access_modes: ['ReadOnlyMany'],
      capacity: { storage: '1Mi' },
      persistent_volume_source: { host_path: { path: '/a' } },
    },
  },
  priority_class_v1: { value: 1 },
  runtime_class_v1: { handler: 'a' },
  storage_class_v1: { storage_provisioner: 'example.com/a' },
  validating_webhook_configuration_v1: { webhook },
};
