import { spawn, type ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { fstatSync } from 'node:fs';
import type { Duplex, Stream } from 'node:stream';
import { SELF_ARGS } from './self';

export const GUARD_FLAG = '--internal-guard';

/** One line of what tfk tells its guard. */
export type Order =
  { watch: number; role: 'terraform' | 'provider' } | { forget: number } | { interrupted: true } | { remove: string };

/** The streams that Terraform writes to through the guard. Two that are one pipe stay one, and so stay in order. */
function relayedStreams(): (1 | 2 | undefined)[] {
  const [out, err] = [fstatSync(1), fstatSync(2)];
  const [outIsPipe, errIsPipe] = [out, err].map((stats) => stats.isFIFO() || stats.isSocket());
  const same = out.ino === err.ino && out.dev === err.dev;
  return [outIsPipe ? 1 : undefined, errIsPipe ? (same ? 1 : 2) : undefined];
}

/**
 * tfk's end of a small process that outlives it. If tfk is killed, the guard stops what tfk had started. It also
 * stands between Terraform and a pipe, because Terraform dies with its state locked when the reader goes away.
 */
export class Guard {
  private readonly child: ChildProcess;
  private readonly relayed: (1 | 2 | undefined)[];

  constructor(relay: boolean) {
    this.relayed = relay && process.platform !== 'win32' ? relayedStreams() : [];
    const targets = [...new Set(this.relayed)].filter((fd) => fd !== undefined);
    const inherit = (fd: 1 | 2) => (targets.length > 0 ? fd : 'ignore');
    const channel = (fd: 1 | 2) => (targets.includes(fd) ? 'pipe' : 'ignore');
    this.child = spawn(process.execPath, [...SELF_ARGS, GUARD_FLAG, ...targets.map(String)], {
      stdio: ['pipe', inherit(1), inherit(2), channel(1), channel(2)],
      // Loading extra certificates would double its start.
      env: { ...process.env, NODE_EXTRA_CA_CERTS: undefined },
      detached: true,
      windowsHide: true,
    });
    for (const emitter of [this.child, ...this.child.stdio]) emitter?.on('error', () => {});
  }

  /** For Terraform. */
  get stdio(): (Stream | 'inherit')[] {
    const stream = (fd?: number) => (fd && this.child.stdio[fd + 2]) || 'inherit';
    return ['inherit', stream(this.relayed[0]), stream(this.relayed[1])];
  }

  order(order: Order): void {
    this.child.stdin?.write(`${JSON.stringify(order)}\n`);
  }

  watch(child: ChildProcess, role: 'terraform' | 'provider'): void {
    const { pid } = child;
    if (pid === undefined) return;
    this.order({ watch: pid, role });
    child.once('exit', () => this.order({ forget: pid }));
  }

  /** Resolves once all of Terraform's output has been passed on. */
  async close(): Promise<void> {
    for (const channel of this.child.stdio) (channel as Duplex | null)?.end();
    if (this.child.pid && this.child.exitCode === null && !this.child.signalCode) await once(this.child, 'exit');
  }
}
