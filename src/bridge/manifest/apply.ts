import { messageOf } from '../../errors';
import { equal, fieldsOf, isObject, type Json } from '../../json/value';
import { infer, isAttributes, isUnknown, type Value } from '../../plugin/cty';
import { completed } from '../../plugin/cty-edit';
import type { Reply } from '../../cluster/api';
import { rivalsIn } from '../../cluster/refusal';
import { afterConflict } from '../../report/refusal';
import { error, isError, warning, withDiagnostics, type Diagnostic } from '../../plugin/diagnostics';
import { responseOf, type Request, type Response } from '../../plugin/protocol';
import { objectIn, unlessItThrows } from '../../reconcile/target';
import { nameOf } from '../../report/describe';
import { normalize } from '../../rewrite/normalize';
import { contentOf } from '../../rewrite/subject';
import { view } from '../../rewrite/view';
import { GAVE_WAY } from '../../terraform/second-pass';
import type { Forward, Handler, RoutedBlock } from '../block';
import { manifestExposure, recordFindings } from '../warnings';
import { unsentParts } from './choose-plan';
import { isAboutAddresses } from '../claims';
import { explainingWait } from '../waiting';
import { destroyManifest } from './destroy';
import { findKind } from './find-kind';
import { subjectMadeBy } from './missing-kind';
import { isOpenPlan } from './open-plan';
import { mayCreateItself, writeItself, writeOpenPlan } from './own-write';
import { awaitKind, gaveWay } from './readiness';
import { ManifestResource } from './resource';
import { withoutTakenValues } from './taking';
import { typedObject } from './typing';
import { ManifestWrite } from './write';

export const applyManifest: Handler<'apply'> = async (request, forward, block) => {
  const [prior, planned] = [ManifestResource.in(request.prior), ManifestResource.in(request.planned)];
  if (!planned) {
    if (!prior) return forward(request);
    const find = async () => (await findKind(block, prior.stored)).target;
    return explainingWait(destroyManifest(request, forward, prior, block), block, manifestExposure(block), find);
  }
  const subject = subjectMadeBy(planned);
  if (subject) block.patience.started(subject);
  const { target, refusal } = await awaitKind(planned, block);
  if (refusal) return responseOf('apply', { state: request.prior, identity: request.identity, diagnostics: [refusal] });
  if (!target) return applyWithoutSchema(request, forward, planned, block);

  const write = new ManifestWrite(target, planned, prior, block);
  const send = isOpen(request, planned)
    ? () => writeOpenPlan(write, request, forward)
    : (await mayCreateItself(write))
      ? () => writeItself(write)
      : () => forward(request);
  const writing = write.during(send).catch((cause: unknown) => afterCrash(write, cause));
  const response = await (planned.waits
    ? explainingWait(writing, block, manifestExposure(block), () => written(write) && target)
    : writing);
  try {
    return finish(response, write);
  } catch (cause) {
    // Passing the call on now would have the provider refuse to create what exists, and leave it out of the state.
    if (!written(write)) throw cause;
    block.report.unchecked(
      `${nameOf(planned.ref)} was written, but ${(cause as Error).name} inside tfk followed. Please report this.`,
    );
    const identity = block.ownAnswers.identityOf(target.object);
    return conformed({ ...response, identity }, planned, planned.manifest ?? null);
  }
};

/** An open plan that an earlier tfk saved has no private data to say so. Its `object` lacks whole parts of the manifest. */
function isOpen(request: Request<'apply'>, { object: { raw }, manifest }: ManifestResource): boolean {
  return isOpenPlan(request) || !isAttributes(raw) || fieldsOf(manifest).some(([key]) => isUnknown(raw[key]));
}

async function applyWithoutSchema(
  request: Request<'apply'>,
  forward: Forward<'apply'>,
  planned: ManifestResource,
  block: RoutedBlock,
) {
  const open = isOpen(request, planned);
  if (open) block.renewProvider(Date.now());
  const response = await forward(open ? { ...request, planned: planned.withObject(infer(planned.manifest)) } : request);
  const result = ManifestResource.in(response.state);
  return result ? conformed(response, planned, result.content, () => result.object) : response;
}

const written = ({ outcome }: ManifestWrite) => outcome && (outcome.view?.object ?? objectIn(outcome.reply));

function afterCrash(write: ManifestWrite, cause: unknown): Response<'apply'> {
  if (!written(write)) throw cause;
  const detail = 'The object was written before the provider failed, and is in the state.';
  return responseOf('apply', { diagnostics: [(write.planned.waits ? error : warning)(messageOf(cause), detail)] });
}

function finish(response: Response<'apply'>, write: ManifestWrite): Response<'apply'> {
  const { target, planned, block, outcome } = write;
  const [result, object] = [ManifestResource.in(response.state), written(write)];
  // If tfk made the write itself, or the provider failed after it, there is no result. The object still reaches the state.
  const actual = result && !write.hidesMaps ? aligned(result.content, write) : object && contentOf(object);
  if (!isObject(actual)) {
    // Only a summary reaches Terraform's log, from which tfk learns whether a second pass would help.
    const diagnostics = response.diagnostics.map((each) =>
      each.detail.includes(GAVE_WAY) ? gaveWay(each.detail) : withCure(each, outcome?.reply),
    );
    if (!write.isHalfTaken || !write.prior) return { ...response, diagnostics };
    block.report.notice(
      `the takeover of ${nameOf(planned.ref)} broke off and could not be undone. The next apply completes it.`,
    );
    return { ...response, diagnostics, state: withoutTakenValues(write.prior, planned, target.shape) };
  }
  const identity = response.identity ?? block.ownAnswers.identityOf(target.object);
  if (outcome?.view)
    block.report.retract(target.cluster.connection.server, target.object, (each) => !isAboutAddresses(each));
  const findings = [
    ...(outcome?.view?.findings ?? []),
    ...write.leftWithOthers,
    ...unsentParts(planned, target.shape, block),
  ];
  const warnings = recordFindings(block, manifestExposure(block), findings, planned.accepted);
  const typed = () => (result && equal(result.content, actual) ? result.object : typedObject(target.shape, actual));
  return withDiagnostics(conformed({ ...response, identity }, planned, actual, typed), warnings);
}

function withCure(diagnostic: Diagnostic, reply: Reply | undefined): Diagnostic {
  if (!reply || !isError(diagnostic) || rivalsIn(reply).length === 0) return diagnostic;
  return { ...diagnostic, detail: `${diagnostic.detail}\n\ntfk: ${afterConflict(reply)}` };
}

/** The reads of a wait block saw the truth, so their result is still to be aligned with the manifest. */
function aligned(actual: Json, { target, planned, block }: ManifestWrite): Json {
  if (!planned.waits) return actual;
  const align = () => {
    const live = normalize(actual, target.shape);
    return view(planned.intent(target.shape, block), live, live).object;
  };
  return unlessItThrows(block.report, planned.ref, align) ?? actual;
}

function conformed(
  response: Response<'apply'>,
  planned: ManifestResource,
  actual: Json,
  typed = (): Value => infer(actual),
): Response<'apply'> {
  return { ...response, state: planned.withObject(completed(planned.object, actual, typed)) };
}
