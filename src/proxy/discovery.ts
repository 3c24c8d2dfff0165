import { jsonReply, pathOf, queryOf, succeeded, type ApiRequest, type Reply, type Send } from '../cluster/api';
import { parseObject } from '../json/text';
import type { Interceptions } from '../reconcile/interceptions';

const DISCOVERY =
  /^\/(openapi\/v2|api|api\/v1|apis(\/[^/]+){0,2}|apis\/apiextensions\.k8s\.io\/v1\/customresourcedefinitions)$/;
const CHANGES_DISCOVERY = /^\/apis\/(apiextensions|apiregistration)\.k8s\.io\//;

/**
 * Fetches discovery, the schema and the list of definitions once for all processes of a provider. Each would keep them
 * for the whole walk anyway, except that provider 2.21 lists the definitions anew for every call.
 */
export function sharingDiscovery(send: Send, interceptions: Interceptions): Send {
  const replies = new Map<string, Promise<Reply>>();
  const shared = (request: ApiRequest) => {
    const key = `${interceptions.generation} ${request.path} ${String(request.headers?.accept)}`;
    const known = replies.get(key);
    if (known) return known;
    // One client that gives up must not fail the others.
    const fetched = send({ ...request, signal: undefined });
    const reply = pathOf(request) === '/openapi/v2' ? fetched.then(withTypesOnly) : fetched;
    const forget = () => replies.delete(key);
    replies.set(key, reply);
    reply.then((answer) => succeeded(answer) || forget(), forget);
    return reply;
  };
  return (request) => {
    // A data source that lists definitions sends the same request, and must see one that a chart has just installed.
    if (interceptions.dataReads > 0 && listsDefinitions(request)) return send(request);
    if (request.method === 'GET') return DISCOVERY.test(pathOf(request)) ? shared(request) : send(request);
    return CHANGES_DISCOVERY.test(request.path) ? send(request).finally(() => replies.clear()) : send(request);
  };
}

/** Helm asks the same questions about the cluster's kinds again and again. A rehearsal changes none of the answers. */
export function askingOnce(send: Send): Send {
  const replies = new Map<string, Promise<Reply>>();
  return (request) => {
    const path = pathOf(request);
    if (request.method !== 'GET' || !(DISCOVERY.test(path) || /^\/(version|openapi\/.*)$/.test(path)))
      return send(request);
    const key = `${request.path} ${String(request.headers?.accept)}`;
    const reply = replies.get(key) ?? send({ ...request, signal: undefined });
    replies.set(key, reply);
    return reply;
  };
}

/** Downloads a list of kinds or a schema once. A schema's path has its hash. Of a list, the server is asked each time whether it still holds. */
export function downloadingOnce(send: Send): Send {
  const replies = new Map<string, Reply>();
  return async (request) => {
    if (request.method !== 'GET' || !/^\/(apis?|openapi\/.*)$/.test(pathOf(request))) return send(request);
    const key = `${request.path} ${String(request.headers?.accept)}`;
    const known = replies.get(key);
    if (known && queryOf(request).has('hash')) return known;
    const etag = known?.headers.etag;
    const reply = await send(etag ? { ...request, headers: { ...request.headers, 'if-none-match': etag } } : request);
    if (known && reply.status === 304) return known;
    if (reply.status === 200) replies.set(key, reply);
    return reply;
  };
}

const listsDefinitions = (request: ApiRequest) =>
  request.method === 'GET' && pathOf(request).endsWith('/customresourcedefinitions');

/** With no definitions listed, the provider takes every type from the schema that all users may read. */
export function withoutForbiddenDefinitions(send: Send, interceptions: Interceptions): Send {
  const none = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinitionList', metadata: {}, items: [] };
  return async (request) => {
    const forTypes = interceptions.dataReads === 0 && listsDefinitions(request);
    const reply = await send(request);
    return forTypes && reply.status === 403 ? jsonReply(200, none) : reply;
  };
}

/** The provider makes its types from the definitions, and spends most of its start parsing the rest. */
function withTypesOnly(reply: Reply): Reply {
  const { swagger, info, definitions } = (succeeded(reply) && parseObject(reply.body)) || {};
  return definitions ? { ...reply, body: withoutProse({ swagger, info, paths: {}, definitions }) } : reply;
}

/** For each object, Helm parses its group's schema anew, only to see that the server validates. Descriptions are most of it. */
export function withShortSchemas(send: Send): Send {
  return async (request) => {
    const reply = await send(request);
    const schema = reply.status === 200 && request.path.startsWith('/openapi/v3/') && parseObject(reply.body);
    return schema ? { ...reply, body: withoutProse(schema) } : reply;
  };
}

function withoutProse(schema: object): Buffer {
  const kept = (key: string, value: unknown) => {
    if (key === 'description' && typeof value === 'string') return undefined;
    return typeof value === 'bigint' ? Number(value) : value;
  };
  return Buffer.from(JSON.stringify(schema, kept));
}
