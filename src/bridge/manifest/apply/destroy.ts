import { withJsonAt } from '../../../plugin/cty-edit';
import { isError } from '../../../plugin/diagnostics';
import { GrpcFailure } from '../../../plugin/grpc';
import { responseOf, type Request, type Response } from '../../../plugin/protocol';
import { nameOf } from '../../../report/describe';
import type { Forward, Needs } from '../../block';
import { noProof } from '../../misses';
import type { ManifestResource } from '../resource';
import { traceObject } from '../vanished';

export type Destroys = Needs<'clusters' | 'misses' | 'renewProvider'>;

/** The provider cannot delete through a version that is no longer served. Its definition may have gone a moment ago. */
export async function destroyManifest(
  request: Request<'apply'>,
  forward: Forward<'apply'>,
  prior: ManifestResource,
  block: Destroys,
): Promise<Response<'apply'>> {
  const object = prior.held;
  const first = forward({ ...request, prior: prior.marked({}).encoded });
  const failed = await first.then(
    ({ diagnostics }) => diagnostics.some(isError),
    (cause) => cause instanceof GrpcFailure,
  );
  if (!failed && !block.misses.doubts(object)) return first;

  const fate = await traceObject(block, object);
  if (fate === 'gone') return responseOf('apply', { state: request.planned });
  if (fate && fate.apiVersion !== object.apiVersion) {
    block.renewProvider(Date.now());
    const state = prior.withObject(withJsonAt(prior.object, ['apiVersion'], fate.apiVersion));
    const second = await forward({ ...request, prior: state.marked({}).encoded });
    if (!block.misses.doubts({ ...object, apiVersion: fate.apiVersion })) return second;
  } else if (failed) return first;
  const diagnostics = [noProof(`Error deleting resource ${nameOf(object)}`, object.apiVersion)];
  return responseOf('apply', { state: request.prior, identity: request.identity, diagnostics });
}
