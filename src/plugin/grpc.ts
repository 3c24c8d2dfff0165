import { once } from 'node:events';
import http2, { type ClientHttp2Session, type IncomingHttpHeaders, type ServerHttp2Stream } from 'node:http2';

/** A call's messages, still framed, and its status. Streaming answers are relayed once they are complete. */
export interface Answer {
  readonly body: Buffer;
  readonly status: string;
  readonly message?: string;
}

export const UNIMPLEMENTED = '12';
/** Terraform shows the message of this status. For UNAVAILABLE it has a text of its own. */
export const INTERNAL = '13';

const WINDOW = 2 ** 24;
// Node's defaults are made for the web: a state may be many megabytes.
export const HTTP2_OPTIONS = { maxSessionMemory: 1024, settings: { initialWindowSize: WINDOW, maxFrameSize: 2 ** 20 } };

export const widen = (session: http2.Http2Session): void => session.setLocalWindowSize(WINDOW);

export function frame(message: Uint8Array): Buffer {
  const header = Buffer.alloc(5);
  header.writeUInt32BE(message.length, 1);
  return Buffer.concat([header, message]);
}

export const unframe = (body: Buffer): Buffer => body.subarray(5);

export function open(session: ClientHttp2Session, path: string): http2.ClientHttp2Stream {
  return session.request({ ':method': 'POST', ':path': path, 'content-type': 'application/grpc', te: 'trailers' });
}

/** Rejects if the connection ends before the answer does. */
export async function call(session: ClientHttp2Session, path: string, body: Buffer): Promise<Answer> {
  const chunks: Buffer[] = [];
  let headers: IncomingHttpHeaders = {};
  const merge = (more: IncomingHttpHeaders) => (headers = { ...headers, ...more });
  const stream = open(session, path).on('response', merge).on('trailers', merge);
  await once(stream.on('data', (chunk: Buffer) => chunks.push(chunk)).end(body), 'close');
  const { 'grpc-status': status, 'grpc-message': message } = headers;
  if (typeof status !== 'string') throw new Error('the connection closed');
  return { body: Buffer.concat(chunks), status, message: message?.toString() };
}

export function respond(stream: ServerHttp2Stream, { body, status, message }: Answer): void {
  if (stream.destroyed || stream.closed) return;
  stream.respond({ ':status': 200, 'content-type': 'application/grpc' }, { waitForTrailers: true });
  stream.once('wantTrailers', () => stream.sendTrailers({ 'grpc-status': status, 'grpc-message': message ?? '' }));
  stream.end(body);
}

/** An answer other than OK, on its way to Terraform. */
export class GrpcFailure extends Error {
  constructor(readonly answer: Answer) {
    super(decodeURIComponent(answer.message ?? ''));
  }

  static of(status: string, message: string): GrpcFailure {
    return new GrpcFailure({ body: Buffer.alloc(0), status, message: encodeURIComponent(message) });
  }
}
