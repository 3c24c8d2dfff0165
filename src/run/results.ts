import type { Ledger } from '../bridge/review/ledger';
import type { Config } from '../config/config';
import type { Results } from '../report/report';
import { planFileOf, savesPlan, type Invocation } from '../terraform/invocation';
import { readSavedPlan } from '../terraform/plan-file';
import type { Program } from '../terraform/program';
import { declaredInPlan, declaredInState, type Declared } from './declared';
import { instancesInState, type Instance } from './instances';
import { reviewOf, withAddresses } from './review';

interface Finished {
  readonly ledger: Ledger;
  readonly config: Config;
  /** Those of the state before the run. */
  readonly instances: () => Promise<Instance[]>;
}

/** The results of a run, with its changes, and with what the saved plan or the state says of each resource. */
export async function completed(
  results: Omit<Results, 'changes'>,
  { ledger, config, instances }: Finished,
  program: Program,
  invocation: Invocation,
): Promise<Results> {
  const applies = invocation.subcommand === 'apply' || invocation.subcommand === 'destroy';
  // After a plan has failed, its file may be an earlier one.
  const hasSavedPlan = planFileOf(invocation) !== undefined && !(savesPlan(invocation) && results.hasFailed);
  let declared: Declared[];
  if (hasSavedPlan) declared = declaredInPlan((await readSavedPlan(program, invocation)).changes);
  else {
    const created = applies ? await instancesInState(program, invocation, true) : [];
    const untainted = created.map((instance) => ({ ...instance, isTainted: false }));
    declared = [...(await instances()), ...untainted].map(declaredInState);
  }
  return {
    ...withAddresses(results, declared),
    changes: reviewOf(ledger, declared, { config, applies, hasSavedPlan }),
  };
}
