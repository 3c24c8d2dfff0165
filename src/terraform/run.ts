import { spawn, type ChildProcess, type StdioOptions } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { constants } from 'node:os';
import { basename } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { isatty } from 'node:tty';
import type { Program } from './program';

type Streams = Exclude<StdioOptions, string>;

export interface RunOptions {
  readonly env?: NodeJS.ProcessEnv;
  readonly stdio?: Streams;
  readonly onStart?: (child: ChildProcess) => void;
  readonly onInterrupt?: () => void;
}

export interface Exit {
  readonly code: number;
  readonly interrupted: boolean;
}

/** With -detailed-exitcode, 2 means that there are changes. */
export const succeeded = (code: number): boolean => code === 0 || code === 2;

const SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP'] as const;
const WINDOWS = process.platform === 'win32';

/**
 * Runs Terraform so that it gets an interrupt exactly once: at the second it aborts without saving its state.
 * Without a terminal it has a process group of its own, and gets the first signal from tfk. In a terminal it has to
 * share tfk's group, and tfk passes on only a signal that the group did not get.
 */
export async function runTerraform(program: Program, args: readonly string[], options: RunOptions = {}): Promise<Exit> {
  const sharesGroup = !WINDOWS && [0, 1, 2].some((fd) => isatty(fd));
  // Terraform dies at once from the HUP of a closing terminal, unless it was started with that signal ignored.
  const [command, words] = sharesGroup
    ? ['/bin/sh', ['-c', 'trap "" HUP; exec "$0" "$@"', program.path, ...args]]
    : [program.path, args];
  const child = spawn(command, words, {
    env: { ...process.env, ...program.env, ...options.env },
    stdio: withNamedDescriptors(options.stdio ?? ['inherit', 'inherit', 'inherit'], args),
    detached: !WINDOWS && !sharesGroup,
  });
  // A signal does not say whom else it went to. This bystander dies of one that was sent to the group.
  const bystander = sharesGroup
    ? spawn('/bin/sh', ['-c', 'read _'], { stdio: ['pipe', 'ignore', 'ignore'] })
    : undefined;

  let interrupted = false;
  const interrupt = async (signal: NodeJS.Signals) => {
    if (interrupted) return;
    interrupted = true;
    options.onInterrupt?.();
    if (bystander) await sleep(100);
    if (signal === 'SIGHUP') child.kill('SIGTERM');
    else if (!WINDOWS && !bystander?.signalCode) child.kill(signal);
  };
  const listener = (signal: NodeJS.Signals) => void interrupt(signal);
  for (const signal of SIGNALS) process.on(signal, listener);

  try {
    options.onStart?.(child);
    await once(child, 'exit');
  } catch (error) {
    throw new Error(`cannot run ${program.path} (${String(error)}). Check that it is a program for this machine.`, {
      cause: error,
    });
  } finally {
    bystander?.kill();
    // After an interrupt the listeners stay, so that a runner's second signal does not cut tfk's cleanup short.
    if (!interrupted) for (const signal of SIGNALS) process.off(signal, listener);
  }
  return { code: child.signalCode ? 128 + constants.signals[child.signalCode] : (child.exitCode ?? 1), interrupted };
}

/** Node keeps its low descriptors from a child, and zsh gives one for `-backend-config=<(…)`. */
function withNamedDescriptors(streams: Streams, args: readonly string[]): Streams {
  const paths = args.flatMap((arg) => /(?<=^|=)\/dev\/fd\/\d+$/.exec(arg)?.[0] ?? []).filter(existsSync);
  const named = paths.map((path) => Number(basename(path)));
  const length = Math.max(streams.length - 1, ...named) + 1;
  return Array.from({ length }, (_, fd) => streams[fd] ?? (named.includes(fd) ? fd : 'ignore'));
}
