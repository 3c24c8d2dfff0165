import { statSync } from 'node:fs';
import { join } from 'node:path';
import { tellGitHub } from '../report/github';
import { clearOutputs, writeOutputs } from '../report/output-files';
import { withAddresses } from './addresses';
import { count, Report, say } from '../report/report';
import { appliesSavedPlan, savesPlan, type Invocation } from '../terraform/invocation';
import { readSavedPlan } from '../terraform/plan-file';
import type { Program } from '../terraform/program';
import { judgeFailure } from '../terraform/second-pass';
import { contextFor } from './context';
import { configOf, type Settings } from './settings';
import { FolderSurroundings } from './surroundings';
import { runPass } from './pass';
import { checkSavedPlan, explainRefusal } from './saved-plan';

const SECOND_PASS = 'this was the second pass already';
const succeeded = (code: number) => code === 0 || code === 2;

/** A command that makes providers talk to clusters. */
export async function runBridged(program: Program, invocation: Invocation, settings: Settings): Promise<number> {
  clearOutputs(settings);
  const config = configOf(settings, invocation.cwd);
  const report = new Report(settings.explain, say, config);
  for (const text of caveatsOf(invocation, settings)) say(text);
  // While Terraform holds unsaved state, tfk has to stay up whatever happens in it.
  process.on('uncaughtException', (error) => report.notice(`${error.name} inside tfk. Please report this.`));

  /** With `suspects`, a saved plan is made from a Secret's true bytes. */
  const pass = async (veto: string | undefined, suspects?: string[]): Promise<number> => {
    const started = Date.now();
    const interrupt = new AbortController();
    const run = contextFor(invocation, settings, {
      report,
      config,
      savedPlan: appliesSavedPlan(invocation) ? await readSavedPlan(program, invocation) : undefined,
      surroundings: new FolderSurroundings(program, invocation),
      givesStandIns: savesPlan(invocation) && !suspects,
      isLast: veto !== undefined,
      interrupted: interrupt.signal,
    });
    const { code, interrupted, logged } = await runPass(program, invocation, settings, run, interrupt);
    if (savesPlan(invocation) && succeeded(code) && run.lossy.values.length > 0) {
      const saved = await checkSavedPlan(program, invocation, run.lossy.values, suspects);
      if (saved.betterWithout && !veto && !interrupted) {
        say(
          "the stand-in for a Secret's bytes may have changed this plan, so tfk plans once more with the true bytes.",
        );
        return pass(SECOND_PASS, saved.copies);
      }
      if (saved.problems.length === 0) return code;
      explainRefusal(invocation, saved);
      return 1;
    }
    if (code !== 1 || !logged) return code;

    const stateUnsaved =
      (statSync(join(invocation.cwd, 'errored.tfstate'), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= started;
    const verdict = judgeFailure({ invocation, logged, clues: run.clues, interrupted, stateUnsaved, veto });
    if (verdict) say(verdict.message);
    return verdict?.again ? pass(SECOND_PASS) : code;
  };

  let code = await pass(settings.replan ? undefined : 'of --no-replan');
  report.close();
  const warnings = [...report.entries, ...report.notes].filter((each) => each.warning);
  if (settings.strict && (warnings.length > 0 || report.missedManifests) && succeeded(code)) {
    const cause =
      warnings.length > 0
        ? `of ${count(warnings.length, 'warning')} from tfk`
        : 'tfk could not route a provider block, and did not check its manifests';
    say(`--strict: this run fails because ${cause}. Terraform itself has finished.`);
    code = 1;
  }
  const results = { command: invocation.subcommand, exitCode: code, findings: report.entries, notes: report.notes };
  if (process.env.GITHUB_ACTIONS === 'true') tellGitHub(results, settings.strict);
  if (settings.report || settings.summary) writeOutputs(settings, await withAddresses(results, program, invocation));
  return code;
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
