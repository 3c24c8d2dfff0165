import jsonPatch, { type Operation } from 'fast-json-patch';
import { JSON_PATCH, messageIn, pathOf, type ApiRequest, type Reply, type Send } from '../cluster/api';
import { isVerdict } from '../cluster/refusal';
import { withField } from '../json/build';
import { fromPointer, type Path } from '../json/path';
import { parseObject, toBytes } from '../json/text';
import { equal, field, itemsOf, textOf, type Json, type JsonObject } from '../json/value';
import { versionOf } from '../rewrite/intent/subject';
import { objectIn, versionGuard } from './target';

const AS_JSON = { accept: 'application/json' };

/** A way to correct `next`, the object as the provider's update would leave it. */
export type Amend = (next: JsonObject) => JsonObject;

export interface Written {
  /** In JSON. */
  readonly reply: Reply;
  /** Undefined if the provider's request went out as it was, because tfk could not read it. */
  readonly sent?: JsonObject;
  /** The paths that the request writes. */
  readonly paths: readonly Path[];
  /** The server refused the first way to amend it. */
  readonly fellBack?: boolean;
}

const operationsOf = ({ body }: ApiRequest): Json[] =>
  itemsOf(parseObject(Buffer.from(`{"all":${body?.toString()}}`))?.all);
const isJsonPatch = ({ headers }: ApiRequest) => headers?.['content-type'] === JSON_PATCH;

export const isUpdate = (request: ApiRequest): boolean =>
  request.method === 'PUT' || (request.method === 'PATCH' && isJsonPatch(request));

const pathsSentBy = (request: ApiRequest): Path[] =>
  isJsonPatch(request) ? operationsOf(request).map((operation) => fromPointer(textOf(field(operation, 'path')))) : [[]];

/** Sends a typed resource's update, amended in the first of these ways that the server takes. A refused write stores nothing. */
export async function sendAmended(
  send: Send,
  given: ApiRequest,
  live: JsonObject,
  ways: readonly Amend[],
): Promise<Written> {
  const asJson = { ...given, headers: { ...given.headers, ...AS_JSON } };
  const { request, next, refusal } = isJsonPatch(asJson) ? readPatch(asJson, live) : await readPut(asJson, send);
  const paths = pathsSentBy(request);
  if (!next) return { reply: refusal ?? (await send(request)), paths };

  let written: Written | undefined;
  for (const amend of ways) {
    const sent = amend(next);
    if (written && equal(sent, written.sent)) continue;
    const amended = equal(sent, next) ? request : amendedRequest(request, next, sent, live);
    written = { reply: await send(amended), sent, paths: pathsSentBy(amended), fellBack: written !== undefined };
    if (!isVerdict(written.reply)) break;
  }
  return written ?? { reply: await send(request), paths };
}

interface Reading {
  readonly request: ApiRequest;
  readonly next?: JsonObject;
  readonly refusal?: Reply;
}

function readPatch(request: ApiRequest, live: JsonObject): Reading {
  const next = structuredClone(live);
  const operations = operationsOf(request) as unknown as Operation[];
  const effective: Operation[] = [];
  try {
    for (const operation of operations) {
      // For `Recreate` the provider replaces the spec, and then removes a `rollingUpdate` that may have left already.
      if (operation.op === 'remove' && jsonPatch.getValueByPointer(next, operation.path) === undefined) continue;
      jsonPatch.applyOperation(next, structuredClone(operation));
      effective.push(operation);
    }
  } catch {
    // The server refuses it too, and says why.
    return { request };
  }
  const isSame = effective.length === operations.length;
  return { request: isSame ? request : { ...request, body: toBytes(effective as unknown as Json) }, next };
}

/** Provider 3 sends protobuf, which the server translates. */
async function readPut(request: ApiRequest, send: Send): Promise<Reading> {
  const sent = request.body && parseObject(request.body);
  if (sent) return { request, next: sent };
  const translated = await send({ ...request, path: `${pathOf(request)}?dryRun=All` });
  const next = objectIn(translated);
  if (next || messageIn(translated).includes('does not support dry run')) return { request, next };
  return { request, refusal: translated };
}

/** The write holds the version that was read, so that a finalizer which has gone since is not put back. */
function amendedRequest(request: ApiRequest, next: JsonObject, sent: JsonObject, live: JsonObject): ApiRequest {
  const version = versionOf(live);
  if (isJsonPatch(request)) {
    const guard = version === undefined ? [] : [versionGuard(live)];
    const corrections = jsonPatch.compare(next, sent) as unknown as Json[];
    return { ...request, body: toBytes([...operationsOf(request), ...corrections, ...guard]) };
  }
  const metadata = withField(withField(sent.metadata, 'managedFields', undefined), 'resourceVersion', version);
  const headers = { ...request.headers, 'content-type': 'application/json' };
  return { ...request, headers, body: toBytes({ ...sent, metadata }) };
}
