import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { delimiter, join, resolve } from 'node:path';
import { quote } from 'shlex';
import which from 'which';

// Terraform hands its environment to provisioners. A Terraform that one of them starts would find this run's providers
// in it, and with them this run's clusters and credentials.

const OUTER_RUN = 'TFK_INTERNAL_OUTER_RUN';

interface OuterRun {
  readonly shims: string;
  /** The values that the run has replaced. Null for one that was not set. */
  readonly variables: Record<string, string | null>;
}

/** Keeps the variables that are meant for one Terraform from any other that it starts. */
export class NestedRuns {
  /** For Terraform. */
  readonly env: NodeJS.ProcessEnv;
  private readonly outer: OuterRun;
  private expecting = false;

  constructor(folder: string, variables: NodeJS.ProcessEnv) {
    const replaced = [...Object.keys(variables), OUTER_RUN].map((name) => [name, process.env[name] ?? null] as const);
    this.outer = { shims: join(folder, 'bin'), variables: Object.fromEntries(replaced) };
    const PATH = this.outer.shims + delimiter + process.env.PATH;
    this.env = { ...variables, PATH, [OUTER_RUN]: JSON.stringify(this.outer) };
  }

  /** Call it once Terraform has connected. Until then, `terraform` may be a script on its way to the real one. */
  expect(): void {
    const { shims, variables } = this.outer;
    if (this.expecting) return;
    this.expecting = true;
    mkdirSync(shims);
    const restore = Object.entries(variables).map(([name, value]) =>
      value === null ? `unset ${name}` : `export ${name}=${quote(value)}`,
    );
    const prefix = quote(shims + delimiter);
    const path = `\${PATH%%${prefix}*}\${PATH#*${prefix}}`;
    for (const name of ['terraform', 'tofu']) {
      const program = which.sync(name, { nothrow: true });
      const script =
        program && ['#!/bin/sh', ...restore, `PATH=${path}`, `exec ${quote(resolve(program))} "$@"\n`].join('\n');
      if (script) writeFileSync(join(shims, name), script, { mode: 0o700 });
    }
  }
}

/** What the shims do, for a tfk that a provisioner has started. */
export function leaveOuterRun(env = process.env): void {
  const outer = env[OUTER_RUN] && (JSON.parse(env[OUTER_RUN]) as OuterRun);
  if (!outer || !existsSync(outer.shims)) return;
  env.PATH = env.PATH?.replace(outer.shims + delimiter, '');
  for (const [name, value] of Object.entries(outer.variables)) {
    if (value === null) delete env[name];
    else env[name] = value;
  }
}
