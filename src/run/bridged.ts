import { statSync } from 'node:fs';
import { join } from 'node:path';
import { Ledger } from '../bridge/review/ledger';
import { Disclosure, everywhere, inLog } from '../report/disclosure';
import { tellGitHub } from '../report/github';
import { cannotRead, uncheckedNotes } from '../report/notes';
import { clearOutputs, writeOutputs } from '../report/output-files';
import { count, Report, say, warningsIn } from '../report/report';
import { Facts } from '../terraform/facts';
import { appliesSavedPlan, savesPlan, type Invocation } from '../terraform/invocation';
import type { Program } from '../terraform/program';
import { judgeFailure } from '../terraform/second-pass';
import { sensitivityIn } from '../terraform/sensitivity';
import { contextFor } from './context';
import { declaredIn } from './declared';
import { runPass } from './pass';
import { reviewOf, withAddresses } from './review';
import { checkSavedPlan, explainRefusal, planToApply } from './saved-plan';
import { configOf, type Settings } from './settings';

const SECOND_PASS = 'this was the second pass already';
const succeeded = (code: number) => code === 0 || code === 2;

/** A command that makes providers talk to clusters. */
export async function runBridged(program: Program, invocation: Invocation, settings: Settings): Promise<number> {
  clearOutputs(settings);
  const config = configOf(settings, invocation.cwd);
  const report = new Report(settings.explain, say, config);
  const onGitHub = process.env.GITHUB_ACTIONS === 'true';
  const hasReaders = onGitHub || Boolean(settings.report || settings.summary);
  const ledger = new Ledger(hasReaders && invocation.subcommand !== 'test');
  const atStart = new Facts(program, invocation);
  const savedPlan = await planToApply(atStart, config);
  // What an apply deletes has its address and its marks only in the state before.
  if (hasReaders) void atStart.state();
  let failed: readonly string[] = [];
  for (const text of caveatsOf(invocation, settings)) say(text);
  // While Terraform holds unsaved state, tfk has to stay up whatever happens in it.
  process.on('uncaughtException', (error) => report.notice(`${error.name} inside tfk. Please report this.`));

  /** With `suspects`, a saved plan is made from a Secret's true bytes. */
  const pass = async (veto: string | undefined, suspects?: string[]): Promise<number> => {
    const started = Date.now();
    const interrupt = new AbortController();
    const facts = veto === SECOND_PASS ? new Facts(program, invocation) : atStart;
    const run = contextFor(settings, {
      report,
      ledger,
      config,
      savedPlan,
      facts,
      givesStandIns: savesPlan(invocation) && !suspects,
      isLast: veto !== undefined,
      interrupted: interrupt.signal,
    });
    const { code, interrupted, logged } = await runPass(program, facts, settings, run, interrupt);
    failed = logged?.failed ?? [];
    if (savesPlan(invocation) && succeeded(code) && run.lossy.values.length > 0) {
      const saved = await checkSavedPlan(facts, run.lossy.values, suspects);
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
    if (code !== 1 || !logged || invocation.subcommand !== 'apply') return code;

    const stateUnsaved =
      (statSync(join(invocation.cwd, 'errored.tfstate'), { throwIfNoEntry: false })?.mtimeMs ?? 0) >= started;
    const verdict = judgeFailure({ invocation, logged, clues: run.clues, interrupted, stateUnsaved, veto });
    if (verdict) say(verdict.message);
    return verdict?.again ? pass(SECOND_PASS) : code;
  };

  let code = await pass(settings.replan ? undefined : 'of --no-replan');
  const hasFailed = !succeeded(code);
  const ofWholePlan = hasFailed ? [] : await Promise.all(ledger.atEnd.map((judge) => judge()));
  const applies = invocation.subcommand !== 'plan';
  // After a plan has failed, its file may be an earlier one.
  const hasSavedPlan = atStart.hasPlan && !(savesPlan(invocation) && hasFailed);
  const known = ledger.isRead ? await declaredIn(atStart, hasSavedPlan, applies) : { value: [] };
  const declared = 'value' in known ? known.value : [];
  const sensitivity = () =>
    sensitivityIn(atStart, hasSavedPlan ? 'savedPlan' : applies ? 'stateAfterApply' : undefined);
  const disclose = hasReaders ? everywhere(await sensitivity()) : () => Disclosure.NOTHING;
  // A test's runs plan and apply in states of their own, and it destroys all that they made.
  const all = invocation.subcommand === 'test' ? [] : reviewOf(ledger, declared, { disclose, applies, hasSavedPlan });
  const [changes, hooks] = [all.filter(({ isHook }) => !isHook), all.filter(({ isHook }) => isHook)];
  const unread = 'cause' in known ? [cannotRead(hasSavedPlan ? 'saved plan' : 'state', known.cause)] : [];
  const last = [...ofWholePlan.flat(), ...unread, ...uncheckedNotes(changes, report.remarks(disclose).notes)];
  await report.close(last, async () => inLog(await sensitivity(), config));
  const remarks = withAddresses(report.remarks(disclose), declared);
  const warnings = warningsIn(remarks);
  if (config.strict && (warnings.length > 0 || report.missedManifests) && succeeded(code)) {
    const cause =
      warnings.length > 0
        ? `of ${count(warnings.length, 'warning')} from tfk`
        : 'tfk could not route a provider block, and did not check its manifests';
    say(
      `${settings.strict ? '--strict' : 'strict in .tfk.yaml'}: this run fails because ${cause}. Terraform itself has finished.`,
    );
    code = 1;
  }
  if (!hasReaders) return code;
  const { clusters } = report;
  const results = {
    command: invocation.subcommand,
    exitCode: code,
    ...remarks,
    hasFailed,
    failed,
    changes,
    hooks,
    clusters,
  };
  if (onGitHub) tellGitHub(results, config.strict === true);
  writeOutputs(settings, results);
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
