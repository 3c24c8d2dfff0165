import { STOPPED } from '../bridge/gate';
import { Ledger } from '../bridge/review/ledger';
import type { Config } from '../config/config';
import { Disclosure, everywhere, inLog } from '../report/disclosure';
import { cannotRead, uncheckedNotes } from '../report/notes';
import { Report, type Found } from '../report/report';
import { say } from '../report/say';
import { Facts } from '../terraform/facts';
import { commandOf, savesPlan, type Invocation } from '../terraform/invocation';
import type { Program } from '../terraform/program';
import { succeeded } from '../terraform/run';
import { sensitivityIn } from '../terraform/sensitivity';
import { declaredIn, otherChangesIn } from './declared';
import type { PassResult } from './pass';
import { runPasses } from './passes';
import { reviewOf, withAddresses } from './review';
import type { Settings } from './settings';

export interface Checked extends PassResult {
  readonly found: Found;
  /** Manifests went through a provider block that is not routed, so having no warning proves nothing. */
  readonly missedManifests: boolean;
}

interface Wanted {
  readonly config: Config;
  /** A report or a summary is made. */
  readonly hasReaders: boolean;
  /** Takes tfk's lines in place of the terminal. Terraform's are then held back too. */
  readonly hold?: (text: string) => void;
}

/** Runs one command with the bridge, and gathers what tfk has found. */
export async function runChecked(
  program: Program,
  invocation: Invocation,
  settings: Settings,
  { config, hasReaders, hold }: Wanted,
): Promise<Checked> {
  const report = new Report(settings.explain, hold ?? say, config);
  const isTest = invocation.subcommand === 'test';
  const ledger = new Ledger(hasReaders && !isTest);
  const atStart = new Facts(program, invocation);
  // What an apply deletes has its address and its marks only in the state before.
  if (hasReaders) void atStart.state();
  // While Terraform holds unsaved state, tfk has to stay up whatever happens in it.
  process.on('uncaughtException', (error) => report.notice(`${error.name} inside tfk. Please report this.`));

  const result = await runPasses(program, atStart, settings, { report, ledger, config }, hold !== undefined);
  const hasFailed = !succeeded(result.code);
  const ofWholePlan = hasFailed ? [] : await Promise.all(ledger.atEnd.map((judge) => judge()));
  const { applies, refreshesOnly } = commandOf(invocation, true);
  // After a plan has failed, its file may be an earlier one.
  const hasSavedPlan = atStart.hasPlan && !(savesPlan(invocation) && hasFailed);
  const known = ledger.isRead ? await declaredIn(atStart, hasSavedPlan, applies) : { value: [] };
  const declared = 'value' in known ? known.value : [];
  // Only the states tell how far a failed apply has come.
  const others =
    ledger.isRead && !refreshesOnly ? await otherChangesIn(atStart, hasSavedPlan && !hasFailed, applies) : [];
  const sensitivity = () =>
    sensitivityIn(atStart, hasSavedPlan ? 'savedPlan' : applies ? 'stateAfterApply' : undefined);
  const disclose = hasReaders ? everywhere(await sensitivity()) : () => Disclosure.NOTHING;
  // A test's runs plan and apply in states of their own, and it destroys all that they made.
  const all = isTest ? [] : reviewOf(ledger, declared, { disclose, applies, hasSavedPlan });
  const [changes, hooks] = [all.filter(({ isHook }) => !isHook), all.filter(({ isHook }) => isHook)];
  const unread = 'cause' in known ? [cannotRead(hasSavedPlan ? 'saved plan' : 'state', known.cause)] : [];
  const unchecked = uncheckedNotes(changes, report.remarks(disclose).notes, config.accept);
  await report.close([...ofWholePlan.flat(), ...unread, ...unchecked], async () => inLog(await sensitivity(), config));

  const { clusters, missedManifests } = report;
  const remarks = withAddresses(report.remarks(disclose), declared);
  const failed = result.logged?.failed ?? [];
  const errors = result.logged?.errors ?? [];
  const wasStopped = errors.length > 0 && errors.every(({ summary }) => summary === STOPPED);
  const found = { ...remarks, hasFailed, wasStopped, failed, changes, hooks, others, clusters, refreshesOnly };
  return { ...result, found, missedManifests };
}
