import { pathOf, type Send } from '../../cluster/api';
import type { JsonObject } from '../../json/value';
import { isTypedClient, type Route } from '../../proxy/route';
import { objectIn } from '../../reconcile/target';
import { typedKeyAt } from '../../rewrite/typed/key';

export interface Seen {
  readonly path: string;
  readonly live: JsonObject;
}

/** The objects behind typed resources, by their `typedKey`, as the provider last read them. So they cost no request of tfk's. */
export class TypedObjects {
  readonly seen = new Map<string, Seen>();
  /** Those that have been refreshed and not planned yet. */
  readonly refreshed = new Set<string>();

  watching(route: Route): Route {
    const send: Send = async (request) => {
      const path = pathOf(request);
      const key = isTypedClient(request.headers) && request.method === 'GET' && typedKeyAt(path);
      if (!key) return route.send(request);
      // Provider 3 prefers protobuf, and reads JSON as well.
      const reply = await route.send({ ...request, headers: { ...request.headers, accept: 'application/json' } });
      const live = objectIn(reply);
      if (live) this.seen.set(key, { path, live });
      return reply;
    };
    return { ...route, send };
  }
}
