import { isDeepStrictEqual } from 'node:util';
import { refOf } from '../../identity/id';
import { field } from '../../json/value';
import { jsonIn, plainJson, type Attributes } from '../../plugin/cty';
import type { Response } from '../../plugin/protocol';
import { millisecondsIn } from '../../rewrite/schema/spelling';
import type { Handler, Needs } from '../block';
import type { FirstPlan } from '../objects';
import { followCourse, keepPlan, type Planner, type Recording } from '../plan-course';
import { ofStalledRollout } from '../waiting';
import { tell } from '../warnings';
import { UpdateCall, type Plans } from './call';
import { keyOfCreate, planCreate } from './create';
import { draftOf, type Draft } from './draft';
import { emptyPlan, firstPlan, takenAmong, updatePlan } from './first-plan';
import { RESOURCE_VERSION } from './forecast';
import { handEditsOf } from './hand-edits';
import { withRemovals } from './mend';
import { privateIn, repaired } from './private';
import { hasRules, resourceKeyOf, subjectOf } from './subject';
import { withUnknownAt } from './values';

export const planTyped: Handler<'plan', Plans & Needs<'noteDecision' | 'records'>> = async (given, forward, block) => {
  const request = repaired(given);
  const answer = await forward(request);
  if (!answer.legacyTypeSystem) return answer;
  const planner: Planner = {
    answer,
    keyOf: (prior) => resourceKeyOf(request.typeName, plainJson(prior)),
    create: () => planCreate(request, answer, block),
    async draft({ prior, config, planned }) {
      const call = new UpdateCall(request, prior, config, forward, block);
      const draft = await draftOf(call, answer, planned);
      const fresh = withRemovals(draft.planned, draft.removals);
      return {
        plan: draft.plan,
        fresh,
        isCorrected: hasRules(block) || answer.requiresReplace.length > 0 || !isDeepStrictEqual(fresh, planned),
        empty: () => emptyPlan(answer, call),
        repeat: (repeated, first) => secondPlan(repeated, first, draft, call, block.records.lackTypes),
        tryWrites: () => rehearsedPlan(draft, call),
      };
    },
  };
  return followCourse(request, planner, block);
};

/** The provider plans a typed resource without a request. The second plan may add nothing to that. */
export const planTypedWithoutCluster: Handler<'plan', Recording> = async (request, forward, block) => {
  const [prior, plan] = [jsonIn(request.prior), await forward(repaired(request))];
  const key = prior ? resourceKeyOf(request.typeName, prior) : keyOfCreate(request);
  keepPlan(key, plan, { basis: request.config }, block);
  return plan;
};

async function rehearsedPlan(draft: Draft, call: UpdateCall): Promise<Response<'plan'>> {
  const { block } = call;
  const verdict = await firstPlan(draft, call);
  if (!verdict) return draft.plan;
  const { plan, standing, foreseen, notes, effects } = verdict;
  block.noteEffects(effects);
  block.noteSeen(call.seen?.live);
  block.objects.of(call.key).findings = standing;
  if (!call.seen) return plan;
  // -replace may be meant for this very resource.
  const later = block.command.replacesByFlag && notes.some(({ warning }) => warning);
  const isAwaited = plan.state === call.request.prior && call.prior.wait_for_rollout === true;
  const timeout = millisecondsIn(field(plainJson(call.config.timeouts), 'update'));
  const stalled = isAwaited ? ofStalledRollout(call.seen.live, timeout) : [];
  const remarks = { findings: [...standing, ...foreseen], notes: [...notes, ...stalled] };
  tell(block, subjectOf(refOf(call.seen.live)), remarks, later);
  return plan;
}

async function secondPlan(
  planned: Attributes,
  first: FirstPlan,
  draft: Draft,
  call: UpdateCall,
  lacksPrivate: boolean,
): Promise<Response<'plan'>> {
  const taken = lacksPrivate
    ? takenAmong(await handEditsOf(draft.config, planned, call))
    : (privateIn(first).taken ?? []);
  // An edit that was unknown may turn out not to be written.
  const record = call.block.objects.of(call.key);
  record.findings = [...(record.findings ?? []).filter(({ code }) => code !== 'not-written'), ...draft.findings];
  // Terraform would apply no plan that equals the state, and the attributes may show nothing of what is taken.
  if (taken.length > 0) return updatePlan(withUnknownAt(planned, [RESOURCE_VERSION]), taken, draft, call);
  return isDeepStrictEqual(planned, call.prior) ? emptyPlan(draft.plan, call) : updatePlan(planned, [], draft, call);
}
