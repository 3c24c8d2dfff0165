import { Agent, type ClientRequest, type IncomingMessage, type ServerResponse } from 'node:http';
import type { Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import httpProxy from 'http-proxy';
import type { Headers } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import { parseApiPath } from '../identity/api-path';
import { endToEnd, requestHeaders } from './headers';

// http-proxy is given one socket that is already connected, and is kept from touching the path and the headers.

const OF_STREAMS = /^(pods|services|nodes)\/(log|proxy|exec|attach|portforward)(\/|$)/;

/** An answer that may never end, and so cannot be buffered or timed out. */
export function isStream(url: string): boolean {
  const { apiVersion, plural, subresource } = parseApiPath(url);
  const watch = new URLSearchParams(url.split('?')[1]).get('watch');
  const isWatch = (watch !== null && !/^(0|false)$/i.test(watch)) || plural === 'watch';
  return isWatch || (apiVersion === 'v1' && OF_STREAMS.test(`${plural}/${subresource}`));
}

class SingleUseAgent extends Agent {
  constructor(
    private readonly socket: Socket,
    private readonly path: string,
    private readonly onRequest: (request: ClientRequest) => void,
  ) {
    super();
  }

  addRequest(request: ClientRequest): void {
    // http-proxy has collapsed each `//`.
    request.path = this.path;
    this.onRequest(request);
    request.onSocket(this.socket);
  }
}

async function prepare(
  cluster: Cluster,
  request: IncomingMessage,
  client: Duplex,
  onResponse: (response: IncomingMessage) => void,
) {
  const { socket, path, headers, rejected } = await cluster.open(request.url ?? '/', requestHeaders(request));
  // Whichever way the client leaves, the upstream watch goes with it.
  if (client.destroyed) socket.destroy();
  const abandon = () => socket.destroy();
  client.once('close', abandon);
  socket.on('error', abandon).once('close', () => client.off('close', abandon));

  const agent = new SingleUseAgent(socket, path, (upstream) =>
    upstream.once('response', (response) => {
      if (response.statusCode === 401) rejected();
      onResponse(response);
    }),
  );
  const { 'content-length': length, 'transfer-encoding': chunked } = request.headers;
  const framing: Headers = chunked ? { 'transfer-encoding': chunked } : length ? { 'content-length': length } : {};
  const all = { ...headers, ...framing, host: cluster.url.host } as Record<string, string>;
  const { method } = request;
  // Keeps the client's token from http-proxy, and http-proxy from emptying the body of a chunked DELETE.
  request.headers = {};
  request.method = 'GET';
  return {
    socket,
    options: { target: { host: cluster.url.hostname, port: 0 }, agent, headers: all, method, toProxy: true },
  };
}

const relay = httpProxy.createProxyServer();

export async function forwardStream(
  cluster: Cluster,
  request: IncomingMessage,
  response: ServerResponse,
): Promise<void> {
  const { socket, options } = await prepare(cluster, request, request.socket, (upstream) => {
    response.writeHead(upstream.statusCode ?? 502, endToEnd(upstream.headers)).flushHeaders();
    upstream.once('error', () => response.destroy());
  });
  if (socket.destroyed) return;
  await new Promise((resolve, reject) => {
    response.once('close', resolve);
    relay.web(request, response, options, (error) => reject(cluster.explain(error)));
  }).finally(() => socket.destroy());
}

export async function forwardUpgrade(cluster: Cluster, request: IncomingMessage, client: Duplex, head: Buffer) {
  const { upgrade = '' } = request.headers;
  const { socket, options } = await prepare(cluster, request, client, (refusal) => {
    // http-proxy pipes the decoded body, so only closing can end it.
    refusal.headers = { ...endToEnd(refusal.headers), connection: 'close' };
  });
  if (socket.destroyed) return;
  socket.once('close', () => client.end());
  client.once('end', () => socket.end());
  // http-proxy drops all but a WebSocket GET, and SPDY is neither. Its options carry the real method and protocol.
  request.headers = { upgrade: 'websocket' };
  const headers = { ...options.headers, connection: 'Upgrade', upgrade };
  relay.ws(request, client, head, { ...options, headers }, () => client.destroy());
}
