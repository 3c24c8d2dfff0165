import type { Served } from '../../cluster/discovery';
import { field } from '../../json/value';
import { isError, withDiagnostics, type Diagnostic } from '../../plugin/diagnostics';
import { responseOf, type Response } from '../../plugin/protocol';
import { unsentStatus } from '../../rewrite/plan';
import { FREE } from '../../rewrite/shape';
import type { Handler } from '../block';
import { recordFindings, recordNote } from '../warnings';
import { choosePlan, unknownFields } from './choose-plan';
import { findKind } from './find-kind';
import { neverComing, subjectMadeBy, subjectOfKind } from './missing-kind';
import { isOpen, openPlan } from './open-plan';
import { warningsOfPlan } from './plan-warnings';
import type { Planning } from './provider-plan';
import { ManifestResource } from './resource';

export const planManifest: Handler<'plan'> = async (request, forward, block) => {
  const [prior, proposed] = [ManifestResource.in(request.prior), ManifestResource.in(request.proposed)];
  if (prior && !proposed) block.report.retract(block.clusters.manifest.connection.server, prior.stored, () => true);
  if (!proposed) return forward(request);

  block.missingKinds.heard();
  const { target, instead } = await findKind(block, proposed.ref);
  const planning = { request, prior, proposed, target, block };
  const subject = subjectMadeBy(proposed);
  // A large definition takes seconds to plan, and its resources may be waiting to hear of it.
  if (subject && !prior) block.patience.expect(subject);
  const response = await (instead ? planMissing(planning, instead) : choosePlan(planning, forward));
  block.missingKinds.heard();
  if (!response.state || response.diagnostics.some(isError)) return response;
  if (subject && response.state !== request.prior) block.patience.expect(subject);
  return withDiagnostics(response, await warningsFor(response, planning));
};

async function planMissing({ prior, proposed, block }: Planning, group: readonly Served[]): Promise<Response<'plan'>> {
  const refusal = block.appliesSavedPlan ? undefined : await neverComing(block, proposed.ref, group);
  if (refusal) return responseOf('plan', { diagnostics: [refusal] });
  const isFirstPlan = !block.appliesSavedPlan && !block.earlierPlans.of(proposed.ref);
  const notes = isFirstPlan ? await block.missingKinds.notesFor(proposed.ref, block) : [];
  return withDiagnostics(
    openPlan(prior, proposed, block),
    notes.flatMap((note) => recordNote(block, note)),
  );
}

async function warningsFor(response: Response<'plan'>, planning: Planning): Promise<Diagnostic[]> {
  const { request, prior, proposed, target, block } = planning;
  const settled = response.state === request.prior;
  const planned = settled ? prior : ManifestResource.in(response.state);
  if (!planned || !proposed.manifest) return [];
  const replaces = response.requiresReplace.length > 0;
  const { findings = [], note } =
    target && prior ? await warningsOfPlan(target, prior, proposed, { settled, replaces }, block) : {};

  const shape = target?.shape ?? FREE;
  const mayBeAdded = block.patience.isExpected(subjectOfKind(proposed.ref));
  // A provider that started before the definition changed lacks fields that the server has.
  const object = isOpen(planned) || (shape.custom && !settled) ? undefined : planned.content;
  const dropped = mayBeAdded && !settled ? [] : unknownFields(proposed, shape, block, object);
  const status = unsentStatus(proposed.intent(FREE, block), field(proposed.written, 'status'));
  return [
    ...recordNote(block, note),
    ...recordFindings(block, [...findings, ...dropped, ...status], proposed.accepted),
  ];
}
