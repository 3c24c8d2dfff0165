import { largestOf, MEMORY_BUDGET } from './budget';
import type { Answer } from './grpc';
import type { ProviderProcess } from './provider-process';

const IDLE_LIFETIME = 30_000;
const MOST_PROCESSES = 6;
/** A call this large can take a process to many times its size, so only the first gets such calls. */
const LARGE_CALL = 128 * 2 ** 10;
const CHECKS_APART = 250;
/** A pool must be held back for this many checks in a row before it grows. */
const PATIENCE = 5;

interface Member<Configured> {
  readonly process: ProviderProcess;
  /** The answer to its configure call. */
  readonly configured: Promise<Configured>;
  calls: number;
  idleTimer?: NodeJS.Timeout;
}

/**
 * The processes behind one configured provider. Terraform never says that it is done with one, so an idle process is
 * stopped, and another is started and configured if a call comes after all. The same replaces one that crashed.
 */
export class ProviderPool<Configured> {
  private members: Member<Configured>[] = [];
  private watcher?: NodeJS.Timeout;
  private throttledChecks = 0;
  private renewedAt = Date.now();

  constructor(
    private readonly start: () => ProviderProcess,
    private readonly configure: (process: ProviderProcess) => Promise<Configured>,
    /** Whether this many processes are all held back by their own rate limit. */
    private readonly atRateLimit: (processes: number) => boolean,
  ) {}

  configured(): Promise<Configured> {
    return this.use(this.pick(true), (member) => member.configured);
  }

  call(path: string, body: Buffer): Promise<Answer> {
    this.watcher ??= setInterval(() => void this.growIfThrottled(), CHECKS_APART).unref();
    return this.use(this.pick(body.length > LARGE_CALL), async (member) => {
      await member.configured;
      return member.process.call(path, body);
    });
  }

  async broadcast(path: string, body: Buffer): Promise<void> {
    await Promise.allSettled(this.members.map(({ process }) => process.call(path, body)));
  }

  /** Later calls go to processes that started after `time`. Returns whether that takes new ones. */
  renew(time: number): boolean {
    if (this.renewedAt > time) return false;
    this.renewedAt = Date.now();
    for (const member of this.members) this.stop(member);
    return true;
  }

  stopIdle(): void {
    for (const member of this.members) if (member.calls === 0) this.stop(member);
  }

  private async use<T>(member: Member<Configured>, work: (member: Member<Configured>) => Promise<T>): Promise<T> {
    member.calls++;
    clearTimeout(member.idleTimer);
    try {
      return await work(member);
    } finally {
      member.calls--;
      if (member.calls === 0 && !this.members.includes(member)) this.stop(member);
      else if (member.calls === 0) member.idleTimer = setTimeout(() => this.stop(member), IDLE_LIFETIME).unref();
    }
  }

  private pick(firstOnly: boolean): Member<Configured> {
    this.members = this.members.filter(({ process }) => process.alive);
    const candidates = firstOnly ? this.members : this.members.toSorted((a, b) => a.calls - b.calls);
    return candidates[0] ?? this.add();
  }

  /** More processes help only where calls wait for the throttle. Where they wait for the CPU, the rate is low. */
  private async growIfThrottled(): Promise<void> {
    const { members } = this;
    const waiting = members.reduce((sum, { calls }) => sum + calls, 0);
    const throttled = waiting > members.length && this.atRateLimit(members.length);
    this.throttledChecks = throttled ? this.throttledChecks + 1 : 0;
    if (this.throttledChecks < PATIENCE || members.length >= MOST_PROCESSES) return;
    this.throttledChecks = 0;
    try {
      const largest = await largestOf(members.flatMap(({ process }) => process.pid ?? []));
      const affordable = 1 + Math.floor(MEMORY_BUDGET / largest);
      const size = Math.min(2 * members.length + 1, waiting, affordable, MOST_PROCESSES);
      while (this.members.length < size) void this.use(this.add(), (member) => member.configured).catch(() => {});
    } catch {
      // Without knowing its memory, the pool stays as it is.
    }
  }

  private add(): Member<Configured> {
    const process = this.start();
    const member = { process, configured: this.configure(process), calls: 0 };
    this.members.push(member);
    return member;
  }

  private stop(member: Member<Configured>): void {
    this.members = this.members.filter((other) => other !== member);
    // A call may be waiting for its configuration. The last one to end stops it.
    if (member.calls === 0) void member.process.retire();
    if (this.members.length > 0) return;
    clearInterval(this.watcher);
    this.watcher = undefined;
  }
}
