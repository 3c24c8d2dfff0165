import { setTimeout as sleep } from 'node:timers/promises';
import type { Reporter } from '../report/report';

const PAUSE = 400;
/** An API server publishes a definition's schema within this time. */
const MOMENT = 4000;

export interface PatienceOptions {
  readonly seconds: number;
  /** Terraform's `-parallelism`. */
  readonly slots: number;
  /** A second pass can make up for a write that gives way. */
  readonly mayGiveWay: boolean;
  readonly reporter: Reporter;
  /** Ends every wait at once. */
  readonly interrupted: AbortSignal;
}

export interface Waited<T> {
  readonly result: T;
  /** What is still missing. */
  readonly lacking?: string;
  /** The waiters had all of Terraform's slots, so that it could not start what they wait for. */
  readonly gaveWay?: boolean;
}

/** The cluster in which something is awaited. */
export interface Expectations {
  readonly server: string;
  /** This run has planned to write it, and has not begun to. */
  expects(awaited: string): boolean;
}

/** The waits of one run, each for something such as `the namespace shop`. Those for the same thing share their deadline. */
export class Patience {
  private readonly firstMissed = new Map<string, number>();
  private waiters = 0;
  private hasGivenWay = false;

  constructor(readonly options: PatienceOptions) {}

  /** Once the write of something awaited has begun, the waiters get the whole time anew. */
  restart({ server }: Expectations, awaited: string): void {
    this.firstMissed.delete(`${server} ${awaited}`);
  }

  /** Repeats an attempt for as long as it `lacks` something, within the run's bound. */
  async until<T>(
    cluster: Expectations,
    attempt: () => Promise<T>,
    lacks: (result: T) => string | undefined,
  ): Promise<Waited<T>> {
    const { seconds, slots, mayGiveWay, reporter, interrupted } = this.options;
    // Even after the shared deadline: it may have been written just now.
    const atLeast = Date.now() + Math.min(MOMENT, seconds * 1000);
    for (let lackedBefore: string | undefined; ;) {
      const result = await (lackedBefore ? this.asWaiter(sleep(PAUSE).then(attempt)) : attempt());
      const lacking = lacks(result);
      if (lackedBefore && lackedBefore !== lacking) this.restart(cluster, lackedBefore);
      if (!lacking) return { result };
      lackedBefore = lacking;
      const late = Date.now() >= Math.max(atLeast, this.since(cluster, lacking) + seconds * 1000);
      const starving = slots <= this.waiters + 1;
      // Once a second pass is certain, waiting for this run's own writes only keeps the slots from them.
      const blocksOwnWrite = cluster.expects(lacking) && (starving || late || this.hasGivenWay);
      const gaveWay = mayGiveWay && (blocksOwnWrite || (starving && late));
      this.hasGivenWay ||= gaveWay;
      if (late || gaveWay || interrupted.aborted) return { result, lacking, gaveWay };
      if (Date.now() >= atLeast) reporter.notice(`waiting up to ${seconds} s for ${lacking}.`);
    }
  }

  /** For what the server needs only a moment for, and may never do. */
  async briefly<T>(
    cluster: Expectations,
    awaited: string,
    attempt: () => Promise<T | undefined>,
  ): Promise<T | undefined> {
    for (; ; await sleep(PAUSE / 2)) {
      const result = await attempt();
      if (result !== undefined) this.restart(cluster, awaited);
      if (result !== undefined || Date.now() >= this.since(cluster, awaited) + MOMENT) return result;
    }
  }

  /** It holds its slot during the next attempt too. */
  private asWaiter<T>(waiting: Promise<T>): Promise<T> {
    this.waiters++;
    return waiting.finally(() => this.waiters--);
  }

  private since({ server }: Expectations, awaited: string): number {
    const key = `${server} ${awaited}`;
    const time = this.firstMissed.get(key) ?? Date.now();
    this.firstMissed.set(key, time);
    return time;
  }
}

export const theNamespace = (name: string): string => `the namespace ${name}`;
export const theKind = (group: string, kind: string): string => `the kind ${kind} of ${group}`;
