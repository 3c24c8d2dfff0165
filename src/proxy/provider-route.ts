import type { Headers, Send } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import type { Interceptions } from '../reconcile/interceptions';
import { sharingDiscovery } from './discovery';
import { isOwnClient, isTypedClient, type Route } from './route';

export interface ProviderClusters {
  readonly manifest: Cluster;
  /** The two sides of the provider read a block differently. Each gets what it would have used by itself. */
  readonly typed: Cluster;
}

/** The route of one configured provider. Only requests that the bridge has an intent for are rewritten. */
export function providerRoute(
  { manifest, typed }: ProviderClusters,
  interceptions: Interceptions,
  speedups: boolean,
): Route {
  const intercepted: Send = (request) => interceptions.find(request)?.(request) ?? manifest.send(request);
  const forManifests = speedups ? sharingDiscovery(intercepted, () => interceptions.dataReads > 0) : intercepted;
  return {
    cluster: (headers: Headers) => (isTypedClient(headers) ? typed : manifest),
    send: (request) => {
      if (isTypedClient(request.headers)) return typed.send(request);
      if (!isOwnClient(request.headers)) interceptions.countRequest();
      return forManifests(request);
    },
  };
}
