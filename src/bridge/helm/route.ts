import { queryOf, type ApiRequest, type Reply } from '../../cluster/api';
import type { Cluster } from '../../cluster/cluster';
import { isOfRecords, parseApiPath } from '../../identity/api-path';
import { releaseRef } from '../../identity/resource';
import { downloadingOnce, withShortSchemas } from '../../proxy/discovery';
import type { Route } from '../../proxy/route';
import type { ClusterRecord } from '../objects';
import { recordOf } from './resource';

/** Helm sees each object as it is. */
export function helmRoute(cluster: Cluster, objects: ClusterRecord, speedups: boolean): Route {
  /** A refresh lists all of a release's records twice: to see that it exists, and then for its values. */
  function listOnce(request: ApiRequest): Promise<Reply> | undefined {
    const at = parseApiPath(request.path);
    const namespace = request.method === 'GET' && isOfRecords(at) && at.namespace;
    const name = /^name=([^,]+),owner=helm$/.exec(queryOf(request).get('labelSelector') ?? '')?.[1];
    const reading = namespace && name ? recordOf(releaseRef(namespace, name), objects).reading : undefined;
    return reading?.cluster === cluster ? (reading.list ??= cluster.send(request)) : undefined;
  }

  const send = downloadingOnce(speedups ? withShortSchemas(cluster.send) : cluster.send);
  return { cluster: () => cluster, send: (request) => listOnce(request) ?? send(request) };
}
