import { equal } from '../../../json/value';
import { lean } from '../../../object/lean';
import { holdsUnknown } from '../../../plugin/cty';
import type { Request, Response } from '../../../plugin/protocol';
import type { Needs } from '../../block';
import { keepPlan, type Recording } from '../../plan-course';
import { namesAnObject } from '../identity';
import { hasMarks } from '../marks';
import { expect } from '../missing-kind';
import { wantsLean } from '../object-setting';
import { privateData, privateIn } from '../private';
import type { ManifestResource } from '../resource';
import type { Plan, PlanCall } from './call';
import { withUnknownVersion } from './mend';
import { basisOf } from './second-plan';

export type Answers = Recording & Needs<'config' | 'records' | 'report'>;

/** A fresh plan in the types of the `object` setting, and with the marks that the state does not show. */
export function finished(
  plan: Plan,
  { prior, proposed, pinsObject }: PlanCall,
  inState: ManifestResource | undefined,
  block: Answers,
): Plan {
  if (plan.action !== 'write' && plan.action !== 'replace') return plan;
  let { object, answer } = plan;
  const marksShow = inState && hasMarks(inState.marks) && !hasMarks(proposed.marks);
  if (prior && pinsObject) object = prior.object;
  else if (prior && hasMarks(prior.marks) && !marksShow) {
    const planned = proposed.withObject(object);
    if (!holdsUnknown(object.raw) && equal(planned.content, prior.content)) object = withUnknownVersion(planned);
  }
  if (prior?.marks.taken && !equal(prior.marks.taken, inState?.marks.taken))
    answer = { ...answer, private: privateData({ ...privateIn(answer), taken: prior.marks.taken }) };
  // A full plan is a valid second plan for a lean one, but not the other way round.
  return { ...plan, answer, object: wantsLean(block.config) && !block.records.lackTypes ? lean(object) : object };
}

export function encode(plan: Plan, { prior, proposed }: PlanCall, request: Request<'plan'>): Response<'plan'> {
  const state = 'object' in plan ? proposed.withObject(plan.object).encoded : request.prior;
  // By this, the second half of a replacement is told from a create.
  const own = prior && plan.answer.private.length === 0 ? privateData({}) : plan.answer.private;
  return { ...plan.answer, state, private: own };
}

export function notePlan(
  { action }: Plan,
  { key, prior, proposed }: PlanCall,
  response: Response<'plan'>,
  block: Answers,
): void {
  const { objects, records } = block;
  if (action !== 'none') expect(proposed, objects);
  if (action === 'replace') return;
  const isAmbiguous = objects === records.unplaced || (!prior && (!namesAnObject(proposed) || block.command.isTest));
  // The digest of a large object takes time, and only an apply needs it.
  const basis = block.command.applies ? basisOf(prior) : undefined;
  keepPlan(key, response, { basis, isAmbiguous, state: action === 'none' ? undefined : response.state }, block);
}
