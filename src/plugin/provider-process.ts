import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import http2, { type ClientHttp2Session } from 'node:http2';
import net from 'node:net';
import { basename } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout as sleep } from 'node:timers/promises';
import { messageOf } from '../errors';
import { call, frame, GrpcFailure, HTTP2_OPTIONS, open, INTERNAL, widen, type Answer } from './grpc';
import { Panic } from './panic';
import type { ProviderLog } from './provider-log';

const MAGIC_COOKIE = 'd602bf8f470bc67ca7faa0386276bbdd4330efaf76d1a219cb4d6991ca9872b2';
const LONGEST_START = 60_000;

export interface Launch {
  readonly binary: string;
  readonly cwd: string;
  readonly env: NodeJS.ProcessEnv;
  /** Sees to it that the process does not outlive tfk. */
  readonly adopt: (child: ChildProcess) => void;
  readonly log?: ProviderLog;
}

/** One process of the real provider. */
export class ProviderProcess {
  /** The plugin protocol's version. */
  readonly protocol: Promise<number>;
  private readonly child: ChildProcess;
  private readonly ended: Promise<string>;
  private readonly panic = new Panic();
  /** The process's stderr has been read to the end. */
  private readonly silent: Promise<unknown>;
  private readonly session: Promise<ClientHttp2Session>;
  private readonly calls = new Set<Promise<Answer>>();
  /** False once it takes no more calls. */
  alive = true;

  constructor(private readonly launch: Launch) {
    const child = spawn(launch.binary, [], {
      cwd: launch.cwd,
      env: { ...launch.env, TF_PLUGIN_MAGIC_COOKIE: MAGIC_COOKIE, PLUGIN_PROTOCOL_VERSIONS: '5,6' },
      stdio: ['ignore', 'pipe', 'pipe'],
      // Signals to tfk's group must not reach it before Terraform has saved its state.
      detached: process.platform !== 'win32',
    });
    this.child = child;
    launch.adopt(child);
    const lines = createInterface({ input: child.stderr }).on('line', (line) => {
      this.panic.read(line);
      launch.log?.(basename(launch.binary), line);
    });
    this.silent = once(lines, 'close').catch(() => {});
    this.ended = once(child, 'exit')
      .then(() => child.signalCode ?? `exit code ${child.exitCode}`, messageOf)
      .finally(() => (this.alive = false));

    const handshake = Promise.race([
      once(createInterface({ input: child.stdout }), 'line', { signal: AbortSignal.timeout(LONGEST_START) }),
      this.ended.then((how) => Promise.reject(new Error(how))),
    ]).then(([line]) => String(line).split('|'));
    this.protocol = handshake.then(([, version]) => Number(version));
    this.session = handshake.then(([, , network, address = '']) => connect(network, address));
    for (const pending of [this.protocol, this.session]) pending.catch(() => {});
  }

  get pid(): number | undefined {
    return this.child.pid;
  }

  call(path: string, body: Buffer): Promise<Answer> {
    const answer = this.callOrExplain(path, body).finally(() => this.calls.delete(answer));
    this.calls.add(answer);
    return answer;
  }

  /** Stops it once the calls in flight have been answered. */
  async retire(): Promise<void> {
    this.alive = false;
    await Promise.allSettled(this.calls);
    await this.stop();
  }

  private async callOrExplain(path: string, body: Buffer): Promise<Answer> {
    try {
      return await call(await this.session, path, body);
    } catch (error) {
      const how = await Promise.race([this.ended, sleep(1000, messageOf(error), { ref: false })]);
      await this.stop();
      await Promise.race([this.silent, sleep(1000, undefined, { ref: false })]);
      const { words } = this.panic;
      const next = words
        ? 'That is a bug in the provider, and the same configuration will most likely meet it again. The function tells which block to look at, such as an empty one. TF_LOG=debug gives the whole trace, for a report to its makers.'
        : 'It has left no trace, so something else has ended it, as when memory runs out.';
      throw GrpcFailure.of(INTERNAL, `tfk: ${basename(this.launch.binary)} crashed (${words ?? how}). ${next}`);
    }
  }

  async stop(): Promise<void> {
    this.child.kill('SIGKILL');
    await this.ended;
  }
}

function connect(network: string | undefined, address: string): ClientHttp2Session {
  const port = Number(address.split(':').at(-1));
  const createConnection = () => (network === 'unix' ? net.connect(address) : net.connect(port, '127.0.0.1'));
  const session = http2.connect('http://provider', { ...HTTP2_OPTIONS, createConnection });
  session.on('error', () => {}).once('connect', () => widen(session));
  // The provider's later output comes through this stream, and it blocks once a pipe's worth is unread.
  open(session, '/plugin.GRPCStdio/StreamStdio')
    .on('error', () => {})
    .end(frame(new Uint8Array()))
    .resume();
  return session;
}
