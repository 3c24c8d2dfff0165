// Typed resources, in the provider's own attributes.
import type { Workspace } from './workspace';

/** Each resource by `type.name`, in the provider's own attributes. */
export function declare(ws: Workspace, resources: Record<string, any>, more = {}) {
  const resource = {};
  for (const [address, { metadata, ...rest }] of Object.entries(resources)) {
    const [type, name] = address.split('.');
    (resource[`kubernetes_${type}_v1`] ??= {})[name] = { metadata: { name, namespace: ws.ns, ...metadata }, ...rest };
  }
  ws.write('main.tf.json', { resource, ...more });
}

export const api = (more = {}) => ({ name: 'api', image: 'api:1', ...more });
export const template = (pod = {}) => ({ metadata: { labels: { app: 'a' } }, spec: { container: [api()], ...pod } });
export const workload = (pod = {}, spec = {}) => ({
  wait_for_rollout: false,
  spec: { selector: { match_labels: { app: 'a' } }, template: template(pod), ...spec },
});
export const job = (pod = {}) => ({ wait_for_completion: false, spec: { template: template(pod) } });
export const cronJob = (pod = {}) => ({
  spec: { schedule: '0 0 1 1 *', job_template: { metadata: {}, spec: { template: template(pod) } } },
});
export const binding = (...subject: object[]) => ({
  role_ref: { api_group: 'rbac.authorization.k8s.io', kind: 'ClusterRole', name: 'view' },
  subject,
});
export const user = (name: string) => ({ kind: 'User', name });
export const limited = { resources: { limits: { cpu: '1' } } };

export async function podOf(ws: Workspace, object: string) {
  const { spec } = await ws.get(object);
  return (spec.jobTemplate?.spec ?? spec).template.spec;
}
export const patchPod = (ws: Workspace, object: string, spec: object, manager = 'kubectl-patch') => {
  const inPod = { spec: { template: { spec } } };
  const patch = object.startsWith('cronjob') ? { spec: { jobTemplate: inPod } } : inPod;
  return ws.kubectl('patch', object, `--field-manager=${manager}`, '-p', JSON.stringify(patch));
};
export const quiet = (ws: Workspace) => ws.expect(0, ws.tfk(['--strict', 'plan', '-detailed-exitcode']));

/** Each warning's object, code and path. The plan must end with this exit code. */
export async function warningsOf(ws: Workspace, code: number, ...args: string[]) {
  await ws.expect(code, ws.tfk(['--report=report.json', 'plan', '-detailed-exitcode', ...args]));
  const findings = JSON.parse(ws.read('report.json')).findings.filter(({ warning }) => warning);
  return findings.map(({ object, rule, rulePath }) => `${object.name} ${rule} ${rulePath.replace(/.*\/spec\//, '')}`);
}
