import type { IncomingMessage } from 'node:http';
import type { Headers } from '../cluster/api';

const NOT_FORWARDED = new Set([
  'authorization',
  'connection',
  'content-length',
  'expect',
  'host',
  'keep-alive',
  'proxy-authorization',
  'proxy-connection',
  'te',
  'trailer',
  'transfer-encoding',
  'upgrade',
]);

export function endToEnd(headers: Headers): Headers {
  return Object.fromEntries(Object.entries(headers).filter(([name]) => !NOT_FORWARDED.has(name)));
}

/** Repeated headers stay repeated: `Impersonate-Group: a, b` would be one group. */
export function requestHeaders(request: IncomingMessage): Headers {
  const entries = Object.entries(request.headersDistinct);
  return endToEnd(
    Object.fromEntries(entries.map(([name, values]) => [name, values?.length === 1 ? values[0] : values])),
  );
}
