import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { gunzip } from 'node:zlib';
import poolRequest from 'undici/lib/api/api-request.js';
import Pool from 'undici/lib/dispatcher/pool.js';
import { codeOf, messageOf } from '../errors';
import { trace, tracedPath } from '../report/trace';
import { isDryRun, type ApiRequest, type Headers, type Reply, type Send } from './api';
import type { Connection } from './connection';
import { Credentials, type Credential } from './credentials';
import { dialer, type Dial } from './dial';
import { ClusterError, explainFailure, isBrokenConnection } from './failure';
import type { ClusterOptions } from './options';
import { redirected } from './redirect';
import { DryRunGuard } from './registrations';
import { Schemas } from './schemas';

/** A connection takes one request at a time. A webhook may hold a write for 30 s, so no read waits behind one. */
const CONNECTIONS = { reads: 16, writes: 256 };
const LARGEST_ANSWER = 256 * 2 ** 20;
const LONGEST_CONNECT = 30_000;
const LONGEST_PAUSE = 60_000;
const TRIES_AFTER_429 = 5;
// As in client-go.
const RETRIES_OF_A_READ = 10;
const MOST_REDIRECTS = 10;

/** Helm's records are gzipped already, and the server would spend its time on that again. */
const isPacked = (path: string) => path.includes('owner%3Dhelm');

interface Transport {
  readonly cert?: string;
  readonly dial: Dial;
  readonly reads: Pool;
  readonly writes: Pool;
}

/** One API server, as one user. */
export class Cluster {
  readonly url: URL;
  readonly schemas: Schemas;
  private readonly dryRuns: DryRunGuard;
  private readonly closed = new AbortController();
  readonly credentials: Credentials;
  /** By origin. There are several only after a redirect. */
  private readonly transports = new Map<string, Transport>();
  private pausedUntil = 0;
  /** The last try to connect has timed out. */
  private silence?: ClusterError;

  constructor(
    readonly connection: Connection,
    readonly options: ClusterOptions,
  ) {
    this.url = new URL(connection.server);
    this.credentials = new Credentials(connection, options, this.closed.signal);
    this.schemas = new Schemas(this.ask);
    this.dryRuns = new DryRunGuard(this.ask, this.schemas);
  }

  /** Passes a request on. A write is repeated only after a 401 or a redirect, which mean that it was not looked at. */
  readonly send: Send = async (request) => {
    const started = performance.now();
    let reply: Reply | undefined;
    try {
      return (reply = await this.sendAsUser(request));
    } finally {
      const sender = request.headers?.['user-agent'] === 'tfk' ? 'tfk' : 'a client';
      trace(
        () =>
          `request of ${sender}: ${request.method} ${this.url.host}${tracedPath(request.path)}: ${reply?.status ?? 'no answer'}`,
        started,
      );
    }
  };

  private async sendAsUser(request: ApiRequest): Promise<Reply> {
    try {
      const credential = await this.credential(this.credentials.get());
      const reply = await this.follow(request, credential);
      const renewed = reply.status === 401 && (await this.credential(this.credentials.replace(credential)));
      return renewed ? await this.follow(request, renewed) : reply;
    } catch (error) {
      throw this.explain(error);
    }
  }

  /** For tfk's own reads and dry runs, which no client will retry after a 429. */
  readonly ask: Send = async (request) => {
    // Plain Terraform plans a create without the cluster, so each dry run must not wait for it anew.
    if (this.silence && isDryRun(request)) throw this.silence;
    if (await this.withholds(request)) throw new ClusterError('an aggregated API server may take it for a real write');
    const headers = { accept: 'application/json', 'user-agent': 'tfk', ...request.headers };
    for (let tries = 1; ; tries++) {
      const reply = await this.send({ ...request, headers });
      if (reply.status !== 429 || request.isOptional || tries === TRIES_AFTER_429) return reply;
    }
  };

