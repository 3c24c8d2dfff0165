import { folderName } from '../config/folder';
import { tellGitHub } from '../report/github';
import { beginOutputs, writeOutputs } from '../report/output-files';
import type { Results, Run } from '../report/report';
import { say } from '../report/say';
import { workspaceOf } from '../terraform/configuration';
import { appliesSavedPlan, type Invocation } from '../terraform/invocation';
import { withPipesCopied } from '../terraform/piped-files';
import type { Program } from '../terraform/program';
import { runChecked } from './checked';
import { exitCodeOf, planFirst } from './gate';
import { configOf, type Settings } from './settings';

const runOf = ({ cwd, subcommand }: Invocation): Run => ({
  command: subcommand,
  folder: folderName(cwd),
  workspace: workspaceOf(cwd, process.env),
});

/** No plan follows, and a summary of many folders must not pass this one over. */
export const noteFailedInit = (invocation: Invocation, settings: Settings): void =>
  beginOutputs(settings, runOf(invocation));

/** A command that makes providers talk to clusters. */
export const runBridged = (program: Program, given: Invocation, settings: Settings): Promise<number> =>
  withPipesCopied(given, (invocation) => runAndTell(program, invocation, settings));

async function runAndTell(program: Program, invocation: Invocation, settings: Settings): Promise<number> {
  const run = runOf(invocation);
  beginOutputs(settings, run);
  const config = configOf(settings, invocation.cwd);
  const onGitHub = process.env.GITHUB_ACTIONS === 'true';
  const wanted = { config, hasReaders: onGitHub || Boolean(settings.report || settings.summary) };
  for (const text of caveatsOf(invocation, settings)) say(text);

  const stopped = await planFirst(program, invocation, settings, wanted);
  const checked = stopped ?? (await runChecked(program, invocation, settings, wanted));
  const exitCode = exitCodeOf(checked, invocation, config, settings);
  if (stopped) say('nothing was changed. Under a gate, tfk plans first, and that plan has not passed.');
  const results: Results = { ...run, exitCode, ...checked.found };
  if (onGitHub) tellGitHub(results, config);
  writeOutputs(settings, results);
  return exitCode;
}

/** Where a flag does less than the user may think. */
function caveatsOf(invocation: Invocation, { strict, 'take-from': takeFrom }: Settings): string[] {
  const saved = appliesSavedPlan(invocation);
  const unrefreshed = /^(0|f|false)$/i.test(invocation.flags.get('refresh') ?? '');
  return [
    saved && strict && '--strict judges only what this saved plan writes. To judge the rest, give it to the plan.',
    saved && takeFrom && '--take-from adds nothing to a saved plan, which takes the fields that it showed.',
    !saved && unrefreshed && takeFrom && '--take-from finds no field without a refresh. Leave out -refresh=false.',
  ].filter((text) => typeof text === 'string');
}
