import { createHash } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage } from 'node:http';
import { connect, type AddressInfo } from 'node:net';
import type { Duplex } from 'node:stream';
import { hostOf, portOf } from '../cluster/proxy-environment';
import { messageOf } from '../errors';
import type { Reporter } from '../report/report';
import { trace } from '../report/trace';
import { newToken } from './route';

const hash = (text: string) => createHash('sha256').update(text).digest('base64');

/** The proxy's entrance for a kubeconfig's `proxy-url`. It passes TLS on unread, so each client keeps its own login. */
export class Tunnel {
  readonly token = newToken();
  private readonly server = createServer((_, response) => response.writeHead(405).end());
  private readonly sockets = new Set<Duplex>();
  /** The only servers that it leads to. */
  servers: () => readonly URL[] = () => [];

  private constructor(private readonly reporter: Reporter) {
    this.server.on('connect', (request, client, head) => void this.serve(request, this.owning(client), head));
  }

  static async start(reporter: Reporter): Promise<Tunnel> {
    const tunnel = new Tunnel(reporter);
    await once(tunnel.server.listen(0, '127.0.0.1'), 'listening');
    return tunnel;
  }

  get url(): string {
    return `http://tfk:${this.token}@127.0.0.1:${(this.server.address() as AddressInfo).port}`;
  }

  close(): void {
    this.server.close().closeAllConnections();
    for (const socket of this.sockets) socket.destroy();
  }

  private owning(socket: Duplex): Duplex {
    this.sockets.add(socket);
    return socket.on('error', () => socket.destroy()).once('close', () => this.sockets.delete(socket));
  }

  private async serve({ url, headers }: IncomingMessage, client: Duplex, head: Buffer): Promise<void> {
    const refuse = (status: string) => void client.end(`HTTP/1.1 ${status}\r\n\r\n`);
    if (hash(headers['proxy-authorization'] ?? '') !== hash(`Basic ${btoa(`tfk:${this.token}`)}`))
      return refuse('407 Proxy Authentication Required');
    const target = URL.parse(`https://${url}`);
    if (!target || !this.servers().some(({ host }) => host === target.host)) {
      this.reporter.notice(
        `${url} is no server of the kubeconfig, so the proxy does not lead there. Use --no-kubeconfig.`,
      );
      return refuse('403 Forbidden');
    }
    trace(() => `tunnel of a client: ${target.host}`);
    const upstream = this.owning(connect({ host: hostOf(target), port: portOf(target), noDelay: true }));
    client.once('close', () => upstream.destroy());
    try {
      await once(upstream, 'connect');
    } catch (error) {
      // client-go prints these words as its error.
      return refuse(`502 ${messageOf(error) || `cannot connect to ${target.host}`}`);
    }
    client.write('HTTP/1.1 200 OK\r\n\r\n');
    upstream.write(head);
    upstream.once('close', () => client.end());
    client.pipe(upstream).pipe(client);
  }
}
