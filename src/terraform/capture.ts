import { execFile } from 'node:child_process';
import { basename } from 'node:path';
import { promisify, stripVTControlCharacters } from 'node:util';
import type { Fact } from '../errors';
import { parseObject } from '../json/text';
import { field, textOf, type Maybe } from '../json/value';
import type { Program } from './program';

/** The stdout of a command that only reads, and takes at most two minutes. */
export async function capture(program: Program, cwd: string, args: readonly string[]): Promise<Fact<Buffer>> {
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
  // Nobody could answer a prompt.
  running.child.stdin?.end();
  try {
    return { value: (await running).stdout };
  } catch (error) {
    const { stderr } = error as { stderr?: Buffer };
    // Only an error's heading is sure to hold no value.
    const heading = /Error: (.*)/.exec(stripVTControlCharacters(String(stderr)))?.[1];
    return { cause: `${basename(program.path)} ${args[0]} fails${heading ? ` with "${heading.trim()}"` : ''}` };
  }
}

export async function captureJson(program: Program, cwd: string, args: readonly string[]): Promise<Maybe> {
  const output = await capture(program, cwd, args);
  return 'value' in output ? parseObject(output.value) : undefined;
}

/** Such as `darwin_amd64`, which an Intel build reports on an Apple processor too. */
export async function platformOf(program: Program, cwd: string): Promise<string> {
  return textOf(field(await captureJson(program, cwd, ['version', '-json']), 'platform'));
}
