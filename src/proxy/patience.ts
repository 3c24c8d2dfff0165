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

/** The waits of one run, each for a subject such as `the namespace shop`. Those for one subject share their deadline. */
export class Patience {
  private readonly firstMissed = new Map<string, number>();
  private readonly planned = new Set<string>();
  private waiters = 0;
  private hasGivenWay = false;

  constructor(readonly options: PatienceOptions) {}

  /** This run is going to write it. */
  expect(subject: string): void {
    this.planned.add(subject);
  }

  isExpected(subject: string): boolean {
    return this.planned.has(subject);
  }

  started(subject: string): void {
    this.planned.delete(subject);
    this.firstMissed.delete(subject);
  }

  /** Repeats an attempt for as long as it `lacks` something, within the run's bound. */
  async until<T>(attempt: () => Promise<T>, lacks: (result: T) => string | undefined): Promise<Waited<T>> {
    const { seconds, slots, mayGiveWay, reporter, interrupted } = this.options;
    // Even after the shared deadline: the subject may have been written just now.
    const atLeast = Date.now() + Math.min(MOMENT, seconds * 1000);
    for (let before: string | undefined; ;) {
      const result = await attempt();
      const lacking = lacks(result);
      if (before && before !== lacking) this.firstMissed.delete(before);
      if (!(before = lacking)) return { result };
      const late = Date.now() >= Math.max(atLeast, this.since(before) + seconds * 1000);
      const [expected, starving] = [this.planned.has(before), slots <= this.waiters + 1];
      // Once a second pass is certain, waiting for this run's own writes only keeps the slots from them.
      const gaveWay = mayGiveWay && (expected ? starving || late || this.hasGivenWay : starving && late);
      this.hasGivenWay ||= gaveWay;
      if (late || gaveWay || interrupted.aborted) return { result, lacking, gaveWay };
      if (Date.now() >= atLeast) reporter.notice(`waiting up to ${seconds} s for ${lacking}.`);
      this.waiters++;
      await sleep(PAUSE);
      this.waiters--;
    }
  }

  /** For what the server needs only a moment for, and may never do. */
  async briefly<T>(subject: string, attempt: () => Promise<T | undefined>): Promise<T | undefined> {
    for (; ; await sleep(PAUSE / 2)) {
      const result = await attempt();
      if (result !== undefined) this.firstMissed.delete(subject);
      if (result !== undefined || Date.now() >= this.since(subject) + MOMENT) return result;
    }
  }

  private since(subject: string): number {
    if (!this.firstMissed.has(subject)) this.firstMissed.set(subject, Date.now());
    return this.firstMissed.get(subject) ?? 0;
  }
}

export const namespaceSubject = (name: string): string => `the namespace ${name}`;
export const kindSubject = (group: string, kind: string): string => `the kind ${kind} of ${group}`;
