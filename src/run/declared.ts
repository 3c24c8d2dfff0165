import type { Fact } from '../errors';
import { objectOfResource } from '../identity/resource';
import { equal, field, type Maybe } from '../json/value';
import { attributesIn, encodedValue, holdsUnknown } from '../plugin/cty';
import type { OtherChange } from '../report/changes';
import type { Action } from '../rewrite/write/effect';
import { Facts } from '../terraform/facts';
import { isForgotten } from '../terraform/lifecycle';
import { attributesOf, type SavedChange } from '../terraform/plan-file';
import type { Instance } from '../terraform/state';

/** What Terraform knows of a resource, and tells no provider. */
export interface Declared {
  readonly address: string;
  readonly type: string;
  readonly before: Maybe;
  readonly after?: Maybe;
  readonly hasUnknowns?: boolean;
  readonly action?: Action;
}

const declaredInState = ({ address, type, attributes, isTainted }: Instance): Declared => ({
  address,
  type,
  before: attributes,
  action: isTainted ? 'replace' : undefined,
});

const declaredInPlan = ({ address, type, action, before, after }: SavedChange): Declared => ({
  address,
  type,
  action,
  before: attributesOf(before),
  after: attributesOf(after),
  hasUnknowns: after && holdsUnknown(attributesIn(encodedValue(after.value))),
});

/** What the saved plan says of each resource, or else the states before and after the run. */
export async function declaredIn(facts: Facts, hasSavedPlan: boolean, applies: boolean): Promise<Fact<Declared[]>> {
  if (hasSavedPlan) {
    const plan = await facts.savedPlan();
    return 'cause' in plan ? plan : { value: plan.value.changes.map(declaredInPlan) };
  }
  const [before, after] = [await facts.state(), applies ? await facts.stateAfterApply() : { value: [] }];
  if ('cause' in before) return before;
  if ('cause' in after) return after;
  const lifecycles = before.value.some(({ isTainted }) => isTainted) ? await facts.lifecycles() : undefined;
  const goes = (each: Instance) =>
    each.isTainted && !(lifecycles && 'value' in lifecycles && isForgotten(each, lifecycles.value));
  const instances = before.value.map((each) => ({ ...each, isTainted: goes(each) }));
  return { value: [...instances, ...after.value.map((each) => ({ ...each, isTainted: false }))].map(declaredInState) };
}

/** The changes of other providers' resources. Without a saved plan, the states tell a replacement only by a new id. */
export async function otherChangesIn(facts: Facts, hasSavedPlan: boolean, applies: boolean): Promise<OtherChange[]> {
  const isOther = ({ type }: { type: string }) => !objectOfResource(type, {});
  if (hasSavedPlan) {
    const plan = await facts.savedPlan();
    return ('value' in plan ? plan.value.changes : [])
      .filter(isOther)
      .flatMap(({ address, action }) => (action ? { address, action } : []));
  }
  if (!applies) return [];
  const states = [await facts.state(), await facts.stateAfterApply()];
  if (states.some((each) => 'cause' in each)) return [];
  const [before, after] = states.map(
    (each) =>
      new Map(
        ('value' in each ? each.value : []).filter(isOther).map(({ address, attributes }) => [address, attributes]),
      ),
  );
  return [...new Set([...(before?.keys() ?? []), ...(after?.keys() ?? [])])].flatMap((address): OtherChange[] => {
    const [old, anew] = [before?.get(address), after?.get(address)];
    if (!old || !anew) return [{ address, action: old ? 'delete' : 'create' }];
    return equal(old, anew)
      ? []
      : [{ address, action: equal(field(old, 'id'), field(anew, 'id')) ? 'update' : 'replace' }];
  });
}
