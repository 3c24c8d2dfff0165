import type { Served } from '../../cluster/discovery';
import { isError, withDiagnostics, type Diagnostic } from '../../plugin/diagnostics';
import { attributePath, responseOf, type Response } from '../../plugin/protocol';
import { FREE } from '../../rewrite/shape';
import type { Handler } from '../block';
import { manifestExposure, recordFindings, recordNote } from '../warnings';
import { choosePlan, unsentParts } from './choose-plan';
import { findKind } from './find-kind';
import { comingShape, neverComing, subjectMadeBy, subjectOfKind } from './missing-kind';
import { openPlan } from './open-plan';
import type { Note } from '../../report/note';
import type { Finding } from '../../rewrite/finding';
import { continuesReplacement, isAboutAddresses, recognisable } from '../claims';
import { foresee } from './foresight';
import { mayBeReplaced, namesAnObject, unknownIdentity } from './replacement';
import type { Planning } from './provider-plan';
import { ManifestResource } from './resource';

export const planManifest: Handler<'plan'> = async (request, forward, block) => {
  const prior = ManifestResource.in(request.prior);
  const unedited =
    request.prior && request.proposed && Buffer.compare(request.prior.msgpack, request.proposed.msgpack) === 0;
  const proposed = unedited ? prior : ManifestResource.in(request.proposed);
  if (!proposed) {
    if (!prior) return forward(request);
    block.report.retract(block.clusters.manifest.connection.server, prior.stored, (each) => !isAboutAddresses(each));
    const clashes = block.claims.planned(prior.stored, undefined);
    return withDiagnostics(
      await forward(request),
      clashes.flatMap((note) => recordNote(block, note)),
    );
  }

  // After an import, ignore_changes copies the state's lack of a manifest. That names no other object, and none to write.
  if (!proposed.manifest && proposed.pending.length === 0) return forward(request);

  block.missingKinds.heard();
  const { target, instead } = await findKind(block, proposed.ref);
  const planning = { request, prior, proposed, target, block };
  const subject = subjectMadeBy(proposed);
  // A large definition takes seconds to plan, and its resources may be waiting to hear of it.
  const expectDefinition = () => {
    if (subject) block.patience.expect(subject);
    if (subject && proposed.manifest && proposed.pending.length === 0)
      block.definitions.set(subject, proposed.manifest);
  };
  if (!prior) expectDefinition();
  const response = await (instead ? planMissing(planning, instead) : choosePlan(planning, forward));
  block.missingKinds.heard();
  if (!response.state || response.diagnostics.some(isError)) return response;
  if (response.state !== request.prior) expectDefinition();

  const settled = response.state === request.prior;
  const replaces = prior !== undefined && response.requiresReplace.length > 0;
  const {
    findings = [],
    notes = [],
    replace,
  } = target && proposed.manifest ? await foresee(planning, target, { settled, replaces }) : {};
  const { server } = block.clusters.manifest.connection;
  const mayReplace = prior && !replaces && unknownIdentity(prior, proposed).length > 0;
  const diagnostics = [
    ...clashesOf(planning, replaces).flatMap((each) => recordNote(block, each)),
    ...notes.flatMap((note) => tell(note, planning)),
    ...recordNote(block, mayReplace ? mayBeReplaced(prior.stored, server) : undefined),
    ...recordFindings(block, manifestExposure(block), [...findings, ...unsent(planning, settled)], proposed.accepted),
  ];
  const requiresReplace = replace ? ['manifest', 'object'].map(attributePath) : response.requiresReplace;
  return withDiagnostics({ ...(prior ? recognisable(response) : response), requiresReplace }, diagnostics);
};

async function planMissing({ prior, proposed, block }: Planning, group: readonly Served[]): Promise<Response<'plan'>> {
  const refusal = block.appliesSavedPlan ? undefined : await neverComing(block, proposed.ref, group);
  if (refusal) return responseOf('plan', { diagnostics: [refusal] });
  const notes =
    block.appliesSavedPlan || block.plansAgain ? [] : await block.missingKinds.notesFor(proposed.ref, block);
  return withDiagnostics(
    openPlan(prior, proposed, await comingShape(proposed.ref, block), block),
    notes.flatMap((note) => recordNote(block, note)),
  );
}

function clashesOf({ request, prior, proposed, target, block }: Planning, replaces: boolean): Note[] {
  if (block.appliesSavedPlan || (!prior && continuesReplacement(request))) return [];
  const wanted = proposed.ref.name && namesAnObject(proposed) ? (target?.object ?? proposed.ref) : undefined;
  const shared = wanted && block.claims.applies(wanted, proposed.fieldManager.name, 'manifest');
  return [...block.claims.planned(replaces ? prior?.stored : undefined, wanted), ...(shared ? [shared] : [])];
}

function tell(note: Note, { request, prior, block }: Planning): Diagnostic[] {
  // Terraform drops the warnings of a replacement's second plan. And -replace may be meant for this very resource.
  const later = prior ? note.rule === 'immutable' && block.replacesByFlag : continuesReplacement(request);
  if (later) block.report.defer(note);
  return later ? [] : recordNote(block, note);
}

function unsent({ proposed, target, block }: Planning, settled: boolean): Finding[] {
  const mayBeAdded = !settled && block.patience.isExpected(subjectOfKind(proposed.ref));
  return unsentParts(proposed, mayBeAdded ? FREE : (target?.shape ?? FREE), block);
}
