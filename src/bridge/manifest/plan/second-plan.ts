import { digest } from '../../../digest';
import { idOf } from '../../../identity/id';
import { unwrap, type Value } from '../../../plugin/cty';
import { isCompatible } from '../../../plugin/cty-compatible';
import { responseOf } from '../../../plugin/protocol';
import type { DynamicValue } from '../../../plugin/tfplugin_pb';
import type { ClusterRecord, FirstPlan, ResourceKey } from '../../objects';
import { namesAnObject, namesAnotherObject } from '../identity';
import { expect } from '../missing-kind';
import { privateData, privateIn } from '../private';
import { ManifestResource } from '../resource';
import type { Candidate, Plan, PlanCall } from './call';
import { sameSettings } from './mend';

// By the time of the second plan a definition may have changed, and with it the types of a fresh plan. So the first is repeated.

const UNNAMED: ResourceKey = { object: 'unnamed', resource: '' };

export const resourceKeyOf = (prior: ManifestResource): ResourceKey => ({
  object: idOf(prior.held),
  resource: digest(prior.given),
});

export function keyOfPlan(prior: ManifestResource | undefined, proposed: ManifestResource): ResourceKey {
  if (prior) return resourceKeyOf(prior);
  return namesAnObject(proposed) ? { object: idOf(proposed.ref), resource: '' } : UNNAMED;
}

export const basisOf = (prior: ManifestResource | undefined): string | undefined => prior && digest(prior.content);

export function noteSavedManifest(before: DynamicValue | undefined, plan: FirstPlan, objects: ClusterRecord): void {
  const [prior, planned] = [ManifestResource.in(before), ManifestResource.in(plan.state)];
  if (!planned) return;
  objects.notePlan(keyOfPlan(prior, planned), { ...plan, basis: basisOf(prior) });
  expect(planned, objects);
}

/** The first plans that started from this state, and whose manifest this one fills in. */
export function candidatesFor(
  { key, prior, proposed }: Pick<PlanCall, 'key' | 'prior' | 'proposed'>,
  objects: ClusterRecord,
  caller: object,
): Candidate[] {
  const under = (each: ResourceKey) => {
    const plans = objects.firstPlans(each, caller);
    if (plans.length === 0) return [];
    const basis = basisOf(prior);
    const unedited = prior && sameSettings(prior, proposed) ? prior : undefined;
    const manifest = unwrap(proposed.attributes.manifest);
    return plans.flatMap((plan): Candidate[] => {
      if (plan.basis !== basis) return [];
      const planned = plan.state ? ManifestResource.in(plan.state) : unedited;
      return planned && isCompatible(unwrap(planned.attributes.manifest), manifest) ? [{ ...plan, planned }] : [];
    });
  };
  const named = under(key);
  return named.length > 0 || prior ? named : under(UNNAMED);
}

const servedBy = (object: Value, candidates: readonly Candidate[]) =>
  candidates.filter(({ planned }) => isCompatible(planned.object, object)).length;

/** The one that is a valid second plan for the most of them, and of those the latest. */
function bestOf(candidates: readonly Candidate[]): Candidate | undefined {
  const served = ({ planned }: Candidate) => servedBy(planned.object, candidates);
  return candidates.toReversed().toSorted((a, b) => served(b) - served(a))[0];
}

/** The first plan to repeat without a question to anyone. */
export function planToRepeat({ prior, proposed, firstPlans, isSecond }: PlanCall): Candidate | undefined {
  const best = bestOf(firstPlans);
  if (!best || !isSecond || (prior && namesAnotherObject(prior, proposed))) return undefined;
  const servesAll = servedBy(best.planned.object, firstPlans) === firstPlans.length;
  return servesAll ? best : undefined;
}

/** The provider writes what `object` holds, so a plan that lacked some of the manifest is left to tfk to write. */
export function repeated(first: Candidate): Plan {
  if (!first.state) return { action: 'none', answer: responseOf('plan', { private: first.private }) };
  const own = first.planned.pending.length > 0 ? privateData({ ...privateIn(first), isOpen: true }) : first.private;
  return { action: 'write', object: first.planned.object, answer: responseOf('plan', { private: own }) };
}

/** A fresh plan stands if it only adds to the first, or if the manifest has turned out to name another object. */
export function fitted(fresh: Plan, { prior, proposed, firstPlans, isSecond }: PlanCall): Plan {
  const best = bestOf(firstPlans);
  if (!best || (fresh.action === 'fail' && !isSecond) || (prior && namesAnotherObject(prior, proposed))) return fresh;
  const object = fresh.action === 'write' ? fresh.object : fresh.action === 'none' ? prior?.object : undefined;
  const isAsGood = object && servedBy(object, firstPlans) >= servedBy(best.planned.object, firstPlans);
  return isAsGood ? fresh : repeated(best);
}
