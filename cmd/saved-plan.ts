import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { describeLossyCopies } from '../src/bridge/typed-secret/copies';
import { WAY_OUT, type LossyValue } from '../src/bridge/typed-secret/lossy';
import { say } from '../src/report/report';
import { capture } from '../src/terraform/capture';
import type { Invocation } from '../src/terraform/invocation';
import type { Program } from '../src/terraform/program';
import { parseObject } from '../src/wire/json';

/** Deletes a saved plan that would write the stand-in for a Secret's bytes: it might be applied without tfk. */
export async function keepPlanIfSafe(
  program: Program,
  { cwd, flags }: Invocation,
  values: readonly LossyValue[],
): Promise<boolean> {
  const file = resolve(cwd, flags.get('out') ?? '');
  const shown = await capture(program, cwd, ['show', '-json', file]);
  const plan = shown && parseObject(shown);
  const problems = plan
    ? describeLossyCopies(plan, values)
    : [`terraform show failed, so the plan cannot be checked for corrupt copies of a Secret. ${WAY_OUT}`];
  if (problems.length === 0) return true;
  rmSync(file, { force: true });
  for (const problem of problems) say(problem);
  say(`the saved plan ${flags.get('out')} was deleted. Nothing was written.`);
  return false;
}
