import { isDeepStrictEqual } from 'node:util';
import { attributesIn, type Attributes } from '../plugin/cty';
import { fills, filledFrom } from '../plugin/cty-repeat';
import { isWriteOnly } from '../rewrite/typed/attributes';
import type { FirstPlan } from './objects';

export interface RepeatFacts {
  readonly prior: Attributes;
  readonly config: Attributes;
  /** What tfk would plan now, without asking the server. */
  readonly fresh: Attributes;
  /** tfk has a hand in this plan, so it may differ from the first one although no input has changed. */
  readonly isCorrected: boolean;
  readonly firstPlans: readonly FirstPlan[];
}

/** For the update of a typed resource or of a release. */
export type RepeatDecision =
  | { readonly kind: 'empty' | 'first' | 'provider' }
  | { readonly kind: 'repeat'; readonly planned: Attributes; readonly first: FirstPlan };

/** A write-only value may differ between the plan and the apply. */
const withoutWriteOnly = (config: Attributes): Attributes =>
  Object.fromEntries(Object.entries(config).filter(([name]) => !isWriteOnly(name)));

export function decideRepeat({ prior, config, fresh, isCorrected, firstPlans }: RepeatFacts): RepeatDecision {
  const first = firstPlans.findLast(({ basis }) => {
    const firstConfig = typeof basis === 'object' ? attributesIn(basis) : undefined;
    return !firstConfig || fills(withoutWriteOnly(firstConfig), withoutWriteOnly(config));
  });
  if (!first) return { kind: 'first' };
  const promised = attributesIn(first.state) ?? prior;
  if (isDeepStrictEqual(promised, prior)) return { kind: 'empty' };
  // Any other difference comes from a changed input, which is Terraform's to refuse.
  if (!isCorrected && !fills(promised, fresh)) return { kind: 'provider' };
  return { kind: 'repeat', planned: filledFrom(promised, fresh) as Attributes, first };
}
