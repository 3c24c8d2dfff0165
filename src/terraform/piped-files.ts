import { mkdtempSync, readFileSync, rmSync, statSync, writeFileSync } from 'node:fs';
import { basename, join, resolve } from 'node:path';
import { quote, split } from 'shlex';
import { cannot } from '../errors';
import { Guard } from './guard';
import { parseInvocation, type Invocation } from './invocation';
import { makeRunFolder } from './run-folder';

const FLAG = '-var-file=';

function pipesIn({ cwd, variables }: Invocation): string[] {
  const paths = variables.flatMap((each) => (each.startsWith(FLAG) ? each.slice(FLAG.length) : []));
  return [...new Set(paths)].filter((path) => {
    const found = statSync(resolve(cwd, path), { throwIfNoEntry: false });
    return found && (path.startsWith('/dev/fd/') || (!found.isFile() && !found.isDirectory()));
  });
}

/** Its name tells Terraform whether it is JSON. */
function copyOf(path: string, cwd: string, folder: string): string {
  const copy = join(mkdtempSync(join(folder, 'variables')), basename(path));
  try {
    writeFileSync(copy, readFileSync(resolve(cwd, path)), { mode: 0o600 });
  } catch (error) {
    throw cannot(`read the -var-file ${path}`, error, 'Give a file or a pipe that can be read.');
  }
  return copy;
}

/**
 * A pipe can be read once, and tfk may start Terraform several times. A second start would get no variables, and plan with
 * their defaults. So each gets a private copy.
 */
export async function withPipesCopied<T>(
  invocation: Invocation,
  run: (invocation: Invocation) => Promise<T>,
): Promise<T> {
  const pipes = pipesIn(invocation);
  if (pipes.length === 0) return run(invocation);
  const [folder, guard, { env }] = [makeRunFolder(), new Guard(false), process];
  guard.order({ remove: folder });
  try {
    let { args } = invocation;
    for (const path of pipes) {
      const copy = copyOf(path, invocation.cwd, folder);
      const withCopy = (arg: string) => (arg === path ? copy : arg.endsWith(FLAG + path) ? FLAG + copy : arg);
      args = args.map(withCopy);
      for (const name of ['TF_CLI_ARGS', `TF_CLI_ARGS_${invocation.subcommand}`])
        if (env[name]) env[name] = split(env[name]).map(withCopy).map(quote).join(' ');
    }
    return await run(parseInvocation(args, env));
  } finally {
    rmSync(folder, { recursive: true, force: true });
    await guard.close();
  }
}
