import { isError, type Diagnostic } from '../../../plugin/diagnostics';
import type { Config } from '../../../config/config';
import type { Response } from '../../../plugin/protocol';
import { plansNothing } from '../../../rewrite/view/plan';
import type { Kind } from '../find-kind';
import { namesAnObject } from '../identity';
import { unknownFieldsIn } from '../remarks';
import { untypableMaps } from '../../../object/types';
import type { Candidate, PlanCall } from './call';
import { isUnedited } from './mend';

export interface PlanFacts extends PlanCall, Kind {
  /** The first plan to repeat. With one, the cluster has not been asked. */
  readonly toRepeat?: Candidate;
  /** No apply can bring the missing kind. */
  readonly hopeless?: Diagnostic;
  /** This pass writes the kind's definition. */
  readonly isRedefined: boolean;
  readonly config: Config;
  readonly forSpeed: boolean;
}

export type WhyOpen = 'missing-kind' | 'unknown-name' | 'mixed-map' | 'schema-may-change' | 'provider-cannot';

/** Who plans a manifest: the provider wherever it can, and else tfk. */
export type PlanDecision =
  | { readonly kind: 'repeat'; readonly first: Candidate }
  | { readonly kind: 'refuse'; readonly error: Diagnostic }
  | { readonly kind: 'empty' }
  | { readonly kind: 'open'; readonly why: WhyOpen }
  | { readonly kind: 'provider' };

export function decidePlan(facts: PlanFacts): PlanDecision {
  if (facts.toRepeat) return { kind: 'repeat', first: facts.toRepeat };
  if (facts.hopeless) return { kind: 'refuse', error: facts.hopeless };
  if (facts.instead) return { kind: 'open', why: 'missing-kind' };
  if (facts.forSpeed && changesNothing(facts)) return { kind: 'empty' };
  const why = whyOpen(facts);
  return why ? ownPlan(facts, why) : { kind: 'provider' };
}

const ownPlan = (facts: PlanFacts, why: WhyOpen): PlanDecision =>
  changesNothing(facts) ? { kind: 'empty' } : { kind: 'open', why };

function changesNothing({ prior, proposed, target, config }: PlanFacts): boolean {
  if (!prior || !target || !isUnedited(prior, proposed)) return false;
  return plansNothing(proposed.intent(target.shape, config, prior));
}

function whyOpen({ prior, proposed, target, isRedefined, config }: PlanFacts): WhyOpen | undefined {
  const lacksKind = !proposed.ref.apiVersion || !proposed.ref.kind;
  if (proposed.pending.length > 0 && (lacksKind || (prior && !namesAnObject(proposed)))) return 'unknown-name';
  if (target && untypableMaps(target.shape, proposed.manifest).length > 0) return 'mixed-map';
  if (!target?.shape.custom) return undefined;
  return isRedefined || unknownFieldsIn(proposed, target.shape, config).length > 0 ? 'schema-may-change' : undefined;
}

/** The provider's errors that say nothing against the manifest. */
const CANNOT_TYPE =
  /GroupVersion(Kind|Resource)|^Failed to (update proposed state|backfill|set computed|assemble)|^Dry-run failed/;

/** Whether the provider's answer stands. `isServed`: the cluster has the kind. It is asked only after an error. */
export function decideAfterProvider(
  facts: PlanFacts,
  answer: Response<'plan'> | 'crashed',
  isServed: boolean,
): PlanDecision {
  // A provider that started before the definition came asks to put the resource off, which an apply cannot do.
  const cannot = facts.target && (answer === 'crashed' || answer.deferred);
  const errors = answer === 'crashed' ? [] : answer.diagnostics.filter(isError).map(({ summary }) => summary);
  const isOwnFault = cannot || (errors.length > 0 && onlyCannotType(errors, facts, isServed));
  return isOwnFault ? ownPlan(facts, 'provider-cannot') : { kind: 'provider' };
}

function onlyCannotType(
  errors: string[],
  { proposed, target, isSecond, firstPlans }: PlanFacts,
  isServed: boolean,
): boolean {
  const hasUnknowns = proposed.pending.length > 0;
  if (errors.includes('Namespace required')) return hasUnknowns && !namesAnObject(proposed);
  // The provider stumbles over an unknown value of unknown type, and a running one keeps a definition's old schema.
  const mayFitYet = hasUnknowns || ((isSecond || firstPlans.length > 0) && target?.shape.custom === true);
  return isServed && (mayFitYet || errors.every((summary) => CANNOT_TYPE.test(summary)));
}
