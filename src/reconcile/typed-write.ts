import jsonPatch, { type Operation } from 'fast-json-patch';
import { JSON_PATCH, pathOf, type ApiRequest, type Reply, type Send } from '../cluster/api';
import { fromPointer, type Path } from '../json/path';
import { parseObject, toBytes } from '../json/text';
import { field, itemsOf, mapFields, textOf, withField, type Json, type JsonObject } from '../json/value';
import { versionOf } from '../rewrite/subject';
import { objectIn } from './target';

const AS_JSON = { accept: 'application/json' };

/** Gives `next` what it must not lose of the live object. Returns `next` itself if that is nothing. */
export type Keep = (next: JsonObject) => JsonObject;

const operationsOf = ({ body }: ApiRequest): Json[] =>
  itemsOf(parseObject(Buffer.from(`{"all":${body?.toString()}}`))?.all);
const isJsonPatch = ({ headers }: ApiRequest) => headers?.['content-type'] === JSON_PATCH;

export const isUpdate = (request: ApiRequest): boolean =>
  request.method === 'PUT' || (request.method === 'PATCH' && isJsonPatch(request));

/** The paths that a typed resource's update writes. */
export const pathsSentBy = (request: ApiRequest): Path[] =>
  isJsonPatch(request) ? operationsOf(request).map((operation) => fromPointer(textOf(field(operation, 'path')))) : [[]];

/** Sends a typed resource's update, with what `keep` adds to it. The answer is in JSON. */
export async function sendKeeping(
  send: Send,
  given: ApiRequest,
  live: JsonObject,
  keep: Keep,
  keepsAny: boolean,
): Promise<Reply> {
  const request = { ...given, headers: { ...given.headers, ...AS_JSON } };
  if (isJsonPatch(request)) return send(patchKeeping(request, live, keep));
  if (!keepsAny) return send(request);

  // Provider 3 sends protobuf, which the server translates.
  const sent = request.body && parseObject(request.body);
  const translated = sent ? undefined : await send({ ...request, path: `${pathOf(request)}?dryRun=All` });
  const next = sent ?? (translated && objectIn(translated));
  if (!next) return translated ?? send(request);
  const kept = keep(next);
  if (kept === next) return send(request);
  // With the version that was read, a finalizer that has gone since is not put back.
  const metadata = withField(
    mapFields(kept.metadata, (value, key) => (key === 'managedFields' ? undefined : value)),
    'resourceVersion',
    versionOf(live),
  );
  return send({
    ...request,
    headers: { ...request.headers, 'content-type': 'application/json' },
    body: toBytes({ ...kept, metadata }),
  });
}

function patchKeeping(request: ApiRequest, live: JsonObject, keep: Keep): ApiRequest {
  let next: JsonObject;
  try {
    next = jsonPatch.applyPatch(structuredClone(live), operationsOf(request) as unknown as Operation[]).newDocument;
  } catch {
    // The server refuses it too, and says why.
    return request;
  }
  const kept = keep(next);
  if (kept === next) return request;
  const value = versionOf(live);
  const guard = value === undefined ? [] : [{ op: 'replace', path: '/metadata/resourceVersion', value }];
  return {
    ...request,
    body: toBytes([...operationsOf(request), ...(jsonPatch.compare(next, kept) as unknown as Json[]), ...guard]),
  };
}
