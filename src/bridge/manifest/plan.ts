import { holdsUnknown, toJson } from '../../plugin/cty';
import { isError, withDiagnostics } from '../../plugin/diagnostics';
import { droppedFields } from '../../rewrite/plan';
import { FREE } from '../../rewrite/shape';
import { locateIn, type Handler } from '../block';
import { recordFindings, recordNote } from '../warnings';
import { isSettled, mended } from './mend';
import { warningsOfPlan } from './plan-warnings';
import { ManifestResource } from './resource';
import { ManifestWrite } from './write';

export const planManifest: Handler<'plan'> = async (request, forward, block) => {
  const [prior, proposed] = [ManifestResource.in(request.prior), ManifestResource.in(request.proposed)];
  if (prior && !proposed) block.report.retract(block.clusters.manifest.connection.server, prior.ref, () => true);
  if (!proposed?.manifest) return forward(request);

  const target = prior && (await locateIn(block, proposed.ref));
  // For a kind without a schema the provider dry-runs its write here, and would meet the conflicts that tfk avoids.
  const response = await (target?.shape.form === 'free' && !holdsUnknown(proposed.attributes.manifest)
    ? new ManifestWrite(target, proposed, prior, block).during(() => forward(request))
    : forward(request));
  const planned = ManifestResource.in(response.state);
  if (!planned || response.diagnostics.some(isError)) return response;

  const settled = prior !== undefined && isSettled(prior, planned);
  const state = settled
    ? request.prior
    : prior
      ? planned.withObject(mended(prior, planned, target?.shape, block))
      : response.state;
  const { findings = [], note } = target ? await warningsOfPlan(target, prior, planned, !settled, block) : {};
  const dropped = droppedFields(
    { ...proposed.intent(FREE, block), declared: proposed.manifest },
    toJson(planned.object),
  );
  return withDiagnostics({ ...response, state }, [
    ...recordNote(block, note),
    ...recordFindings(block, [...findings, ...dropped]),
  ]);
};
