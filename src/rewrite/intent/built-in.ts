import { fromPointer } from '../../json/path';
import { field, type Maybe } from '../../json/value';
import type { PathRule } from './rules';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** The field manager of `kubectl rollout`. Removing its annotation would restart the pods once more. */
export const RESTARTER = 'kubectl-rollout';

const IGNORED: PathRule[] = [
  // A request to Argo CD rather than a setting: sending it back would start a finished sync again.
  { group: 'argoproj.io', kind: 'Application', path: ['operation'] },
  // kubectl's copy of the whole object, which for a Secret holds its values.
  { path: ['metadata', 'annotations', LAST_APPLIED] },
];

// Manifests must declare `rules = []` here, and an apply of that would revoke access until the controller refills it.
const AGGREGATED_RULES: PathRule = { group: 'rbac.authorization.k8s.io', kind: 'ClusterRole', path: ['rules'] };

export const alwaysIgnored = (declared: Maybe): PathRule[] =>
  field(declared, 'aggregationRule') ? [...IGNORED, AGGREGATED_RULES] : IGNORED;

const inKind = (group: string, kind: string, ...paths: string[]) =>
  paths.map((path): PathRule => ({ group, kind, path: fromPointer(path) }));

/** What Kubernetes itself adds to every object of a kind. Counting it would bury what this cluster adds. */
export const STANDARD_ADDITIONS: readonly PathRule[] = [
  ...inKind('batch', 'Job', '/**/labels/controller-uid', '/**/labels/job-name', '/**/labels/batch.kubernetes.io~1*'),
  ...inKind('', 'Pod', '/spec/**/kube-api-access-*', '/spec/tolerations/key=node.kubernetes.io~1*'),
  ...inKind('', 'Namespace', '/metadata/labels/kubernetes.io~1metadata.name', '/spec/finalizers/kubernetes'),
  ...inKind('', 'PersistentVolume*', '/metadata/finalizers/kubernetes.io~1*-protection'),
  ...inKind('', 'Service', '/metadata/finalizers/service.kubernetes.io~1*'),
  ...inKind('apps', 'DaemonSet', '/metadata/annotations/deprecated.daemonset.template.generation'),
  ...inKind('apps', 'Deployment', '/metadata/annotations/deployment.kubernetes.io~1revision'),
  ...inKind('apiregistration.k8s.io', 'APIService', '/metadata/labels/kube-aggregator.kubernetes.io~1automanaged'),
];

/**
 * The field managers of people's tools. A browser is `Mozilla`, and Lens `node-fetch`. Restarting with kubectl, like
 * scaling, is an operation and no edit.
 */
export const PEOPLE =
  /^(kubectl(?!-rollout)|(k9s|(kubernetes-)?dashboard(-api)?|mozilla|(open|free)?lens|node-fetch|headlamp(-server)?)(\.exe)?$)/i;
