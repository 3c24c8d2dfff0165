import { existsSync, readdirSync, realpathSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import which from 'which';
import { readIfFile } from './configuration';
import { parseInvocation } from './invocation';

/** The Terraform or OpenTofu that tfk runs. */
export interface Program {
  readonly path: string;
  /** To be added to its environment. */
  readonly env: NodeJS.ProcessEnv;
  /** Another tfk has started this one in Terraform's place, and does the work. */
  readonly behindTfk: boolean;
}

/** Tells a tfk that was started in Terraform's place, through a shim, which programs have turned out to be tfk. */
const CALLERS = 'TFK_INTERNAL_CALLERS';

/** `self` is tfk's own file, which may be on PATH under the name `terraform`. */
export function findProgram(
  chosen: string | undefined,
  args: readonly string[],
  self: string,
  env = process.env,
): Program {
  const call = JSON.stringify([process.cwd(), args]);
  const [lastCall, ...tried] = (env[CALLERS] ?? '').split('\n');
  const shims = lastCall === call ? tried : [];

  // A shim stands for the program of its name.
  const lastShim = shims.at(-1);
  const isTofus = !chosen && (lastShim ? basename(lastShim).startsWith('tofu') : wasInitialisedByTofu(args, env));
  const names = chosen ? [chosen] : isTofus ? ['tofu'] : ['terraform', 'tofu'];
  const candidates = names.flatMap((name) => which.sync(name, { all: true, nothrow: true, path: env.PATH }) ?? []);
  const found = candidates.find((path) => !shims.includes(path) && realpathSync(path) !== realpathSync(self));
  if (found)
    return {
      path: behindSetupWrapper(found),
      env: { [CALLERS]: [call, ...shims, found].join('\n') },
      behindTfk: shims.length > 0,
    };
  if (isTofus && !lastShim)
    throw new Error(
      'OpenTofu has initialised this folder, and tofu is not on PATH. Install it, or change over with --binary terraform.',
    );
  throw new Error(
    chosen
      ? `cannot find the program "${chosen}". Correct --binary or TFK_BINARY.`
      : 'neither terraform nor tofu is on PATH. Install one, or name it with --binary or TFK_BINARY.',
  );
}

/** The other program would rewrite the lock file and the state. A checkout may have only the latter. */
function wasInitialisedByTofu(args: readonly string[], env: NodeJS.ProcessEnv): boolean {
  const { cwd } = parseInvocation(args, env);
  const workspaces = join(cwd, 'terraform.tfstate.d');
  const folders = [
    cwd,
    ...(existsSync(workspaces) ? readdirSync(workspaces) : []).map((name) => join(workspaces, name)),
  ];
  const state = folders.map((folder) => join(folder, 'terraform.tfstate')).find((path) => existsSync(path));
  const text = readIfFile(join(cwd, '.terraform.lock.hcl')) || readIfFile(state ?? cwd);
  const maintainer = /^\W*# This file is maintained automatically by "(\w+) init"/.exec(text)?.[1];
  return maintainer ? maintainer === 'tofu' : /provider(\[\\| +)"registry\.opentofu\.org\//.test(text);
}

/** The wrappers of setup-terraform and setup-opentofu pass on neither signals, nor input, nor exit code 2. */
function behindSetupWrapper(path: string): string {
  return which.sync(join(dirname(path), `${basename(path, extname(path))}-bin`), { nothrow: true }) ?? path;
}
