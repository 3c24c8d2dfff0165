import { pathOf, type Send } from '../../cluster/api';
import { itemsOf, field, textOf, type JsonObject, type Maybe } from '../../json/value';
import { isTypedClient, type Route } from '../../proxy/route';
import { objectIn } from '../../reconcile/target';
import { refOf, type ObjectRef } from '../../rewrite/intent';

/** One object of the API, and none of its subresources. */
export const OBJECT_PATH = /^\/(api\/v1|apis\/[^/]+\/[^/]+)\/(namespaces\/[^/]+\/(?!status$|finalize$))?[^/]+\/[^/]+$/;

/** The same for `kubernetes_daemon_set_v1`, `kubernetes_daemonset` and `DaemonSet`. */
export const stemOf = (typeOrKind: string): string =>
  typeOrKind.replace(/^kubernetes_(default_)?|_v\d(beta\d)?$|_/g, '').toLowerCase();

export const typedKey = (typeOrKind: string, { namespace, name }: ObjectRef): string =>
  JSON.stringify([stemOf(typeOrKind), namespace, name]);

export const typedRef = (attributes: Maybe): ObjectRef =>
  refOf({ metadata: itemsOf(field(attributes, 'metadata'))[0] ?? null });

export interface Seen {
  readonly path: string;
  readonly live: JsonObject;
}

/** The objects behind typed resources, as the provider last read them. So tfk needs no table of types, and no request of its own. */
export class TypedObjects {
  private readonly seen = new Map<string, Seen>();

  find(typeName: string, attributes: Maybe): Seen | undefined {
    return this.seen.get(typedKey(typeName, typedRef(attributes)));
  }

  watching(route: Route): Route {
    const send: Send = async (request) => {
      const path = pathOf(request);
      if (!isTypedClient(request.headers) || request.method !== 'GET' || !OBJECT_PATH.test(path))
        return route.send(request);
      // Provider 3 prefers protobuf, and reads JSON as well.
      const reply = await route.send({ ...request, headers: { ...request.headers, accept: 'application/json' } });
      const live = objectIn(reply);
      if (live) this.seen.set(typedKey(textOf(live.kind), refOf(live)), { path, live });
      return reply;
    };
    return { ...route, send };
  }
}
