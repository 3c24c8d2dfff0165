import pLimit from 'p-limit';
import pidusage from 'pidusage';

/** For all processes of a provider but its first. */
export const MEMORY_BUDGET = 400 * 2 ** 20;
/** Of a helm provider that has rendered a small chart. */
const USUAL_SIZE = 130 * 2 ** 20;

export async function largestOf(pids: number[]): Promise<number> {
  try {
    return Math.max(...Object.values(await pidusage(pids)).map(({ memory }) => memory));
  } finally {
    pidusage.clear();
  }
}

/** Lets as many processes work at a time as the budget has room for, by the largest so far. */
export class Budget {
  private largest = USUAL_SIZE;
  readonly inTurn = pLimit(Math.floor(MEMORY_BUDGET / USUAL_SIZE));

  /** Call it when a process has done its work. */
  async measure(pid: number | undefined): Promise<void> {
    this.largest = Math.max(this.largest, pid === undefined ? 0 : await largestOf([pid]).catch(() => 0));
    this.inTurn.concurrency = Math.max(1, Math.floor(MEMORY_BUDGET / this.largest));
  }
}