  /** Whether this is a dry run that must not be sent. */
  async withholds(request: ApiRequest): Promise<boolean> {
    const apiVersion = isDryRun(request) ? await this.dryRuns.unsafeGroupAt(request.path) : undefined;
    if (apiVersion) this.options.onDryRunWithheld?.(this.connection.server, apiVersion);
    return apiVersion !== undefined;
  }

  /** What a caller needs to speak HTTP by itself, for a stream. */
  async open(path: string, headers: Headers) {
    trace(() => `stream of a client: ${this.url.host}${tracedPath(path)}`);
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
    await Promise.all(
      [...this.transports.values()].flatMap(({ reads, writes }) => [reads.destroy(), writes.destroy()]),
    );
  }

  private credential<T>(pending: Promise<T>): Promise<T> {
    return pending.catch((error: unknown) => Promise.reject(new ClusterError(messageOf(error))));
  }

  private async follow(first: ApiRequest, credential: Credential): Promise<Reply> {
    let hop = { request: { ...first, path: this.upstreamPath(first.path) }, origin: this.url.origin };
    for (let redirects = 0; redirects < MOST_REDIRECTS; redirects++) {
      const reply = await this.retryingReads(hop.request, credential, hop.origin);
      const next = redirected(hop.request, reply, hop.origin);
      if (!next) return reply;
      hop = next;
    }
    throw new ClusterError(
      `${this.connection.server} redirected ${MOST_REDIRECTS} times. Check what stands before it.`,
    );
  }

  private async retryingReads(request: ApiRequest, credential: Credential, origin: string): Promise<Reply> {
    for (let retries = 0; ; retries++) {
      let answered = false;
      try {
        return await this.attempt(request, credential, origin, () => (answered = true));
      } catch (error) {
        const most = answered ? 1 : RETRIES_OF_A_READ;
        if (request.method !== 'GET' || !isBrokenConnection(error) || retries >= most) throw error;
        // The first time, most likely a kept-alive connection was closed just as the request left.
        if (retries > 0) await sleep(1000, undefined, { signal: request.signal });
      }
    }
  }

  private async attempt(
    request: ApiRequest,
    credential: Credential,
    origin: string,
    onAnswer: () => void,
  ): Promise<Reply> {
    const { method, path, headers, body, signal } = request;
    if (this.pausedUntil > Date.now()) await sleep(this.pausedUntil - Date.now(), undefined, { signal, ref: false });
    const { reads, writes } = this.transportFor(credential, origin);
    const response = await poolRequest.call(method === 'GET' ? reads : writes, {
      method,
      path,
      headers: this.upstreamHeaders(
        { ...headers, 'accept-encoding': isPacked(path) ? 'identity' : 'gzip' },
        credential,
      ),
      body,
      signal,
    });
    onAnswer();
    this.silence = undefined;
    const { 'content-encoding': encoding, ...kept } = response.headers;
    const bytes = Buffer.from(await response.body.arrayBuffer());
    if (response.statusCode === 429 && !request.isOptional) {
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

  private transportFor({ certificate }: Credential, origin = this.url.origin): Transport {
    const known = this.transports.get(origin);
    if (known && known.cert === certificate?.cert) return known;
    for (const pool of known ? [known.reads, known.writes] : []) void pool.close();
    const timeout = this.options.requestTimeout * 1000;
    const longest = Math.min(timeout, LONGEST_CONNECT);
    const dial = dialer(new URL(origin), this.connection, certificate, this.options.env, longest);
    const poolOf = (connections: number) =>
      new Pool(origin, {
        connections,
        headersTimeout: timeout,
        bodyTimeout: timeout,
        keepAliveTimeout: 30_000,
        maxResponseSize: LARGEST_ANSWER,
        connect: (_, done) =>
          void dial().then(
            (socket) => done(null, socket),
            (error: unknown) => {
              if (codeOf(error) === 'ABORT_ERR') this.silence = this.explain(error);
              done(this.explain(error), null);
            },
          ),
      });
    const [reads, writes] = [poolOf(CONNECTIONS.reads), poolOf(CONNECTIONS.writes)];
    const transport = { cert: certificate?.cert, dial, reads, writes };
    this.transports.set(origin, transport);
    return transport;
  }
}
