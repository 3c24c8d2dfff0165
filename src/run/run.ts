import { existsSync } from 'node:fs';
import { say } from '../report/say';
import { Guard } from '../terraform/guard';
import {
  configuresProviders,
  consultsProviders,
  dataFolder,
  parseInvocation,
  type Invocation,
} from '../terraform/invocation';
import { findProgram, type Program } from '../terraform/program';
import { runsRemotely } from '../terraform/remote';
import { runTerraform, succeeded } from '../terraform/run';
import { SELF } from '../terraform/self';
import type { Settings } from './settings';

/** Runs one Terraform command, with the bridge if it needs one. */
export async function runCommand(args: readonly string[], settings: Settings): Promise<number> {
  const program = findProgram(settings.binary, args, SELF);
  const invocation = parseInvocation(args, process.env);
  const mayBridge = !program.behindTfk && existsSync(invocation.cwd);
  if (mayBridge && consultsProviders(invocation)) {
    const code = await (await import('./offline')).runOffline(program, invocation, settings);
    if (code !== undefined) return code;
  }
  let bridged = mayBridge && configuresProviders(invocation);
  const remote =
    bridged && !settings['local-execution'] && runsRemotely(dataFolder(invocation.cwd, process.env), process.env);
  const config = remote ? (await import('./settings')).configOf(settings, invocation.cwd) : undefined;
  if (config?.failOn?.length)
    throw new Error(
      'this folder runs on HCP Terraform, where tfk cannot keep a gate. Nothing was run. Give --fail-on none, or --local-execution if the workspace executes locally.',
    );
  if (remote) {
    say(
      'this folder runs on HCP Terraform, where tfk cannot help, so Terraform runs unchanged. If the workspace executes locally, use --local-execution.',
    );
    bridged = false;
  }
  const code = bridged
    ? await (await import('./bridged')).runBridged(program, invocation, settings)
    : await runUnchanged(program, invocation);
  if (code === 1 && invocation.subcommand === 'init' && (settings.report || settings.summary))
    (await import('./bridged')).noteFailedInit(invocation, settings);
  if (config?.strict && succeeded(code)) {
    say('--strict: this run fails because tfk did not check it. Terraform itself has finished.');
    return 1;
  }

  return code;
}

async function runUnchanged(program: Program, { args }: Invocation): Promise<number> {
  // Most of these commands are over before a guard would have started.
  let guard: Guard | undefined;
  let timer: NodeJS.Timeout | undefined;
  try {
    const { code } = await runTerraform(program, args, {
      onStart: (child) => (timer = setTimeout(() => (guard = new Guard(false)).watch(child, 'terraform'), 1000)),
      onInterrupt: () => guard?.order({ interrupted: true }),
    });
    return code;
  } finally {
    clearTimeout(timer);
    await guard?.close();
  }
}
