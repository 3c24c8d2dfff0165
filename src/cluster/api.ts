import { STATUS_CODES } from 'node:http';
import { textOf, type Json } from '../json/value';
import { parseObject, toBytes } from '../json/text';

export type Headers = Record<string, string | string[] | undefined>;

export interface ApiRequest {
  readonly method: string;
  /** The path has the query too. */
  readonly path: string;
  readonly headers?: Headers;
  readonly body?: Buffer;
  readonly signal?: AbortSignal;
  /** tfk can do without its answer. If the server is too busy for it, it is dropped, and holds no other request up. */
  readonly isOptional?: boolean;
}

export interface Reply {
  readonly status: number;
  readonly headers: Headers;
  readonly body: Buffer;
}

export type Send = (request: ApiRequest) => Promise<Reply>;

export const APPLY_PATCH = 'application/apply-patch+yaml';
export const JSON_PATCH = 'application/json-patch+json';

export const succeeded = (reply: Reply): boolean => reply.status >= 200 && reply.status < 300;
export const pathOf = (request: ApiRequest): string => request.path.split('?', 1)[0] ?? '';
export const queryOf = (request: ApiRequest) => new URLSearchParams(request.path.slice(pathOf(request).length));

export const isApply = (request: ApiRequest): boolean =>
  request.method === 'PATCH' && request.headers?.['content-type'] === APPLY_PATCH;
export const isDryRun = (request: ApiRequest): boolean => queryOf(request).has('dryRun');

export function patchRequest(
  path: string,
  body: Json,
  query: Record<string, string> = {},
  type = JSON_PATCH,
): ApiRequest {
  const search = new URLSearchParams(query).toString();
  return {
    method: 'PATCH',
    path: path + (search && `?${search}`),
    headers: { 'content-type': type },
    body: toBytes(body),
  };
}

/** The create of the object that would be at `path`. */
export function createRequest(path: string, body: Json, query: Record<string, string>): ApiRequest {
  return { ...patchRequest(path.slice(0, path.lastIndexOf('/')), body, query, 'application/json'), method: 'POST' };
}

export function jsonReply(status: number, body: Json): Reply {
  return { status, headers: { 'content-type': 'application/json' }, body: toBytes(body) };
}

/** Answers a write as if the server had stored just that. */
export const echo: Send = ({ body }) => Promise.resolve(jsonReply(200, (body && parseObject(body)) ?? {}));

/** An error in the API's own form, which is the one that clients show to their users. */
export function statusReply(code: number, message: string): Reply {
  return failureReply(code, (STATUS_CODES[code] ?? '').replaceAll(' ', ''), `tfk: ${message}`);
}

export const failureReply = (code: number, reason: string, message: string): Reply =>
  jsonReply(code, { kind: 'Status', apiVersion: 'v1', status: 'Failure', code, reason, message });

export const describeStatus = (reply: Reply): string => `${reply.status} ${STATUS_CODES[reply.status] ?? ''}`.trim();

/** The server's message, which may quote any value of the object. */
export const messageIn = (reply: Reply): string => textOf(parseObject(reply.body)?.message);

/** Why the server refused, in words that cannot quote a value of the object. */
export function describeRefusal(reply: Reply): string {
  const webhook = /(failed calling|admission) webhook "[\w.-]+"( denied)?/.exec(messageIn(reply));
  return webhook ? `${describeStatus(reply)}: ${webhook[0]}` : describeStatus(reply);
}
