import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import poolRequest from 'undici/lib/api/api-request.js';
import Pool from 'undici/lib/dispatcher/pool.js';
import { messageOf } from '../errors';
import type { ApiRequest, Headers, Reply } from './api';
import type { Connection } from './connection';
import { Credentials, type Credential } from './credentials';
import { dialer, type Dial } from './dial';
import { ClusterError, explainFailure, isBrokenConnection } from './failure';
import type { ClusterOptions } from './options';
import { Schemas } from './schemas';

/** One request at a time on each, so this bounds the requests in flight. */
const CONNECTIONS = 16;
const LARGEST_ANSWER = 256 * 2 ** 20;
const LONGEST_CONNECT = 30_000;
const LONGEST_PAUSE = 60_000;
const TRIES_AFTER_429 = 5;

/** One API server, as one user. */
export class Cluster {
  readonly url: URL;
  readonly schemas: Schemas;
  private readonly closed = new AbortController();
  private readonly credentials: Credentials;
  private transport?: { cert?: string; dial: Dial; pool: Pool };
  private pausedUntil = 0;

  constructor(
    readonly connection: Connection,
    readonly options: ClusterOptions,
  ) {
    this.url = new URL(connection.server);
    this.credentials = new Credentials(connection, options, this.closed.signal);
    this.schemas = new Schemas((request) => this.ask(request));
  }

  /** Passes a request on. A write is repeated only after a 401, which means that it was not looked at. */
  async send(request: ApiRequest): Promise<Reply> {
    try {
      const credential = await this.credential(this.credentials.get());
      const reply = await this.attempt(request, credential).catch((error: unknown) => {
        // A kept-alive connection may have been closed just as the request left.
        if (request.method !== 'GET' || !isBrokenConnection(error)) throw error;
        return this.attempt(request, credential);
      });
      const renewed = reply.status === 401 && (await this.credential(this.credentials.replace(credential)));
      return renewed ? await this.attempt(request, renewed) : reply;
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** For tfk's own reads and dry runs, which no client will retry after a 429. */
  async ask(request: ApiRequest): Promise<Reply> {
    const headers = { accept: 'application/json', 'user-agent': 'tfk', ...request.headers };
    for (let tries = 1; ; tries++) {
      const reply = await this.send({ ...request, headers });
      if (reply.status !== 429 || tries === TRIES_AFTER_429) return reply;
    }
  }

  /** What a caller needs to speak HTTP by itself, for a stream. */
  async open(path: string, headers: Headers) {
    try {
      const credential = await this.credential(this.credentials.get());
      const socket = await this.transportFor(credential).dial();
      const rejected = () => void this.credentials.replace(credential).catch(() => {});
      return { socket, path: this.upstreamPath(path), headers: this.upstreamHeaders(headers, credential), rejected };
    } catch (error) {
      throw this.explain(error);
    }
  }

  explain(error: unknown): ClusterError {
    return explainFailure(error, this.connection.server, this.options.requestTimeout);
  }

  async close(): Promise<void> {
    this.closed.abort();
    await this.transport?.pool.destroy();
  }

  private credential<T>(pending: Promise<T>): Promise<T> {
    return pending.catch((error: unknown) => Promise.reject(new ClusterError(messageOf(error))));
  }

  private async attempt({ method, path, headers, body, signal }: ApiRequest, credential: Credential): Promise<Reply> {
    if (this.pausedUntil > Date.now()) await sleep(this.pausedUntil - Date.now(), undefined, { signal, ref: false });
    const response = await poolRequest.call(this.transportFor(credential).pool, {
      method,
      path: this.upstreamPath(path),
      headers: this.upstreamHeaders({ ...headers, 'accept-encoding': 'gzip' }, credential),
      body,
      signal,
    });
    const { 'content-encoding': encoding, ...kept } = response.headers;
    const bytes = Buffer.from(await response.body.arrayBuffer());
    if (response.statusCode === 429) {
      this.pausedUntil = Date.now() + Math.min((Number(kept['retry-after']) || 1) * 1000, LONGEST_PAUSE);
    }
    const plain = encoding === 'gzip' ? await promisify(gunzip)(bytes, { maxOutputLength: LARGEST_ANSWER }) : bytes;
    return { status: response.statusCode, headers: kept, body: plain };
  }

  private upstreamPath(path: string): string {
    const prefix = this.url.pathname.replace(/\/$/, '');
    return prefix + path;
  }

  private upstreamHeaders(headers: Headers, { authorization }: Credential): Headers {
    // As in client-go, a caller's own `--as` wins.
    const impersonation = headers['impersonate-user'] ? {} : this.connection.impersonation;
    return { ...headers, ...impersonation, ...(authorization ? { authorization } : {}) };
  }

  private transportFor({ certificate }: Credential): { dial: Dial; pool: Pool } {
    if (this.transport && this.transport.cert === certificate?.cert) return this.transport;
    void this.transport?.pool.close();
    const timeout = this.options.requestTimeout * 1000;
    const dial = dialer(this.connection, certificate, this.options.env, Math.min(timeout, LONGEST_CONNECT));
    const pool = new Pool(this.url.origin, {
      connections: CONNECTIONS,
      headersTimeout: timeout,
      bodyTimeout: timeout,
      keepAliveTimeout: 30_000,
      maxResponseSize: LARGEST_ANSWER,
      connect: (_, done) =>
        void dial().then(
          (socket) => done(null, socket),
          (error: unknown) => done(this.explain(error), null),
        ),
    });
    this.transport = { cert: certificate?.cert, dial, pool };
    return this.transport;
  }
}
