import { pathOf, queryOf, statusReply, type Send } from '../cluster/api';
import { parseApiPath } from '../identity/api-path';
import type { Interceptions } from '../reconcile/interceptions';
import { closedRoute, type Route } from './route';

export const REHEARSED = 'this is a rehearsal, which writes nothing';

/** Passes reads, and turns the create or the update of an object into a dry run. Nothing else gets through. */
export function dryOnly(send: Send): Send {
  return (request) => {
    const [{ method }, path] = [request, pathOf(request)];
    if (method === 'GET') return send(request);
    // A subresource such as `proxy` would pass `dryRun` to something that ignores it.
    const { plural, name, subresource } = parseApiPath(path);
    const isOfObject = method === 'POST' ? plural && !name : /^(PUT|PATCH)$/.test(method) && name && !subresource;
    if (!isOfObject) return Promise.resolve(statusReply(424, REHEARSED));
    const query = queryOf(request);
    query.set('dryRun', 'All');
    return send({ ...request, path: `${path}?${query.toString()}` });
  };
}

export const readsOnly =
  (send: Send): Send =>
  (request) =>
    request.method === 'GET' ? send(request) : Promise.resolve(statusReply(424, REHEARSED));

/** The route of the provider processes that rehearse. It has no streams, and its handlers send through `dryOnly` too. */
export function rehearsalRoute(upstream: Send, interceptions: Interceptions): Route {
  const send: Send = (request) => {
    interceptions.countRequest();
    return (interceptions.findTyped(request) ?? readsOnly(upstream))(request);
  };
  return { ...closedRoute(REHEARSED), send };
}
