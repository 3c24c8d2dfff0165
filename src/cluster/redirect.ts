import { isDryRun, type ApiRequest, type Reply } from './api';

/** The request that Go would send next, and where to. Undefined if the reply is the last. */
export function redirected(
  request: ApiRequest,
  reply: Reply,
  origin: string,
): { request: ApiRequest; origin: string } | undefined {
  const { location } = reply.headers;
  const url = typeof location === 'string' && URL.parse(location, origin + request.path);
  if (![301, 302, 303, 307, 308].includes(reply.status) || !url || !/^https?:$/.test(url.protocol)) return undefined;
  const moved = { ...request, path: url.pathname + url.search };
  const next = reply.status >= 307 || request.method === 'HEAD' ? moved : { ...moved, method: 'GET', body: undefined };
  // A redirect that drops the query would turn a dry run into a write, and one that reads would pass for its result.
  if (isDryRun(request) && (!isDryRun(next) || next.method !== request.method)) return undefined;
  return { request: next, origin: url.origin };
}
