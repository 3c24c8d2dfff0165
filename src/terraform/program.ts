import { realpathSync } from 'node:fs';
import { basename, dirname, extname, join } from 'node:path';
import which from 'which';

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

  const names = chosen ? [chosen] : ['terraform', 'tofu'];
  const candidates = names.flatMap((name) => which.sync(name, { all: true, nothrow: true, path: env.PATH }) ?? []);
  const found = candidates.find((path) => !shims.includes(path) && realpathSync(path) !== realpathSync(self));
  if (found)
    return {
      path: behindSetupWrapper(found),
      env: { [CALLERS]: [call, ...shims, found].join('\n') },
      behindTfk: shims.length > 0,
    };
  throw new Error(
    chosen
      ? `cannot find the program "${chosen}". Correct --binary or TFK_BINARY.`
      : 'neither terraform nor tofu is on PATH. Install one, or name it with --binary or TFK_BINARY.',
  );
}

/** The wrappers of setup-terraform and setup-opentofu pass on neither signals, nor input, nor exit code 2. */
function behindSetupWrapper(path: string): string {
  return which.sync(join(dirname(path), `${basename(path, extname(path))}-bin`), { nothrow: true }) ?? path;
}
