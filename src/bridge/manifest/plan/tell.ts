import { parseApiPath } from '../../../identity/api-path';
import { groupOf, idOf } from '../../../identity/id';
import type { Target } from '../../../reconcile/target';
import type { Note } from '../../../report/note';
import { changesAreIgnored, kindIsMissing, mayBeReplaced } from '../../../report/notes';
import { FREE } from '../../../rewrite/schema/shape';
import type { Needs } from '../../block';
import { tell, tellNotes, type Tells } from '../../warnings';
import { namesAnObject, unknownIdentity } from '../identity';
import { kindOf } from '../missing-kind';
import { subjectOf, unsentParts } from '../remarks';
import type { Plan, PlanCall } from './call';
import type { PlanFacts } from './decide';
import type { Foreseen } from './foresight';

export type TellsPlans = Tells & Needs<'claims' | 'config' | 'patience' | 'surroundings'>;

export function ofUnknownName({ action }: Plan, { prior, proposed }: PlanCall): Note[] {
  const mayReplace = prior && action === 'write' && unknownIdentity(prior, proposed).length > 0;
  return mayReplace ? [mayBeReplaced(prior.held)] : [];
}

export function clashesOf({ action }: Plan, facts: PlanFacts, { claims }: TellsPlans): Note[] {
  const { prior, proposed, target } = facts;
  if (facts.continuesReplacement) return [];
  const wanted = proposed.ref.name && namesAnObject(proposed) ? (target?.object ?? proposed.ref) : undefined;
  const shared = wanted ? claims.applies(wanted, proposed.fieldManager.name, 'manifest') : [];
  const from = action === 'replace' ? prior?.held : prior && wanted;
  return [...claims.planned(from, wanted), ...shared];
}

/** All that a first plan has to say about its object. */
export async function tellPlan(plan: Plan, foreseen: Foreseen, facts: PlanFacts, block: TellsPlans): Promise<void> {
  const { proposed, target, instead } = facts;
  const { objects, config, patience } = block;
  const isEmpty = plan.action === 'none';
  const shape = (facts.isRedefined && !isEmpty ? undefined : target?.shape) ?? FREE;
  const findings = [...(foreseen.findings ?? []), ...unsentParts(proposed, shape, config)];
  const notes = [...(foreseen.notes ?? []), ...ofUnknownName(plan, facts)];
  if (facts.pinsObject) notes.push(changesAreIgnored(proposed.ref));
  const subject = subjectOf(proposed, target?.object ?? proposed.ref);

  const underAnySchema = findings.filter(({ code }) => code !== 'unknown-field');
  const restsOnSchema =
    underAnySchema.length < findings.length || notes.some(({ code }) => code === 'refused' || code === 'immutable');
  const mayBeCured = target?.shape.custom && !isEmpty && restsOnSchema && (await mayBeRedefined(target, block));
  // Terraform drops the warnings of a replacement's second half.
  const later = mayBeCured || foreseen.isProvisional || facts.continuesReplacement;
  tell(block, subject, { findings, notes }, later);
  if (mayBeCured)
    objects.missingKinds.onceExpected(kindOf(proposed.ref), () =>
      tell(block, subject, { findings: underAnySchema }, true),
    );
  if (!instead || facts.firstPlans.length > 0) return;

  const missing = kindIsMissing(proposed.ref, patience.options.seconds);
  tellNotes(block, await objects.missingKinds.notesFor(kindOf(proposed.ref), missing));
}

/** The state has the kind's definition, and its plan is either a change or yet to come. */
async function mayBeRedefined({ object, path }: Target, { objects, surroundings }: TellsPlans): Promise<boolean> {
  const name = `${parseApiPath(path).plural}.${groupOf(object)}`;
  const definition = { apiVersion: 'apiextensions.k8s.io/v1', kind: 'CustomResourceDefinition', namespace: '', name };
  const isPlanned = () => objects.of(idOf(definition)).plans.size > 0;
  if (!isPlanned() && (await surroundings.holderOf(definition)) === 'none') return false;
  await objects.missingKinds.untilQuiet(isPlanned);
  return !isPlanned() || objects.expects(kindOf(object));
}
