import type { Json } from '../../json/value';
import { toJson } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import { GrpcFailure } from '../../plugin/grpc';
import { responseOf, type Response } from '../../plugin/protocol';
import { nameOf } from '../../report/describe';
import type { Finding } from '../../rewrite/finding';
import { droppedFields, plansNothing } from '../../rewrite/plan';
import { FREE, type Shape } from '../../rewrite/shape';
import { answersItself, type Block, type Forward } from '../block';
import { serves, servedGroup } from './find-kind';
import { sameSettings } from './mend';
import { subjectOfKind } from './missing-kind';
import { openPlan } from './open-plan';
import { providerPlan, type Planning } from './provider-plan';
import { namesAnObject } from './replacement';
import type { ManifestResource } from './resource';
import { typedObject, untypableMaps } from './typing';

/** The provider's errors that say nothing against the manifest. */
const CANNOT_TYPE =
  /GroupVersion(Kind|Resource)|^Failed to (update proposed state|backfill|set computed|assemble)|^Dry-run failed/;

/** The declared fields that `object` lacks. Without one, those that the schema lacks. */
export function unknownFields(resource: ManifestResource, shape: Shape, block: Block, object?: Json): Finding[] {
  const declared = resource.sendable(shape) ?? {};
  const intent = { ...resource.intent(FREE, block), declared };
  return droppedFields(intent, object ?? toJson(typedObject(shape, declared)));
}

/** Who plans a manifest whose kind is not known to be missing: the provider wherever it can, and else tfk. */
export async function choosePlan(planning: Planning, forward: Forward<'plan'>): Promise<Response<'plan'>> {
  const { request, prior, proposed, target, block } = planning;
  const { server } = block.clusters.manifest.connection;
  const isSettled = () =>
    prior && target && sameSettings(prior, proposed) && plansNothing(proposed.intent(target.shape, block, prior));
  const ownPlan = () => (isSettled() ? responseOf('plan', { state: request.prior }) : openPlan(prior, proposed, block));
  if (answersItself(block) && isSettled()) return responseOf('plan', { state: request.prior });
  if (!block.openPlan) return providerPlan(planning, forward);

  const earlier = block.earlierPlans.answerTo(server, request);
  if (earlier) return earlier;
  if (mustBeOpen(planning)) return ownPlan();
  let response: Response<'plan'>;
  try {
    response = await providerPlan(planning, forward);
  } catch (cause) {
    if (!(cause instanceof GrpcFailure) || !target) throw cause;
    block.report.notice(`the provider crashed while it planned ${nameOf(target.object)}, so tfk has planned it.`);
    return ownPlan();
  }
  // A provider that started before the definition came asks to put the resource off, which an apply cannot do.
  if (response.deferred && target) return ownPlan();
  if (response.diagnostics.some(isError)) return (await onlyCannotType(response, planning)) ? ownPlan() : response;
  if (response.state === request.prior) return response;
  block.earlierPlans.record(proposed.ref, 'known');
  if (target?.shape.custom) block.earlierPlans.keep(server, request, response);
  return response;
}

function mustBeOpen({ prior, proposed, target, block }: Planning): boolean {
  const { ref } = proposed;
  if (proposed.pending.length > 0 && (!ref.apiVersion || !ref.kind || (prior && !namesAnObject(proposed)))) return true;
  if (target && untypableMaps(target.shape, proposed.manifest).length > 0) return true;
  const earlier = block.earlierPlans.of(ref);
  // A saved plan may be a known one, and a known plan is a valid second plan for either.
  if (earlier === 'known' || block.appliesSavedPlan || !target?.shape.custom) return false;
  // The schema may be about to change, or may have changed since the provider started.
  return (
    earlier === 'open' ||
    block.patience.isExpected(subjectOfKind(ref)) ||
    unknownFields(proposed, target.shape, block).length > 0
  );
}

async function onlyCannotType(
  { diagnostics }: Response<'plan'>,
  { proposed, target, block }: Planning,
): Promise<boolean> {
  // The provider stumbles over an unknown value of unknown type, and a running one keeps a definition's old schema.
  const mayFitYet =
    proposed.pending.length > 0 ||
    (target?.shape.custom && (block.appliesSavedPlan || block.earlierPlans.of(proposed.ref) === 'open'));
  const errors = diagnostics.filter(isError).map(({ summary }) => summary);
  if (errors.includes('Namespace required')) return proposed.pending.length > 0 && !namesAnObject(proposed);
  if (!mayFitYet && !errors.every((summary) => CANNOT_TYPE.test(summary))) return false;
  const group = await servedGroup(block, proposed.ref);
  return group !== undefined && (serves(group, proposed.ref) || target?.shape.custom === true);
}
