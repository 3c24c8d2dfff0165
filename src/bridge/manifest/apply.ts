import { messageOf } from '../../errors';
import type { Json } from '../../json/value';
import { toJson } from '../../plugin/cty';
import { fillUnknowns } from '../../plugin/cty-edit';
import { error, warning, withDiagnostics } from '../../plugin/diagnostics';
import { responseOf, type Response } from '../../plugin/protocol';
import { objectIn, unlessItThrows } from '../../reconcile/target';
import { nameOf } from '../../report/describe';
import { normalize } from '../../rewrite/normalize';
import { contentOf } from '../../rewrite/subject';
import { view } from '../../rewrite/view';
import { locateIn, type Handler } from '../block';
import { recordFindings } from '../warnings';
import { mayCreateItself, writeItself } from './own-write';
import { ManifestResource } from './resource';
import { ManifestWrite } from './write';

export const applyManifest: Handler<'apply'> = async (request, forward, block) => {
  const [prior, planned] = [ManifestResource.in(request.prior), ManifestResource.in(request.planned)];
  if (!planned) {
    if (prior) block.report.retract(block.clusters.manifest.connection.server, prior.ref, () => true);
    return forward(request);
  }
  const target = await locateIn(block, planned.ref);
  if (!target) {
    const response = await forward(request);
    const result = ManifestResource.in(response.state);
    return result ? conformed(response, planned, toJson(result.object)) : response;
  }

  const write = new ManifestWrite(target, planned, prior, block);
  const send = (await mayCreateItself(write)) ? () => writeItself(write) : () => forward(request);
  const response = await write.during(send).catch((cause: unknown) => afterCrash(write, cause));
  try {
    return finish(response, write);
  } catch (cause) {
    // Passing the call on now would have the provider refuse to create what exists, and leave it out of the state.
    if (!written(write)) throw cause;
    block.report.unchecked(
      `${nameOf(planned.ref)} was written, but ${(cause as Error).name} inside tfk followed. Please report this.`,
    );
    return conformed(
      { ...response, identity: block.ownAnswers.identityOf(planned.ref) },
      planned,
      planned.manifest ?? null,
    );
  }
};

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
  const actual = result ? aligned(toJson(result.object), write) : object && contentOf(object);
  if (!actual) return response;
  const identity = response.identity ?? block.ownAnswers.identityOf(planned.ref);
  if (outcome?.view)
    block.report.retract(target.cluster.connection.server, planned.ref, ({ rule }) => rule !== 'unknown-field');
  const warnings = recordFindings(block, outcome?.view?.findings ?? []);
  return withDiagnostics(conformed({ ...response, identity }, planned, actual), warnings);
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

function conformed(response: Response<'apply'>, planned: ManifestResource, actual: Json): Response<'apply'> {
  return {
    ...response,
    state: planned.withObject({ type: planned.object.type, raw: fillUnknowns(planned.object, actual) }),
  };
}
