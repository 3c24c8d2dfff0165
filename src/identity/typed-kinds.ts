import { field, itemsOf, type Maybe } from '../json/value';
import { refOf, type ObjectRef } from './id';

/** The kinds for which the provider has a typed resource, by their group. */
const GROUPS = {
  '': 'ConfigMap Endpoints LimitRange Namespace Node PersistentVolume PersistentVolumeClaim Pod ReplicationController ResourceQuota Secret Service ServiceAccount',
  'admissionregistration.k8s.io':
    'MutatingWebhookConfiguration ValidatingAdmissionPolicy ValidatingWebhookConfiguration',
  'apiregistration.k8s.io': 'APIService',
  apps: 'DaemonSet Deployment StatefulSet',
  autoscaling: 'HorizontalPodAutoscaler',
  batch: 'CronJob Job',
  'certificates.k8s.io': 'CertificateSigningRequest',
  'discovery.k8s.io': 'EndpointSlice',
  'networking.k8s.io': 'Ingress IngressClass NetworkPolicy',
  'node.k8s.io': 'RuntimeClass',
  policy: 'PodDisruptionBudget PodSecurityPolicy',
  'rbac.authorization.k8s.io': 'ClusterRole ClusterRoleBinding Role RoleBinding',
  'scheduling.k8s.io': 'PriorityClass',
  'storage.k8s.io': 'CSIDriver StorageClass',
};

/** `daemonsets`, for `kubernetes_daemon_set_v1`, `kubernetes_daemonset` and `DaemonSet`. */
function pluralOf(typeOrKind: string): string {
  const stem = typeOrKind.replace(/^kubernetes_(default_)?|_v\d(beta\d)?$|_/g, '').toLowerCase();
  return /[^s]s$/.test(stem) ? stem : `${stem.replace(/y$/, 'ie').replace(/ss$/, 'sse')}s`;
}

const BY_PLURAL = new Map(
  Object.entries(GROUPS).flatMap(([group, kinds]) => kinds.split(' ').map((kind) => [pluralOf(kind), { group, kind }])),
);

export const kindOfPlural = (plural: string): string => BY_PLURAL.get(plural)?.kind ?? plural;

/** The object of a typed resource or data source. The kind of a type that tfk does not know is that type. */
export function typedRef(type: string, attributes?: Maybe): ObjectRef {
  const { group = '', kind = type } = BY_PLURAL.get(pluralOf(type)) ?? {};
  const version = /_(v\d(beta\d)?)$/.exec(type)?.[1] ?? 'v1';
  const metadata = itemsOf(field(attributes, 'metadata'))[0] ?? null;
  return refOf({ apiVersion: group ? `${group}/${version}` : version, kind, metadata });
}

/** The resources that write a part of an object by server-side apply, with the kind where they do not name it. */
export const PARTIAL: Record<string, string> = {
  kubernetes_labels: '',
  kubernetes_annotations: '',
  kubernetes_env: '',
  kubernetes_config_map_v1_data: 'ConfigMap',
  kubernetes_secret_v1_data: 'Secret',
  kubernetes_node_taint: 'Node',
};
