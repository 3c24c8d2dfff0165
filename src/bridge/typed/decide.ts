import { isDeepStrictEqual } from 'node:util';
import { attributesIn, type Attributes } from '../../plugin/cty';
import { fills, filledFrom } from '../../plugin/cty-repeat';
import type { FirstPlan } from '../objects';

export interface TypedFacts {
  readonly prior: Attributes;
  readonly config: Attributes;
  readonly planned: Attributes;
  /** The provider's plan with what others hold at ignored paths. Undefined without such rules. */
  readonly kept?: Attributes;
  readonly firstPlans: readonly FirstPlan[];
}

/** For an update. Only a first plan is `rehearsed`. */
export type TypedDecision =
  | { readonly kind: 'empty' | 'rehearsed' }
  | { readonly kind: 'provider'; readonly keeps: boolean }
  | { readonly kind: 'repeat'; readonly planned: Attributes };

/** A write-only value may differ between the plan and the apply. */
const withoutWriteOnly = (config: Attributes): Attributes =>
  Object.fromEntries(Object.entries(config).filter(([name]) => !name.endsWith('_wo')));

export function decideTyped({ prior, config, planned, kept, firstPlans }: TypedFacts): TypedDecision {
  const first = firstPlans.findLast(({ basis }) => {
    const firstConfig = typeof basis === 'object' ? attributesIn(basis) : undefined;
    return !firstConfig || fills(withoutWriteOnly(firstConfig), withoutWriteOnly(config));
  });
  if (!first) return { kind: 'rehearsed' };
  const promised = attributesIn(first.state) ?? prior;
  if (isDeepStrictEqual(promised, prior)) return { kind: 'empty' };
  if (kept && fills(promised, kept)) return { kind: 'provider', keeps: true };
  // Without rules a difference comes from a changed input, which is Terraform's to refuse.
  if (!kept || fills(promised, planned)) return { kind: 'provider', keeps: false };
  return { kind: 'repeat', planned: filledFrom(promised, kept) as Attributes };
}
