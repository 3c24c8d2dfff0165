import { once } from 'node:events';
import http2, { type ServerHttp2Session, type ServerHttp2Stream } from 'node:http2';
import { messageOf } from '../errors';
import { GrpcFailure, HTTP2_OPTIONS, respond, INTERNAL, UNIMPLEMENTED, widen, type Answer } from './grpc';

/** Serves the calls of one connection, which to Terraform is one instance of the provider. */
export type Serve = (path: string, body: Buffer) => Promise<Answer>;

export interface Relay {
  /** As `TF_REATTACH_PROVIDERS` spells it. */
  readonly address: { Network: string; String: string };
  close(): void;
}

export async function startRelay(socketPath: string, connected: () => Serve): Promise<Relay> {
  const sessions = new Set<ServerHttp2Session>();
  const server = http2.createServer(HTTP2_OPTIONS).on('session', (session) => {
    const serve = connected();
    sessions.add(session);
    widen(session);
    session
      .on('error', () => {})
      .on('close', () => sessions.delete(session))
      .on('stream', (stream, headers) => void relay(stream, headers[':path'] ?? '', serve));
  });
  // On Windows Node's sockets are named pipes, which Terraform cannot dial.
  await once(process.platform === 'win32' ? server.listen(0, '127.0.0.1') : server.listen(socketPath), 'listening');
  const bound = server.address();
  return {
    address:
      typeof bound === 'string'
        ? { Network: 'unix', String: bound }
        : { Network: 'tcp', String: `127.0.0.1:${bound?.port}` },
    close() {
      server.close();
      for (const session of sessions) session.destroy();
    },
  };
}

async function relay(stream: ServerHttp2Stream, path: string, serve: Serve): Promise<void> {
  stream.on('error', () => {});
  try {
    // go-plugin's own services manage a process, and the processes are tfk's.
    if (!path.startsWith('/tfplugin')) throw GrpcFailure.of(UNIMPLEMENTED, path);
    const chunks: Buffer[] = [];
    await once(
      stream.on('data', (chunk: Buffer) => chunks.push(chunk)),
      'end',
    );
    respond(stream, await serve(path, Buffer.concat(chunks)));
  } catch (error) {
    respond(
      stream,
      (error instanceof GrpcFailure ? error : GrpcFailure.of(INTERNAL, `tfk: ${messageOf(error)}`)).answer,
    );
  }
}
