import type { Headers, Send } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import type { Interceptions } from '../reconcile/interceptions';
import { isTypedClient, type Route } from './route';

export interface ProviderClusters {
  readonly manifest: Cluster;
  /** The two sides of the provider read a block differently. Each gets what it would have used by itself. */
  readonly typed: Cluster;
}

/** The route of one configured provider. Only requests that the bridge has an intent for are rewritten. */
export function providerRoute(clusters: ProviderClusters, interceptions: Interceptions): Route {
  const cluster = (headers?: Headers) => (isTypedClient(headers) ? clusters.typed : clusters.manifest);
  const send: Send = (request) => {
    const intercepted = isTypedClient(request.headers) ? undefined : interceptions.find(request);
    return intercepted ? intercepted(request) : cluster(request.headers).send(request);
  };
  return { cluster, send };
}
