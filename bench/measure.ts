import { descendants, readProc, start, type Options } from '../test/support/process';

const residentKiB = (pid: number) => Number(/VmRSS:\s*(\d+)/.exec(readProc(pid, 'status'))?.[1] ?? 0);

function cpuOf(pid: number) {
  const [, name = '', rest = ''] = /\((.*)\) (.*)/.exec(readProc(pid, 'stat')) ?? [];
  const [user, system] = rest.split(' ').slice(11).map(Number);
  const role = name === 'terraform' ? name : name.startsWith('terraform-') ? 'provider' : 'tfk';
  return name ? { role, seconds: (user + system) / 100 } : undefined;
}

/**
 * Runs a command to its end, and samples it and all below it ten times a second. Memory is the largest sum of their
 * RSS. CPU time is each process's at its last sample.
 */
export async function measure(command: string, args: string[], options: Options) {
  const started = performance.now();
  const { child, done } = start(command, args, options);
  let peak = 0;
  const used = new Map<number, ReturnType<typeof cpuOf>>();
  const sampler = setInterval(() => {
    const pids = [child.pid!, ...descendants(child.pid!).map(({ pid }) => pid)];
    peak = Math.max(
      peak,
      pids.map(residentKiB).reduce((a, b) => a + b),
    );
    for (const pid of pids) used.set(pid, cpuOf(pid) ?? used.get(pid));
  }, 100);
  const { code, stdout, stderr } = await done;
  clearInterval(sampler);
  if (code !== 0) throw new Error(`${args.join(' ')} exited ${code}:\n${stdout.slice(-2000)}${stderr.slice(-2000)}`);
  const cpu = { terraform: 0, provider: 0, tfk: 0 };
  for (const each of used.values()) if (each) cpu[each.role] += each.seconds;
  return { seconds: (performance.now() - started) / 1000, megabytes: (peak * 1024) / 1e6, ...cpu };
}

export const median = (values: number[]) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
