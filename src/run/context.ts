import { FirstPlans } from '../bridge/manifest/first-plans';
import { MissingKinds } from '../bridge/manifest/missing-kind';
import type { RunContext } from '../bridge/run-context';
import { StalePlanClues } from '../bridge/stale-plan';
import { Patience } from '../proxy/patience';
import { appliesSavedPlan, plansUpdates, refreshesOnly, savesPlan, type Invocation } from '../terraform/invocation';
import { savedChanges } from '../terraform/plan-file';
import type { Settings } from './settings';

const PARALLELISM = 10;

interface Pass extends Pick<RunContext, 'report' | 'config' | 'givesStandIns' | 'surroundings'> {
  readonly isLast: boolean;
  readonly interrupted: AbortSignal;
}

/** Each pass starts with nothing but the report. */
export function contextFor(
  invocation: Invocation,
  settings: Settings,
  { isLast, interrupted, ...pass }: Pass,
): RunContext {
  const saved = appliesSavedPlan(invocation);
  const mayRepeat = !isLast && !saved && !savesPlan(invocation) && !invocation.flags.has('replace');
  const patience = new Patience({
    seconds: settings['ready-wait'],
    slots: Number(invocation.flags.get('parallelism') ?? PARALLELISM),
    mayGiveWay: mayRepeat && invocation.subcommand === 'apply',
    reporter: pass.report,
    interrupted,
  });
  return {
    ...pass,
    clues: new StalePlanClues(saved),
    speedups: settings.speedups,
    openPlan: settings['open-plan'],
    foresight: settings.foresight,
    replacesByFlag: invocation.flags.has('replace'),
    mayRepeat,
    patience,
    missingKinds: new MissingKinds(),
    firstPlans: new FirstPlans(saved ? savedChanges(invocation) : []),
    mayTake: plansUpdates(invocation),
    refreshOnly: refreshesOnly(invocation),
    savesPlan: savesPlan(invocation),
    appliesSavedPlan: saved,
    planned: new Set(),
    lossyValues: [],
  };
}
