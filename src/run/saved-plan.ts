import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { judgeSavedPlan, type PlanVerdict } from './secret-copies';
import { WAY_OUT, type LossyValue } from '../bridge/typed/secret/lossy';
import { say } from '../report/report';
import { capture } from '../terraform/capture';
import type { Invocation } from '../terraform/invocation';
import type { Program } from '../terraform/program';
import { parseObject } from '../json/text';

const fileOf = ({ cwd, flags }: Invocation) => resolve(cwd, flags.get('out') ?? '');

/** Deletes a saved plan that would write the stand-in for a Secret's bytes: it might be applied without tfk. */
export async function checkSavedPlan(
  program: Program,
  invocation: Invocation,
  values: readonly LossyValue[],
  suspects: readonly string[] | undefined,
): Promise<PlanVerdict> {
  const shown = await capture(program, invocation.cwd, ['show', '-json', fileOf(invocation)]);
  const plan = shown && parseObject(shown);
  const unchecked = `terraform show failed, so the plan cannot be checked for corrupt copies of a Secret. ${WAY_OUT}`;
  const verdict = plan
    ? judgeSavedPlan(plan, values, suspects)
    : { problems: [unchecked], copies: [], betterWithout: false };
  if (verdict.problems.length > 0) rmSync(fileOf(invocation), { force: true });
  return verdict;
}

export function explainRefusal({ flags }: Invocation, { problems }: PlanVerdict): void {
  for (const problem of problems) say(problem);
  say(`the saved plan ${flags.get('out')} was deleted. Nothing was written.`);
}
