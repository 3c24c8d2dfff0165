import { isDeepStrictEqual } from 'node:util';
import { field } from '../../json/value';
import { attributesIn, plainJson, type Attributes } from '../../plugin/cty';
import { isError, withDiagnostics } from '../../plugin/diagnostics';
import type { Request, Response } from '../../plugin/protocol';
import { millisecondsIn } from '../../rewrite/spelling';
import type { Handler, Needs } from '../block';
import type { FirstPlan, ResourceKey } from '../objects';
import { decideRepeat } from '../repeat';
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
import { hasRules, jsonIn, resourceKeyOf, subjectOf } from './subject';
import { withUnknownAt } from './values';

type Recording = Needs<'objects' | 'provider'>;

export const planTyped: Handler<'plan', Plans & Needs<'noteDecision' | 'records'>> = async (given, forward, block) => {
  const request = repaired(given);
  const [prior, config] = [attributesIn(request.prior), attributesIn(request.config)];
  const own = await forward(request);
  const planned = own.legacyTypeSystem && !own.diagnostics.some(isError) ? attributesIn(own.state) : undefined;
  if (!config || !block.command.plansUpdates) return own;
  if (!prior) return planned ? planCreate(request, own, block) : own;

  const key = resourceKeyOf(request.typeName, plainJson(prior));
  const firstPlans = block.objects.firstPlans(key, block.provider);
  block.objects.takeRefresh(key);
  if (!planned) return own;
  const call = new UpdateCall(request, prior, config, forward, block);
  const draft = await draftOf(call, own, planned);
  if (draft.plan.diagnostics.some(isError)) return draft.plan;

  const fresh = withRemovals(draft.planned, draft.removals);
  const isCorrected = hasRules(block) || own.requiresReplace.length > 0 || !isDeepStrictEqual(fresh, planned);
  const decision = decideRepeat({ prior, config, fresh, isCorrected, firstPlans });
  block.noteDecision(decision);
  switch (decision.kind) {
    case 'provider':
      return own;
    case 'empty':
      return emptyPlan(own, call);
    case 'repeat':
      return secondPlan(decision, draft, call, block.records.lackTypes);
    case 'first':
      // A saved plan that cannot be read has been shown as it is.
      return block.command.appliesSavedPlan ? draft.plan : rehearsedPlan(key, draft, call);
  }
};

/** The provider plans a typed resource without a request. The second plan may add nothing to that. */
export const planTypedWithoutCluster: Handler<'plan', Recording> = async (request, forward, block) => {
  const [prior, plan] = [jsonIn(request.prior), await forward(repaired(request))];
  const key = prior ? resourceKeyOf(request.typeName, prior) : keyOfCreate(request);
  notePlan(key, request, plan, block);
  return plan;
};

function notePlan(key: ResourceKey, { config }: Request<'plan'>, plan: Response<'plan'>, block: Recording): void {
  if (plan.requiresReplace.length > 0) return;
  block.objects.notePlan(key, { state: plan.state, private: plan.private, basis: config, maker: block.provider });
}

async function rehearsedPlan(key: ResourceKey, draft: Draft, call: UpdateCall): Promise<Response<'plan'>> {
  const { block } = call;
  const verdict = await firstPlan(draft, call);
  if (!verdict) return draft.plan;
  const { plan, standing, foreseen, notes, effects } = verdict;
  block.noteEffects(effects);
  notePlan(key, call.request, plan, block);
  block.objects.of(call.key).findings = standing;
  if (!call.seen) return plan;
  // -replace may be meant for this very resource.
  const later = block.command.replacesByFlag && notes.some(({ warning }) => warning);
  const subject = subjectOf(call.seen.live, block);
  const isAwaited = plan.state === call.request.prior && call.prior.wait_for_rollout === true;
  const timeout = millisecondsIn(field(plainJson(call.config.timeouts), 'update'));
  const stalled = isAwaited ? ofStalledRollout(call.seen.live, subject, timeout) : [];
  const remarks = { findings: [...standing, ...foreseen], notes: [...notes, ...stalled] };
  return withDiagnostics(plan, tell(block.report, subject, remarks, later));
}

async function secondPlan(
  { planned, first }: { planned: Attributes; first: FirstPlan },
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
