import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { textOf } from '../json/value';
import { parseObject } from '../json/text';
import type { Program } from './program';

/** The stdout of a command that only reads. Undefined if it fails or takes over two minutes. */
export async function capture(program: Program, cwd: string, args: readonly string[]): Promise<Buffer | undefined> {
  // The user's arguments are meant for the command that they typed.
  const inherited = Object.entries(process.env).filter(([name]) => !name.startsWith('TF_CLI_ARGS'));
  const env = { ...Object.fromEntries(inherited), ...program.env, CHECKPOINT_DISABLE: '1' };
  const running = promisify(execFile)(program.path, args, {
    cwd,
    env,
    encoding: 'buffer',
    maxBuffer: Infinity,
    timeout: 120_000,
  });
  return running.then(
    ({ stdout }) => stdout,
    () => undefined,
  );
}

/** Such as `darwin_amd64`, which an Intel build reports on an Apple processor too. */
export async function platformOf(program: Program, cwd: string): Promise<string> {
  const output = await capture(program, cwd, ['version', '-json']);
  return textOf(output && parseObject(output)?.platform);
}
