import { withJsonAt } from '../../plugin/cty-edit';
import { isError } from '../../plugin/diagnostics';
import { GrpcFailure } from '../../plugin/grpc';
import { responseOf, type Request, type Response } from '../../plugin/protocol';
import { nameOf } from '../../report/describe';
import type { Forward, RoutedBlock } from '../block';
import { isAboutAddresses } from '../claims';
import { noProof } from '../misses';
import type { ManifestResource } from './resource';
import { traceObject } from './vanished';

/** The provider cannot delete through a version that is no longer served. Its definition may have gone a moment ago. */
export async function destroyManifest(
  request: Request<'apply'>,
  forward: Forward<'apply'>,
  prior: ManifestResource,
  block: RoutedBlock,
): Promise<Response<'apply'>> {
  const object = prior.stored;
  block.report.retract(block.clusters.manifest.connection.server, object, (each) => !isAboutAddresses(each));
  const first = forward(request);
  const failed = await first.then(
    ({ diagnostics }) => diagnostics.some(isError),
    (cause) => cause instanceof GrpcFailure,
  );
  if (failed ? !block.openPlan : !block.misses.doubtsManifest(object)) return first;

  const fate = await traceObject(block, object);
  if (fate === 'gone') return responseOf('apply', { state: request.planned });
  if (fate && fate.apiVersion !== object.apiVersion) {
    block.renewProvider(Date.now());
    const state = prior.withObject(withJsonAt(prior.object, ['apiVersion'], fate.apiVersion));
    const second = await forward({ ...request, prior: state });
    if (!block.misses.doubtsManifest({ ...object, apiVersion: fate.apiVersion })) return second;
  } else if (failed) return first;
  const diagnostics = [noProof(`Error deleting resource ${nameOf(object)}`, object.apiVersion)];
  return responseOf('apply', { state: request.prior, identity: request.identity, diagnostics });
}
