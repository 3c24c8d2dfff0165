import { attributesIn } from '../../plugin/cty';
import type { Identity } from '../../plugin/tfplugin_pb';
import { responseOf } from '../../plugin/protocol';
import { typedRef } from '../../rewrite/typed/key';
import type { Handler } from '../block';
import { noProof } from '../misses';
import { jsonIn, keyOf } from './subject';

/** A failed create leaves an identity of nulls, and the provider then takes the real one for a change of identity. */
export function withoutNullIdentity<R extends { identity?: Identity }>(request: R): R {
  const parts = attributesIn(request.identity?.data);
  return parts && Object.values(parts).every((part) => part === null) ? { ...request, identity: undefined } : request;
}

export const readTyped: Handler<'read'> = async (request, forward, { typedObjects, misses }) => {
  const prior = jsonIn(request.state);
  const key = keyOf(request.typeName, prior);
  typedObjects.refreshed.add(key);
  const response = await forward(withoutNullIdentity(request));
  if (!misses.doubtsTyped(request.typeName, prior) || attributesIn(response.state)) return response;
  const summary = `Cannot GET resource ${request.typeName} ${typedRef(prior).name}`;
  return responseOf('read', { diagnostics: [noProof(summary, 'its kind')] });
};
