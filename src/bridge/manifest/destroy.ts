import { withJsonAt } from '../../plugin/cty-edit';
import { isError } from '../../plugin/diagnostics';
import { GrpcFailure } from '../../plugin/grpc';
import { responseOf, type Request, type Response } from '../../plugin/protocol';
import type { Forward, RoutedBlock } from '../block';
import { isAboutAddresses } from '../claims';
import { serves, servedGroup } from './find-kind';
import type { ManifestResource } from './resource';
import { traceObject } from './vanished';

/** The provider cannot delete through a version that is no longer served. Its definition may have gone a moment ago. */
export async function destroyManifest(
  request: Request<'apply'>,
  forward: Forward<'apply'>,
  prior: ManifestResource,
  block: RoutedBlock,
): Promise<Response<'apply'>> {
  block.report.retract(block.clusters.manifest.connection.server, prior.stored, (each) => !isAboutAddresses(each));
  const first = forward(request);
  const failed = await first.then(
    ({ diagnostics }) => diagnostics.some(isError),
    (cause) => cause instanceof GrpcFailure,
  );
  const group = failed && block.openPlan ? await servedGroup(block, prior.stored) : undefined;
  const fate = group && !serves(group, prior.stored) ? await traceObject(block, prior.stored, group) : undefined;
  if (!fate) return first;
  if (fate === 'gone') return responseOf('apply', { state: request.planned });
  block.renewProvider(Date.now());
  return forward({ ...request, prior: prior.withObject(withJsonAt(prior.object, ['apiVersion'], fate.apiVersion)) });
}
