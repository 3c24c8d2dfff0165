import { createRequest, describeStatus, succeeded, type Reply } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import { parseApiPath } from '../identity/api-path';
import { groupOf, type ObjectRef } from '../identity/id';
import { valueAt } from '../json/path';
import { textOf, type JsonObject } from '../json/value';
import { objectIn } from '../reconcile/target';
import { failed, failedWith, passed, warned, type Check } from './check';

// Reviews are questions: the server stores nothing for them.
function review(cluster: Cluster, group: string, kind: string, spec?: JsonObject): Promise<Reply> {
  const body = { apiVersion: `${group}/v1`, kind, ...(spec && { spec }) };
  return cluster.ask(createRequest(`/apis/${group}/v1/${kind.toLowerCase()}s/`, body, {}));
}

async function may(cluster: Cluster, resourceAttributes: JsonObject): Promise<boolean> {
  const reply = await review(cluster, 'authorization.k8s.io', 'SelfSubjectAccessReview', { resourceAttributes });
  return valueAt(objectIn(reply), ['status', 'allowed']) === true;
}

/** `objects` are those whose dry runs matter. Without `hasManifests`, typed resources may be all that the folder has. */
export async function checkCluster(
  cluster: Cluster,
  source: string,
  objects: readonly ObjectRef[],
  hasManifests: boolean,
): Promise<Check[]> {
  const where = `${cluster.connection.server} (from ${source})`;
  try {
    const discovery = await cluster.ask({ method: 'GET', path: '/api' });
    if (!succeeded(discovery)) {
      const fix = discovery.status < 500 ? 'Check the credentials, or log in again.' : 'Check the API server.';
      return [failed('cluster', `${where} answers ${describeStatus(discovery)}.`, fix)];
    }
    const identity = objectIn(await review(cluster, 'authentication.k8s.io', 'SelfSubjectReview'));
    const user =
      textOf(valueAt(identity, ['status', 'userInfo', 'username'])) || 'a user whom the server does not name';
    const version = textOf(objectIn(await cluster.ask({ method: 'GET', path: '/version' }))?.gitVersion);
    const schemas = await checkSchemas(cluster, hasManifests ? failed : warned);
    return [
      passed('cluster', `${where}, as ${user}`),
      ...(version ? [passed('server', `Kubernetes ${version}`)] : []),
      schemas,
      ...(schemas.status === 'ok' ? [await checkDryRuns(cluster, objects)] : []),
    ];
  } catch (error) {
    return [failedWith('cluster', error)];
  }
}

async function checkSchemas(cluster: Cluster, lacking: typeof failed): Promise<Check> {
  const reply = await cluster.ask({ method: 'GET', path: '/openapi/v3/api/v1' });
  const fix = 'Grant get on the URL /openapi/*. The server must be 1.24 or later.';
  if (!objectIn(reply)) return lacking('schemas', `/openapi/v3 answers ${describeStatus(reply)}.`, fix);
  if (await may(cluster, { verb: 'list', group: 'apiextensions.k8s.io', resource: 'customresourcedefinitions' }))
    return passed('schemas', '/openapi/v3 and the custom resource definitions can be read');
  const grant = 'Grant list on customresourcedefinitions, which kubernetes_manifest needs.';
  return lacking('schemas', 'custom resource definitions cannot be listed.', grant);
}

async function checkDryRuns(cluster: Cluster, objects: readonly ObjectRef[]): Promise<Check> {
  const byKind = new Map(objects.map((each) => [`${each.kind}${each.namespace && ` in ${each.namespace}`}`, each]));
  const denied: string[] = [];
  for (const [label, object] of byKind) {
    const { namespace, name, apiVersion } = object;
    const resource = await cluster.schemas.locate(object).then(
      (located) => located && parseApiPath(located.path).plural,
      () => undefined,
    );
    const group = groupOf({ apiVersion });
    if (!resource || !(await may(cluster, { verb: 'patch', group, resource, namespace, name }))) denied.push(label);
  }
  if (denied.length === 0) return passed('dry runs', `allowed for ${[...byKind.keys()].join(', ')}`);
  const detail = `not allowed for ${denied.join(', ')}. Plans work, and show what only a dry run could have proved harmless.`;
  return warned('dry runs', detail, 'Grant patch on them. Kubernetes has no separate right for a dry run.');
}
