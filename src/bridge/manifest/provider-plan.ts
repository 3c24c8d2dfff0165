import { echo } from '../../cluster/api';
import { dynamicValue } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import { attributePath, type Request, type Response } from '../../plugin/protocol';
import type { Target } from '../../reconcile/target';
import type { Forward, RoutedBlock } from '../block';
import { privateData } from '../claims';
import { isSettled, mended } from './mend';
import { isOpenPlan } from './open-plan';
import { needsReplacement } from './replacement';
import { ManifestResource } from './resource';

/** One call to plan a manifest. */
export interface Planning {
  readonly request: Request<'plan'>;
  readonly prior?: ManifestResource;
  readonly proposed: ManifestResource;
  readonly target?: Target;
  readonly block: RoutedBlock;
}

/** The provider's warnings that it is about to replace an object, which tfk updates. */
const OF_REPLACEMENT = /does not have an associated OpenAPI schema|is an x-kubernetes-preserve-unknown-field/;

/** The provider's plan, mended. It is the prior state itself if nothing would change. */
export async function providerPlan(planning: Planning, forward: Forward<'plan'>): Promise<Response<'plan'>> {
  const { request, prior, proposed, target, block } = planning;
  // The second half of a replacement is handed the first half's private data.
  const own = isOpenPlan(request) ? privateData(false) : request.private;
  const unmarked = { ...request, prior: prior?.unmarked() ?? request.prior, private: own };
  const ask = () => forward(block.openPlan ? { ...unmarked, proposed: proposed.forProvider(target?.shape) } : unmarked);
  // For a kind without a schema the provider dry-runs its own form of the write, even in a namespace that is yet to come.
  const response = await (target?.shape.form === 'free'
    ? block.interceptions.during('PATCH', target.path, echo, ask)
    : ask());
  const answered = ManifestResource.in(response.state);
  if (!answered || response.diagnostics.some(isError)) return response;

  const planned = new ManifestResource({ ...answered.attributes, manifest: proposed.attributes.manifest ?? null });
  const diagnostics = response.diagnostics.filter(({ summary }) => !OF_REPLACEMENT.test(summary));
  const answer = { ...response, diagnostics, state: dynamicValue(planned.attributes) };
  if (!prior) return answer;
  if (needsReplacement(prior, proposed, block)) {
    // After an import, the provider names no path, and would leave the imported object behind.
    return { ...answer, requiresReplace: prior.manifest ? response.requiresReplace : [attributePath('manifest')] };
  }
  const state = isSettled(prior, planned)
    ? request.prior
    : planned.withObject(mended(prior, planned, target?.shape, block));
  return { ...answer, state, requiresReplace: [] };
}
