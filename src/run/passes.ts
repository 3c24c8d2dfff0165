import { statSync } from 'node:fs';
import { join } from 'node:path';
import type { RunContext } from '../bridge/run-context';
import { say } from '../report/say';
import { Facts } from '../terraform/facts';
import { savesPlan } from '../terraform/invocation';
import type { Program } from '../terraform/program';
import { succeeded } from '../terraform/run';
import { judgeFailure } from '../terraform/second-pass';
import { contextFor } from './context';
import { runPass, type PassResult } from './pass';
import { checkSavedPlan, explainRefusal, planToApply } from './saved-plan';
import type { Settings } from './settings';

const SECOND_PASS = 'this was the second pass already';

/** Runs Terraform, and a second time where only a new plan cures the first. With `holdsOutput`, Terraform prints nothing. */
export async function runPasses(
  program: Program,
  atStart: Facts,
  settings: Settings,
  shared: Pick<RunContext, 'report' | 'ledger' | 'config'>,
  holdsOutput: boolean,
): Promise<PassResult> {
  const { invocation } = atStart;
  const savedPlan = await planToApply(atStart, shared.config);

  /** With `suspects`, a saved plan is made from a Secret's true bytes. */
  async function pass(veto: string | undefined, suspects?: string[]): Promise<PassResult> {
    const started = Date.now();
    const interrupt = new AbortController();
    const facts = veto === SECOND_PASS ? new Facts(program, invocation) : atStart;
    const run = contextFor(settings, {
      ...shared,
      savedPlan,
      facts,
      givesStandIns: savesPlan(invocation) && !suspects,
      isLast: veto !== undefined,
      interrupted: interrupt.signal,
    });
    const result = await runPass(program, facts, { ...settings, holdsOutput }, run, interrupt);
    const { code, interrupted, logged } = result;
    if (savesPlan(invocation) && succeeded(code) && run.lossy.values.length > 0) {
      const saved = await checkSavedPlan(facts, run.lossy.values, suspects);
      if (saved.betterWithout && !veto && !interrupted) {
        say(
          "the stand-in for a Secret's bytes may have changed this plan, so tfk plans once more with the true bytes.",
        );
        return pass(SECOND_PASS, saved.copies);
      }
      if (saved.problems.length === 0) return result;
      explainRefusal(invocation, saved);
      return { ...result, code: 1 };
    }
    if (code !== 1 || !logged || invocation.subcommand !== 'apply') return result;

    const stateUnsaved =
      (statSync(join(invocation.cwd, 'errored.tfstate'), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= started;
    const verdict = judgeFailure({ invocation, logged, clues: run.clues, interrupted, stateUnsaved, veto });
    if (verdict) say(verdict.message);
    return verdict?.again ? pass(SECOND_PASS) : result;
  }
  return pass(settings.replan ? undefined : 'of --no-replan');
}
