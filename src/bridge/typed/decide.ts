import { isDeepStrictEqual } from 'node:util';
import { attributesIn, type Attributes } from '../../plugin/cty';
import { fills, keepingAsFirst } from '../../plugin/cty-repeat';
import type { FirstPlan } from '../objects';

export interface TypedFacts {
  readonly prior: Attributes;
  readonly config: Attributes;
  /** The provider's plan. Undefined if that failed, or if Terraform holds this resource to its configuration. */
  readonly planned?: Attributes;
  readonly firstPlans: readonly FirstPlan[];
}

/** For an update. Only a first plan is `rehearsed`: a second asks the cluster nothing. */
export type TypedDecision =
  { readonly kind: 'provider' | 'empty' | 'rehearsed' } | { readonly kind: 'repeat'; readonly planned: Attributes };

/** A write-only value may differ between the plan and the apply. */
const withoutWriteOnly = (config: Attributes): Attributes =>
  Object.fromEntries(Object.entries(config).filter(([name]) => !name.endsWith('_wo')));

export function decideTyped({ prior, config, planned, firstPlans }: TypedFacts): TypedDecision {
  if (!planned) return { kind: 'provider' };
  const first = firstPlans.findLast(({ basis }) => {
    const firstConfig = typeof basis === 'object' ? attributesIn(basis) : undefined;
    return !firstConfig || fills(withoutWriteOnly(firstConfig), withoutWriteOnly(config));
  });
  if (!first) return { kind: 'rehearsed' };
  const promised = attributesIn(first.state) ?? prior;
  if (fills(promised, planned)) return { kind: 'provider' };
  const kept = keepingAsFirst(promised, planned, [prior]) as Attributes;
  return isDeepStrictEqual(kept, prior) ? { kind: 'empty' } : { kind: 'repeat', planned: kept };
}
