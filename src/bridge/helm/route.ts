import { isDryRun, pathOf, queryOf, succeeded, type ApiRequest, type Reply, type Send } from '../../cluster/api';
import type { Cluster } from '../../cluster/cluster';
import { releaseRef } from '../../helm/record';
import type { Route } from '../../proxy/route';
import type { ClusterRecord } from '../objects';
import { recordOf } from './resource';

const RECORDS = /^\/api\/v1\/namespaces\/([^/]+)\/(?:secrets|configmaps)$/;
/** It stands near the start, in JSON and in protobuf alike. */
const FIRST_RECORD = /sh\.helm\.release\.v1\.([a-z\d.-]+)\.v1(?![\w.-])/;

/** Helm sees the truth. The route only notes whose first record it has made, which proves that the release is new. */
export function helmRoute(cluster: Cluster, objects: ClusterRecord): Route {
  /** A refresh lists all of a release's records twice: to see that it exists, and then for its values. */
  function listOnce(request: ApiRequest): Promise<Reply> | undefined {
    const namespace = request.method === 'GET' ? RECORDS.exec(pathOf(request))?.[1] : undefined;
    const name = /^name=([^,]+),owner=helm$/.exec(queryOf(request).get('labelSelector') ?? '')?.[1];
    const reading = namespace && name ? recordOf(releaseRef(namespace, name), objects).reading : undefined;
    return reading?.cluster === cluster ? (reading.list ??= cluster.send(request)) : undefined;
  }

  const send: Send = async (request) => {
    const reply = await (listOnce(request) ?? cluster.send(request));
    const isCreate = request.method === 'POST' && !isDryRun(request) && succeeded(reply);
    const namespace = isCreate ? RECORDS.exec(pathOf(request))?.[1] : undefined;
    const name = namespace && FIRST_RECORD.exec(request.body?.toString('latin1', 0, 1000) ?? '')?.[1];
    if (name) recordOf(releaseRef(namespace, name), objects).wasBegun = true;
    return reply;
  };
  return { cluster: () => cluster, send };
}
