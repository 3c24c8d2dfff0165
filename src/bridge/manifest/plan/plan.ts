import { attributesIn } from '../../../plugin/cty';
import { isError } from '../../../plugin/diagnostics';
import { GrpcFailure } from '../../../plugin/grpc';
import { attributePath, responseOf, type Request } from '../../../plugin/protocol';
import { nameOf } from '../../../report/describe';
import type { Forward, Handler, Needs } from '../../block';
import { beginPlan } from '../../plan-course';
import { tell, tellNotes, type Tells } from '../../warnings';
import { findKind, servedGroup, serves } from '../find-kind';
import { namesAnotherObject } from '../identity';
import { hasMarks } from '../marks';
import { comingShape, expect, kindOf, neverComing } from '../missing-kind';
import { subjectOf } from '../remarks';
import { ManifestResource } from '../resource';
import { encode, finished, notePlan, type Answers } from './answer';
import type { Plan, PlanCall } from './call';
import { decideAfterProvider, decidePlan, type PlanDecision, type PlanFacts } from './decide';
import { awaitingDefinition, foresee, type Foresees } from './foresight';
import { isUnedited, sameSettings } from './mend';
import { openPlan, type PlansItself } from './open-plan';
import { askProvider, providerPlan, type AsksProvider } from './provider-plan';
import { candidatesFor, fitted, keyOfPlan, planToRepeat, repeated } from './second-plan';
import { clashesOf, ofUnknownName, tellPlan, type TellsPlans } from './tell';

type Context = Answers &
  AsksProvider &
  PlansItself &
  Foresees &
  TellsPlans &
  Needs<'clues' | 'noteEffects' | 'noteDecision' | 'ownAnswers'>;

const EMPTY: Plan = { action: 'none', answer: responseOf('plan') };

export const planManifest: Handler<'plan', Context> = async (request, forward, block) => {
  const [prior, proposed] = decode(request);
  if (!proposed) {
    tellNotes(block, block.claims.planned(prior?.held, undefined));
    return forward(request);
  }
  // After an import, ignore_changes copies the state's lack of a manifest. That names no other object, and none to write.
  if (!proposed.manifest && proposed.pending.length === 0) {
    if (!prior || prior.manifest) return forward(request);
    const { private: own, identity } = request;
    return responseOf('plan', { state: proposed.withObject(prior.object).encoded, private: own, identity });
  }

  const facts = await gather(callOf(request, prior, proposed, block), block);
  const fresh = await act(decidePlan(facts), facts, request, forward, block);
  const plan = facts.toRepeat ? fresh : fitted(finished(fresh, facts, prior, block), facts);
  if (plan.action === 'fail') return plan.answer;
  if (prior && namesAnotherObject(prior, proposed))
    block.clues.renamedLate ||= facts.isSecond || facts.firstPlans.length > 0;
  const response = encode(plan, facts, request);
  if (facts.isSecond) return response;

  notePlan(plan, facts, response, block);
  // Before a destroy, Terraform plans updates that it never applies.
  if (!block.command.plansUpdates) return response;
  tellNotes(block, clashesOf(plan, facts, block));
  const foreseen = await foresee(plan, facts, block);
  block.noteEffects(foreseen.effects ?? awaitingDefinition(facts));
  const requiresReplace = foreseen.replaces ? ['manifest', 'object'].map(attributePath) : response.requiresReplace;
  await tellPlan(plan, foreseen, facts, block);
  return { ...response, requiresReplace };
};

export const planWithoutCluster: Handler<'plan', Answers & PlansItself & Tells> = async (request, _, block) => {
  const [prior, proposed] = decode(request);
  if (!proposed) return responseOf('plan', { state: request.proposed });
  const key = keyOfPlan(prior, proposed);
  const call = { prior, proposed, key, firstPlans: [], isSecond: false, continuesReplacement: false };
  const plan =
    prior && isUnedited(prior, proposed) ? EMPTY : finished(openPlan(call, undefined, block), call, prior, block);
  const response = encode(plan, call, request);
  notePlan(plan, call, response, block);
  tell(block, subjectOf(proposed, prior?.held ?? proposed.ref), { notes: ofUnknownName(plan, call) });
  return response;
};

function decode({ prior, proposed }: Request<'plan'>): [prior?: ManifestResource, proposed?: ManifestResource] {
  const decoded = ManifestResource.in(prior);
  const areAlike = prior && proposed && Buffer.compare(prior.msgpack, proposed.msgpack) === 0;
  return [decoded, areAlike ? decoded : ManifestResource.in(proposed)];
}

function callOf(
  request: Request<'plan'>,
  inState: ManifestResource | undefined,
  proposed: ManifestResource,
  block: Answers,
): PlanCall {
  const key = keyOfPlan(inState, proposed);
  const firstPlans = block.command.applies
    ? candidatesFor({ key, prior: inState, proposed }, block.objects, block.provider)
    : [];
  const { refreshed } = beginPlan(key, block);
  const prior = inState?.marked(refreshed?.marks ?? inState.marks);
  const onlyMarked = prior && hasMarks(prior.marks) && sameSettings(prior, proposed);
  return {
    prior,
    pinsObject: onlyMarked && Boolean(attributesIn(request.config)?.object),
    proposed,
    key,
    refreshed,
    firstPlans,
    isSecond: block.command.appliesSavedPlan || firstPlans.some(({ isAmbiguous }) => !isAmbiguous),
    continuesReplacement: !inState && request.private.length > 0,
  };
}

async function gather(call: PlanCall, block: Context): Promise<PlanFacts> {
  const [{ ref }, { objects, config }] = [call.proposed, block];
  const toRepeat = planToRepeat(call);
  const facts = { ...call, toRepeat, config, forSpeed: block.ownAnswers.forSpeed };
  if (toRepeat) return { ...facts, isRedefined: false };
  // A large definition takes seconds to plan, and its resources may be waiting to hear of it.
  if (call.prior) objects.missingKinds.heard();
  else expect(call.proposed, objects);
  const { target, instead } = await findKind(block, ref);
  const hopeless = instead && !call.isSecond ? await neverComing(block, ref, instead) : undefined;
  return { ...facts, target, instead, hopeless, isRedefined: objects.expects(kindOf(ref)) };
}

async function act(
  decision: PlanDecision,
  facts: PlanFacts,
  request: Request<'plan'>,
  forward: Forward<'plan'>,
  block: Context,
): Promise<Plan> {
  const { proposed, target } = facts;
  block.noteDecision(decision);
  switch (decision.kind) {
    case 'repeat':
      return repeated(decision.first);
    case 'refuse':
      return { action: 'fail', answer: responseOf('plan', { diagnostics: [decision.error] }) };
    case 'empty':
      return EMPTY;
    case 'open':
      return openPlan(facts, (await comingShape(proposed.ref, block)) ?? target?.shape, block);
    case 'provider': {
      const answer = await askProvider(request, forward, facts, block).catch((cause: unknown) => {
        if (!(cause instanceof GrpcFailure) || !target) throw cause;
        block.report.notice(`the provider crashed while it planned ${nameOf(target.object)}, so tfk has planned it.`);
        return 'crashed' as const;
      });
      const failed = answer !== 'crashed' && answer.diagnostics.some(isError);
      const group = failed ? await servedGroup(block, proposed.ref) : undefined;
      const isServed = group !== undefined && (serves(group, proposed.ref) || target?.shape.custom === true);
      const next = decideAfterProvider(facts, answer, isServed);
      return next.kind === 'provider' && answer !== 'crashed'
        ? providerPlan(answer, facts, block)
        : act(next, facts, request, forward, block);
    }
  }
}
