import type { Value } from '../../plugin/cty';
import { isCompatible } from '../../plugin/cty-compatible';
import { isError } from '../../plugin/diagnostics';
import { responseOf, type Response } from '../../plugin/protocol';
import type { Block, Handler } from '../block';
import type { Candidate } from './first-plans';
import { OPEN_PLAN } from './open-plan';
import { namesAnotherObject } from './replacement';
import { ManifestResource } from './resource';

/**
 * Terraform plans each change again during the apply, and that plan may only fill in unknowns. By then a definition may
 * have changed, and with it the types of a fresh plan. So the first plan is repeated, unless a fresh one only adds to it.
 */
export function repeatingFirstPlan<State extends 'routed' | 'unknown'>(
  plan: Handler<'plan', State>,
): Handler<'plan', State> {
  return async (request, forward, block) => {
    const { clues, firstPlans, provider, appliesSavedPlan }: Block = block;
    const proposed = ManifestResource.in(request.proposed);
    if (!proposed) return plan(request, forward, block);
    const isUnedited =
      Buffer.compare(request.prior?.msgpack ?? Buffer.of(), request.proposed?.msgpack ?? Buffer.of()) === 0;
    const prior = isUnedited ? proposed : ManifestResource.in(request.prior);
    const caller = { server: serverOf(block), maker: provider };
    const candidates = firstPlans.candidates(prior, proposed, caller);

    if (prior && namesAnotherObject(prior, proposed)) {
      clues.renamedLate ||= appliesSavedPlan || candidates.length > 0;
      return plan(request, forward, block);
    }
    const [only, other] = candidates;
    const isCertain =
      only !== undefined && (clues.applying || (only.server !== undefined && only.planned.pending.length === 0));
    if (isCertain && !other && only.planned.pending.length === 0) return repeated(only, proposed);

    const fresh = await plan(request, forward, { ...block, plansAgain: isCertain });
    const failed = fresh.diagnostics.some(isError);
    const replaces = prior !== undefined && fresh.requiresReplace.length > 0;
    const first =
      only && chooseFirst(candidates, failed || replaces ? undefined : ManifestResource.in(fresh.state)?.object);
    const response = first ? repeated(first, proposed) : fresh;
    const isChange = first || (!failed && !replaces && fresh.state !== request.prior);
    if (isChange && response.state && !isCertain)
      firstPlans.add(prior, proposed, { ...caller, state: response.state, private: response.private });
    return response;
  };
}

const serverOf = (block: Block) => (block.state === 'routed' ? block.clusters.manifest.connection.server : undefined);

/** Undefined if the fresh plan will do. The best plan is a valid second one for every candidate. */
function chooseFirst(candidates: readonly Candidate[], fresh: Value | undefined): Candidate | undefined {
  const served = (object: Value) => candidates.filter(({ planned }) => isCompatible(planned.object, object)).length;
  const [best] = candidates.toReversed().toSorted((a, b) => served(b.planned.object) - served(a.planned.object));
  return fresh && best && served(fresh) >= served(best.planned.object) ? undefined : best;
}

/** The provider writes what `object` holds, so a plan that still lacks some of the manifest is left to tfk to write. */
function repeated(first: Candidate, proposed: ManifestResource): Response<'plan'> {
  const own = first.planned.pending.length > 0 ? OPEN_PLAN : first.private;
  return responseOf('plan', { state: proposed.withObject(first.planned.object), private: own });
}
