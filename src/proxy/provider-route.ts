import { echo, isDryRun, type Headers, type Send } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import type { Interceptions } from '../reconcile/interceptions';
import { sharingDiscovery, withoutForbiddenDefinitions } from './discovery';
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
  { speedups }: { speedups: boolean },
): Route {
  // The provider dry-runs a kind without a schema while it plans.
  const passed: Send = async (request) =>
    isDryRun(request) && (await manifest.withholds(request)) ? echo(request) : manifest.send(request);
  const intercepted: Send = (request) => interceptions.find(request)?.(request) ?? passed(request);
  const tolerant = withoutForbiddenDefinitions(intercepted, interceptions);
  const forManifests = speedups ? sharingDiscovery(tolerant, interceptions) : tolerant;
  return {
    cluster: (headers: Headers) => (isTypedClient(headers) ? typed : manifest),
    send: (request) => {
      if (isTypedClient(request.headers)) return interceptions.findTyped(request)?.(request) ?? typed.send(request);
      if (!isOwnClient(request.headers)) interceptions.countRequest();
      return forManifests(request);
    },
  };
}
