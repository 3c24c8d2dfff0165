import { descendants, readProc, start, type Options } from '../test/support/process';

const residentKiB = (pid: number) => Number(/VmRSS:\s*(\d+)/.exec(readProc(pid, 'status'))?.[1] ?? 0);

/** Runs a command to its end. Memory is the largest sum of RSS over it and all below it, sampled five times a second. */
export async function measure(command: string, args: string[], options: Options) {
  const started = performance.now();
  const { child, done } = start(command, args, options);
  let peak = 0;
  const sampler = setInterval(() => {
    const pids = [child.pid!, ...descendants(child.pid!).map(({ pid }) => pid)];
    peak = Math.max(
      peak,
      pids.map(residentKiB).reduce((a, b) => a + b),
    );
  }, 200);
  const { code, stdout, stderr } = await done;
  clearInterval(sampler);
  if (code !== 0) throw new Error(`${args.join(' ')} exited ${code}:\n${stdout.slice(-2000)}${stderr.slice(-2000)}`);
  return { seconds: (performance.now() - started) / 1000, megabytes: (peak * 1024) / 1e6 };
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
