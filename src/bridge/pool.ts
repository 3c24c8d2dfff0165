import { GrpcFailure, type Answer } from './grpc';
import type { ProviderProcess } from './provider-process';

const IDLE_LIFETIME = 30_000;

interface Member {
  readonly process: ProviderProcess;
  /** The answer to its configure call. */
  readonly configured: Promise<Answer>;
  calls: number;
  idleTimer?: NodeJS.Timeout;
}

/**
 * The processes behind one configured provider. Terraform never says that it is done with one, so an idle process is
 * stopped, and another is started and configured if a call comes after all. The same replaces one that crashed.
 */
export class ProviderPool {
  private members: Member[] = [];

  constructor(
    private readonly start: () => ProviderProcess,
    private readonly configure: (process: ProviderProcess) => Promise<Answer>,
  ) {}

  configured(): Promise<Answer> {
    return this.use((member) => member.configured);
  }

  call(path: string, body: Buffer): Promise<Answer> {
    return this.use(async (member) => {
      const configured = await member.configured;
      if (configured.status !== '0') throw new GrpcFailure(configured);
      return member.process.call(path, body);
    });
  }

  async broadcast(path: string, body: Buffer): Promise<void> {
    await Promise.allSettled(this.members.map(({ process }) => process.call(path, body)));
  }

  stopIdle(): void {
    for (const member of this.members) if (member.calls === 0) this.stop(member);
  }

  private async use<T>(work: (member: Member) => Promise<T>): Promise<T> {
    const member = this.pick();
    member.calls++;
    clearTimeout(member.idleTimer);
    try {
      return await work(member);
    } finally {
      if (--member.calls === 0) member.idleTimer = setTimeout(() => this.stop(member), IDLE_LIFETIME).unref();
    }
  }

  private pick(): Member {
    this.members = this.members.filter(({ process }) => process.alive);
    return this.members[0] ?? this.add();
  }

  private add(): Member {
    const process = this.start();
    const member = { process, configured: this.configure(process), calls: 0 };
    this.members.push(member);
    return member;
  }

  private stop(member: Member): void {
    this.members = this.members.filter((other) => other !== member);
    void member.process.stop();
  }
}
