import { spawn, type SpawnOptions } from 'node:child_process';
import { once } from 'node:events';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';

export const ROOT = join(__dirname, '..', '..');
/** `BUNDLE` puts another build under test. */
export const TFK = process.env.BUNDLE ?? join(ROOT, 'dist', 'tfk.js');

export type Options = SpawnOptions & { input?: string };

/** `text` is both streams, with the line breaks of Terraform's wrapping taken out. */
export function start(command: string, args: string[], { input, ...options }: Options = {}) {
  const child = spawn(command, args, options);
  const output = { stdout: '', stderr: '' };
  child.stdout?.setEncoding('utf8').on('data', (chunk) => (output.stdout += chunk));
  child.stderr?.setEncoding('utf8').on('data', (chunk) => (output.stderr += chunk));
  child.stdin?.on('error', () => {});
  if (input !== 'open') child.stdin?.end(input);
  const done = once(child, 'close').then(([code]) => {
    return { code, ...output, text: `${output.stdout}\n${output.stderr}`.replace(/\s+/g, ' ') };
  });
  return { child, output, done };
}

export const run = (command: string, args: string[], options?: Options) => start(command, args, options).done;

export async function mustRun(command: string, args: string[], options?: Options) {
  const result = await run(command, args, options);
  if (result.code !== 0)
    throw new Error(`${command} ${args.join(' ')} exited ${result.code}:\n${result.stdout}${result.stderr}`);
  return result.stdout;
}

export function readProc(pid: number | string, file: string) {
  try {
    return readFileSync(`/proc/${pid}/${file}`, 'utf8');
  } catch {
    return '';
  }
}

/** The processes below one that a test started. Linux only. */
export function descendants(root: number): { pid: number; command: string }[] {
  const parents = readdirSync('/proc')
    .filter((name) => /^\d+$/.test(name))
    .map((pid) => [Number(pid), Number(readProc(pid, 'stat').split(') ').at(-1)?.split(' ')[1])]);
  const below = (parent: number) =>
    parents.filter((each) => each[1] === parent).flatMap(([pid]) => [pid, ...below(pid)]);
  return below(root).map((pid) => ({ pid, command: readProc(pid, 'cmdline').replaceAll('\0', ' ') }));
}

export const isRunning = (pid: number) => /\) [^ZX]/.test(readProc(pid, 'stat'));
