import { mkdtempSync, realpathSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { suite } from 'uvu';

const TIMEOUT = Number(process.env.TEST_TIMEOUT ?? 900) * 1000;
const only = new RegExp(process.env.TEST_NAME ?? '');
const tests = suite();
const cleanups: (() => unknown)[] = [];
const folders: string[] = [];
/** While a loop of `quickOnly` is at a row that the quick set leaves out. */
let skipping = 0;

/** uvu's `test` with a timeout and cleanup. It has no `.only` or hooks, and needs no `.run()`. */
export function test(name: string, body: () => unknown) {
  if (!only.test(name)) return;
  if (skipping > 0) return void process.send?.('skipped');
  process.send?.('declared');
  tests(name, async () => {
    const [started, timeout] = [Date.now(), new AbortController()];
    const timedOut = sleep(TIMEOUT, 0, timeout).then(() => Promise.reject(new Error('timed out')));
    try {
      await Promise.race([Promise.resolve().then(body), timedOut]);
    } finally {
      timeout.abort();
      for (const cleanup of cleanups.splice(0).toReversed()) await cleanup();
    }
    if (process.env.VERBOSE) console.log(`${Math.round((Date.now() - started) / 1000)} s: ${name}`);
    process.send?.('passed');
  });
}

/** For a loop that declares tests. Without `--all`, those of the other rows are counted as skipped. */
export function* quickOnly<T>(rows: readonly T[], isQuick: (index: number) => boolean): Generator<T> {
  for (const [index, row] of rows.entries()) {
    const skips = Number(!process.env.ALL && !isQuick(index));
    skipping += skips;
    yield row;
    skipping -= skips;
  }
}

/** For a slow test of what seldom changes. */
export function longTest(name: string, body: () => unknown) {
  for (const each of quickOnly([body], () => false)) test(name, each);
}

/** For a test that is repeated on other programs or versions. The quick set has the last. */
export const onEach = <T>(variants: readonly T[]) => quickOnly(variants, (index) => index === variants.length - 1);

/** For a table whose rows take the same way through tfk. The quick set has one in so many. */
export const oneIn = <T>(count: number, rows: readonly T[]) => quickOnly(rows, (index) => index % count === 0);

/** Runs when the current test ends. */
export const defer = (cleanup: () => unknown) => void cleanups.push(cleanup);

export function scratchFolder() {
  folders.push(realpathSync(mkdtempSync(join(tmpdir(), 'test-'))));
  return folders.at(-1)!;
}

export async function until<T>(what: string, check: () => T | Promise<T>, seconds = 60) {
  for (const deadline = Date.now() + seconds * 1000; Date.now() < deadline; await sleep(50)) {
    const result = await check();
    if (result) return result;
  }
  throw new Error(`gave up waiting for ${what}`);
}

process.on('exit', () => folders.forEach((folder) => rmSync(folder, { recursive: true, force: true })));
setImmediate(() => process.send && tests.run());
