import { attributesIn } from '../../plugin/cty';
import type { Identity } from '../../plugin/tfplugin_pb';
import type { Handler } from '../block';
import { jsonIn, keyOf } from './subject';

/** A failed create leaves an identity of nulls, and the provider then takes the real one for a change of identity. */
export function withoutNullIdentity<R extends { identity?: Identity }>(request: R): R {
  const parts = attributesIn(request.identity?.data);
  return parts && Object.values(parts).every((part) => part === null) ? { ...request, identity: undefined } : request;
}

export const readTyped: Handler<'read'> = (request, forward, { typedObjects }) => {
  typedObjects.refreshed.add(keyOf(request.typeName, jsonIn(request.state)));
  return forward(withoutNullIdentity(request));
};
