import { rmSync, statSync } from 'node:fs';
import { familiesUnder } from '../bridge/family';
import { WAY_OUT, type LossyValue } from '../bridge/typed/secret/lossy';
import type { Config } from '../config/config';
import { say } from '../report/say';
import { readIfFile } from '../terraform/configuration';
import { Facts } from '../terraform/facts';
import { lockFile } from '../terraform/installed/installed';
import { appliesSavedPlan, type Invocation } from '../terraform/invocation';
import type { SavedPlan } from '../terraform/plan-file';
import { judgeSavedPlan, type PlanVerdict } from './secret-copies';

/** Without its first plans, an apply could drop what they showed, and still succeed. Terraform has the words for a missing file. */
export async function planToApply(facts: Facts, config: Config): Promise<SavedPlan | undefined> {
  if (!appliesSavedPlan(facts.invocation) || !statSync(facts.planFile, { throwIfNoEntry: false })?.isFile())
    return undefined;
  const plan = await facts.savedPlan();
  if ('value' in plan) return plan.value;
  const locked = readIfFile(lockFile(facts.invocation.cwd));
  if (!familiesUnder(config).some(({ type }) => locked.includes(`/${type}"`))) return undefined;
  throw new Error(
    `cannot read the saved plan ${facts.planFile}, because ${plan.cause}. Nothing was written. If it is encrypted, give this apply the key's variables, by -var, -var-file or TF_VAR_NAME. Otherwise plan again.`,
  );
}

/** Deletes a saved plan that would write the stand-in for a Secret's bytes: it might be applied without tfk. */
export async function checkSavedPlan(
  facts: Facts,
  values: readonly LossyValue[],
  suspects: readonly string[] | undefined,
): Promise<PlanVerdict> {
  const plan = await facts.shownPlan();
  const unchecked = `terraform show failed, so the plan cannot be checked for corrupt copies of a Secret. ${WAY_OUT}`;
  const verdict =
    'value' in plan
      ? judgeSavedPlan(plan.value, values, suspects)
      : { problems: [unchecked], copies: [], betterWithout: false };
  if (verdict.problems.length > 0) rmSync(facts.planFile, { force: true });
  return verdict;
}

export function explainRefusal({ flags }: Invocation, { problems }: PlanVerdict): void {
  for (const problem of problems) say(problem);
  say(`the saved plan ${flags.get('out')} was deleted. Nothing was written.`);
}
