import { appendFileSync, openSync } from 'node:fs';
import { cannot } from '../errors';
import { printable } from './safe-text';

// TFK_LOG: a line for each of Terraform's calls and each request. Its callers give it names, and never a value.

let file: number | undefined;

/** The log is appended to, so that a plan and its apply can share one file. */
export function startTrace(path: string): void {
  try {
    file = openSync(path, 'a', 0o600);
  } catch (error) {
    throw cannot(`write the log ${path}`, error, 'Choose another --log or TFK_LOG.');
  }
}

/** `words` is not called unless there is a log. */
export function trace(words: () => string, started?: number): void {
  if (file === undefined) return;
  try {
    const time = started === undefined ? '' : `, ${Math.round(performance.now() - started)} ms`;
    appendFileSync(file, `${new Date().toISOString()} ${printable(words())}${time}\n`);
  } catch {
    // A full disk may not cost the run.
  }
}

const HARMLESS_QUERY = /^(dryRun|fieldManager|force|watch|limit)$/;

/** A selector, a command or a path behind a pod's proxy may hold anything. */
export function tracedPath(given: string): string {
  const [path = '', query] = given.split('?', 2);
  const pairs = [...new URLSearchParams(query)].map(([key, value]) =>
    HARMLESS_QUERY.test(key) ? `${key}=${value}` : key,
  );
  return path.replace(/\/proxy\/.*/, '/proxy/...') + (pairs.length > 0 ? `?${pairs.join('&')}` : '');
}
