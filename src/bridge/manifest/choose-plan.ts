import { field } from '../../json/value';
import { isError } from '../../plugin/diagnostics';
import { GrpcFailure } from '../../plugin/grpc';
import { responseOf, type Response } from '../../plugin/protocol';
import { nameOf } from '../../report/describe';
import type { Finding } from '../../rewrite/finding';
import { plansNothing, unknownFields, unsentStatus } from '../../rewrite/plan';
import { FREE, type Shape } from '../../rewrite/shape';
import { answersItself, type Block, type Forward } from '../block';
import { serves, servedGroup } from './find-kind';
import { sameSettings } from './mend';
import { comingShape, subjectOfKind } from './missing-kind';
import { openPlan } from './open-plan';
import { providerPlan, type Planning } from './provider-plan';
import { namesAnObject } from './replacement';
import type { ManifestResource } from './resource';
import { untypableMaps } from './typing';

/** The provider's errors that say nothing against the manifest. */
const CANNOT_TYPE =
  /GroupVersion(Kind|Resource)|^Failed to (update proposed state|backfill|set computed|assemble)|^Dry-run failed/;

/** The declared fields that the schema lacks. */
export function unknownFieldsIn(resource: ManifestResource, shape: Shape, block: Block): Finding[] {
  return unknownFields({ ...resource.intent(FREE, block), shape, declared: resource.sendable(shape) ?? {} });
}

/** What the manifest declares and no apply sends. */
export function unsentParts(resource: ManifestResource, shape: Shape, block: Block): Finding[] {
  if (!resource.manifest) return [];
  const status = unsentStatus(resource.intent(FREE, block), field(resource.written, 'status'));
  return [...unknownFieldsIn(resource, shape, block), ...status];
}

/** Who plans a manifest whose kind is not known to be missing: the provider wherever it can, and else tfk. */
export async function choosePlan(planning: Planning, forward: Forward<'plan'>): Promise<Response<'plan'>> {
  const { request, prior, proposed, target, block } = planning;
  const isSettled = () =>
    prior && target && sameSettings(prior, proposed) && plansNothing(proposed.intent(target.shape, block, prior));
  const ownPlan = async () =>
    isSettled()
      ? responseOf('plan', { state: request.prior })
      : openPlan(prior, proposed, (await comingShape(proposed.ref, block)) ?? target?.shape, block);
  if (answersItself(block) && isSettled()) return responseOf('plan', { state: request.prior });
  if (!block.openPlan) return providerPlan(planning, forward);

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
  const failed = response.diagnostics.some(isError);
  return failed && (await onlyCannotType(response, planning)) ? ownPlan() : response;
}

function mustBeOpen({ prior, proposed, target, block }: Planning): boolean {
  const { ref } = proposed;
  if (proposed.pending.length > 0 && (!ref.apiVersion || !ref.kind || (prior && !namesAnObject(proposed)))) return true;
  if (target && untypableMaps(target.shape, proposed.manifest).length > 0) return true;
  if (!target?.shape.custom) return false;
  // The schema may be about to change.
  return block.patience.isExpected(subjectOfKind(ref)) || unknownFieldsIn(proposed, target.shape, block).length > 0;
}

async function onlyCannotType(
  { diagnostics }: Response<'plan'>,
  { proposed, target, block }: Planning,
): Promise<boolean> {
  // The provider stumbles over an unknown value of unknown type, and a running one keeps a definition's old schema.
  const mayFitYet = proposed.pending.length > 0 || (target?.shape.custom && block.clues.applying);
  const errors = diagnostics.filter(isError).map(({ summary }) => summary);
  if (errors.includes('Namespace required')) return proposed.pending.length > 0 && !namesAnObject(proposed);
  if (!mayFitYet && !errors.every((summary) => CANNOT_TYPE.test(summary))) return false;
  const group = await servedGroup(block, proposed.ref);
  return group !== undefined && (serves(group, proposed.ref) || target?.shape.custom === true);
}
