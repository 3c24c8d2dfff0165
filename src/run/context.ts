import type { RunContext } from '../bridge/run-context';
import { recordsOf } from '../bridge/saved-plan';
import { StalePlanClues } from '../bridge/stale-plan';
import { Surroundings } from '../bridge/surroundings';
import { Patience } from '../proxy/patience';
import { Facts } from '../terraform/facts';
import { commandOf } from '../terraform/invocation';
import type { SavedPlan } from '../terraform/plan-file';
import type { Settings } from './settings';

const PARALLELISM = 10;

interface Pass extends Pick<RunContext, 'report' | 'ledger' | 'config'> {
  readonly facts: Facts;
  readonly savedPlan?: SavedPlan;
  readonly givesStandIns?: boolean;
  readonly isLast: boolean;
  readonly interrupted: AbortSignal;
}

/** Each pass starts with nothing but the report and the ledger. */
export function contextFor(
  settings: Settings,
  { facts, savedPlan, givesStandIns = false, isLast, interrupted, ...pass }: Pass,
): RunContext {
  const { invocation } = facts;
  const command = commandOf(invocation, isLast);
  const patience = new Patience({
    seconds: settings['ready-wait'],
    slots: Number(invocation.flags.get('parallelism') ?? PARALLELISM),
    mayGiveWay: command.mayPassAgain && invocation.subcommand === 'apply',
    reporter: pass.report,
    interrupted,
  });
  return {
    ...pass,
    surroundings: new Surroundings(facts, pass.report),
    clues: new StalePlanClues(command.appliesSavedPlan),
    command,
    switches: { speedups: settings.speedups, openPlan: settings['open-plan'], foresight: settings.foresight },
    records: recordsOf(savedPlan ?? { changes: [], lacksTypes: false }),
    patience,
    interrupted,
    lossy: { givesStandIns, values: [] },
  };
}
