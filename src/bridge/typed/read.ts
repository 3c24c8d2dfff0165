import { pathOf, succeeded, type Reply, type Send } from '../../cluster/api';
import { idAt } from '../../identity/api-path';
import { typedRef } from '../../identity/typed-kinds';
import { attributesIn, jsonIn } from '../../plugin/cty';
import { responseOf } from '../../plugin/protocol';
import type { ProviderClusters } from '../../proxy/provider-route';
import { isTypedClient, type Route } from '../../proxy/route';
import { objectIn } from '../../reconcile/target';
import type { Handler, Needs } from '../block';
import { noProof } from '../misses';
import type { ClusterRecord } from '../objects';
import { repaired, withoutFormerValues } from './private';
import { withCorrectedState } from './state';
import { resourceKeyOf, typedId } from './subject';

/** Records each object as the provider reads it, so that it costs no request of tfk's. */
export function watchingTypedReads(route: Route, objects: ClusterRecord): Route {
  const send: Send = async (request) => {
    const path = pathOf(request);
    const key = isTypedClient(request.headers) && request.method === 'GET' && idAt(path);
    if (!key) return route.send(request);
    // Provider 3 prefers protobuf, and reads JSON as well.
    const reply = await route.send({ ...request, headers: { ...request.headers, accept: 'application/json' } });
    const live = objectIn(reply);
    if (live) objects.of(key).seen = { path, live };
    return reply;
  };
  return { ...route, send };
}

/** The provider reads an object twice: to see that it exists, and then for its values. One answer serves both. */
function readingOnce({ typed }: ProviderClusters): Send {
  const replies = new Map<string, Reply>();
  return async (request) => {
    const reply = replies.get(request.path) ?? (await typed.send(request));
    if (request.method === 'GET' && succeeded(reply)) replies.set(request.path, reply);
    return reply;
  };
}

type Context = Needs<'objects' | 'misses' | 'clusters' | 'interceptions' | 'switches'>;

export const readTyped: Handler<'read', Context> = async (request, forward, block) => {
  const { objects, misses, interceptions } = block;
  const reading = block.switches.speedups ? readingOnce(block.clusters) : undefined;
  const object = typedId(request.typeName, jsonIn(request.state));
  const response = await interceptions.inTurn(object, reading, () => forward(repaired(request)));
  const read = jsonIn(response.state);
  if (read) {
    const key = resourceKeyOf(request.typeName, read);
    objects.noteRefresh(key, {});
    return withoutFormerValues(
      withCorrectedState(response, attributesIn(request.state), objects.of(key.object).seen?.live),
    );
  }
  const prior = jsonIn(request.state);
  if (!prior || !misses.doubtsTyped(request.typeName, prior)) return response;
  const summary = `Cannot GET resource ${request.typeName} ${typedRef(request.typeName, prior).name}`;
  return responseOf('read', { diagnostics: [noProof(summary, 'its kind')] });
};
