import { pathOf, type Send } from '../../cluster/api';
import { attributesIn } from '../../plugin/cty';
import type { Identity } from '../../plugin/tfplugin_pb';
import { responseOf } from '../../plugin/protocol';
import { isTypedClient, type Route } from '../../proxy/route';
import { objectIn } from '../../reconcile/target';
import { typedKeyAt, typedRef } from '../../rewrite/typed/key';
import type { Handler, Needs } from '../block';
import { noProof } from '../misses';
import type { ClusterRecord } from '../objects';
import { jsonIn, resourceKeyOf } from './subject';

/** A failed create leaves an identity of nulls, and the provider then takes the real one for a change of identity. */
export function withoutNullIdentity<R extends { identity?: Identity }>(request: R): R {
  const parts = attributesIn(request.identity?.data);
  return parts && Object.values(parts).every((part) => part === null) ? { ...request, identity: undefined } : request;
}

/** Records each object as the provider reads it, so that it costs no request of tfk's. */
export function watchingTypedReads(route: Route, objects: ClusterRecord): Route {
  const send: Send = async (request) => {
    const path = pathOf(request);
    const key = isTypedClient(request.headers) && request.method === 'GET' && typedKeyAt(path);
    if (!key) return route.send(request);
    // Provider 3 prefers protobuf, and reads JSON as well.
    const reply = await route.send({ ...request, headers: { ...request.headers, accept: 'application/json' } });
    const live = objectIn(reply);
    if (live) objects.of(key).seen = { path, live };
    return reply;
  };
  return { ...route, send };
}

export const readTyped: Handler<'read', Needs<'objects' | 'misses'>> = async (
  request,
  forward,
  { objects, misses },
) => {
  const response = await forward(withoutNullIdentity(request));
  const read = jsonIn(response.state);
  if (read) objects.noteRefresh(resourceKeyOf(request.typeName, read), {});
  const prior = read ? undefined : jsonIn(request.state);
  if (!prior || !misses.doubtsTyped(request.typeName, prior)) return response;
  const summary = `Cannot GET resource ${request.typeName} ${typedRef(prior).name}`;
  return responseOf('read', { diagnostics: [noProof(summary, 'its kind')] });
};
