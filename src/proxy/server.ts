import { createHash } from 'node:crypto';
import { once } from 'node:events';
import type { IncomingMessage, ServerResponse } from 'node:http';
import { createServer, type Server } from 'node:https';
import type { AddressInfo, Socket } from 'node:net';
import type { Duplex } from 'node:stream';
import { makeCertificate } from '../../certs/certificate';
import { jsonReply, statusReply, type Reply } from '../cluster/api';
import { messageOf } from '../errors';
import type { Reporter } from '../report/report';
import { endToEnd, requestHeaders } from './headers';
import { readBody, Refusal } from './limits';
import { newToken, type Endpoint, type Route } from './route';
import { forwardStream, forwardUpgrade, isStream } from './streams';

/** Without a token this is the proxy's own health, and with one the API server's. */
const HEALTH_PATH = '/healthz';

// Tokens are looked up by their hash, so the time that a lookup takes tells nothing about them.
const hash = (token: string) => createHash('sha256').update(token).digest('base64');

/** The TLS server on loopback. The bearer token of a request picks its route. */
export class Proxy {
  readonly certificate = makeCertificate();
  /** The proxy checks no client's certificate. With no `ca` at all, Node would first load its own authorities. */
  private readonly server: Server = createServer({
    ...this.certificate,
    ca: [],
    requestTimeout: 0,
    keepAliveTimeout: 0,
  });
  private readonly routes = new Map<string, Route>();
  private readonly sockets = new Set<Socket>();
  private readonly inFlight = new Set<Promise<unknown>>();

  private draining = false;

  private constructor(private readonly reporter: Reporter) {
    this.server
      .on('request', (request, response) => void this.serve(request, response))
      .on('upgrade', (request, socket, head) => void this.upgrade(request, socket, head))
      .on('connection', (socket: Socket) => this.sockets.add(socket.once('close', () => this.sockets.delete(socket))));
  }

  static async start(reporter: Reporter, port = 0): Promise<Proxy> {
    const proxy = new Proxy(reporter);
    await once(proxy.server.listen(port, '127.0.0.1'), 'listening');
    return proxy;
  }

  get port(): number {
    return (this.server.address() as AddressInfo).port;
  }

  get url(): string {
    return `https://127.0.0.1:${this.port}`;
  }

  open(route: Route): Endpoint {
    const token = newToken();
    this.routes.set(hash(token), route);
    return { url: this.url, ca: this.certificate.cert, token };
  }

  /** Takes no new requests, and waits for those in flight. Watches are not waited for. */
  async drain(): Promise<void> {
    this.draining = true;
    while (this.inFlight.size > 0) await Promise.all(this.inFlight);
  }

  close(): void {
    this.server.close();
    for (const socket of this.sockets) socket.destroy();
  }

  private routeOf(request: IncomingMessage): Route {
    const [, token = ''] = /^Bearer (.+)/i.exec(request.headers.authorization ?? '') ?? [];
    const route = this.routes.get(hash(token));
    if (!route)
      throw new Refusal(401, 'this proxy needs the token of the kubeconfig that it wrote when it last started.');
    if (!request.url?.startsWith('/')) throw new Refusal(400, 'the request must name a path on the API server.');
    return route;
  }

  private async serve(request: IncomingMessage, response: ServerResponse): Promise<void> {
    try {
      if (this.draining) throw new Refusal(503, 'the proxy is shutting down. Run again once it is back.');
      if (request.url === HEALTH_PATH && !request.headers.authorization)
        return respond(response, jsonReply(200, { status: 'ok' }));
      const route = this.routeOf(request);
      const [method, path, headers] = [request.method ?? 'GET', request.url ?? '/', requestHeaders(request)];
      if (isStream(path)) return await forwardStream(route.cluster(headers), request, response);

      const abandoned = new AbortController();
      const done = new Promise<void>((resolve) => response.once('close', resolve)).then(() => {
        this.inFlight.delete(done);
        if (!response.writableFinished) abandoned.abort();
      });
      this.inFlight.add(done);
      const body = await readBody(request);
      const { signal } = abandoned;
      respond(response, await route.send({ method, path, headers, body: body.length > 0 ? body : undefined, signal }));
    } catch (error) {
      if (response.headersSent || request.socket.destroyed) response.destroy();
      else respond(response, this.failure(error, request.url));
      request.resume();
    }
  }

  private async upgrade(request: IncomingMessage, socket: Duplex, head: Buffer): Promise<void> {
    socket.on('error', () => socket.destroy());
    try {
      await forwardUpgrade(this.routeOf(request).cluster(request.headers), request, socket, head);
    } catch (error) {
      const { status, body } = this.failure(error);
      socket.end(
        `HTTP/1.1 ${status} Refused\r\ncontent-type: application/json\r\nconnection: close\r\n\r\n${body.toString()}`,
      );
    }
  }

  private failure(error: unknown, path = ''): Reply {
    if (error instanceof Refusal) return statusReply(error.status, error.message);
    this.reporter.notice(messageOf(error));
    // During discovery, client-go drops the message of an error unless it is plain text.
    if (!/^\/(apis?|version|openapi\/v2)(\?|$)/.test(path)) return statusReply(502, messageOf(error));
    return { status: 502, headers: { 'content-type': 'text/plain' }, body: Buffer.from(`tfk: ${messageOf(error)}`) };
  }
}

function respond(response: ServerResponse, { status, headers, body }: Reply): void {
  response.writeHead(status, { ...endToEnd(headers), 'content-length': body.length }).end(body);
}
