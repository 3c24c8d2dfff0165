import { startsWith, valueAt } from '../../json/path';
import { isCompatible } from '../../plugin/cty-compatible';
import { unknownsIn, withForecasts } from '../../plugin/cty-edit';
import type { Value } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import { responseOf } from '../../plugin/protocol';
import type { Handler } from '../block';
import type { FirstPlan } from './first-plans';
import { sameSettings } from './mend';
import { IDENTITY, namesAnotherObject } from './replacement';
import { ManifestResource } from './resource';

/**
 * Terraform plans each change again during the apply, and that plan may only fill in unknowns. By then a definition may
 * have changed, and with it the type that a fresh plan would have. So the second plan repeats the first.
 */
export function repeatingFirstPlan<State extends 'routed' | 'unknown'>(
  plan: Handler<'plan', State>,
): Handler<'plan', State> {
  return async (request, forward, given) => {
    const block: Parameters<Handler<'plan', 'routed' | 'unknown'>>[2] = given;
    const isUnedited =
      request.prior && request.proposed && Buffer.compare(request.prior.msgpack, request.proposed.msgpack) === 0;
    const proposed = ManifestResource.in(request.proposed);
    if (!proposed) return plan(request, forward, given);
    const prior = isUnedited ? proposed : ManifestResource.in(request.prior);
    const server = block.state === 'routed' ? block.clusters.manifest.connection.server : undefined;
    const mayBeOwn = (each: FirstPlan) =>
      each.maker !== block.provider && (each.server ? each.server === server : block.clues.applying);
    const first = block.firstPlans.find(prior, proposed, mayBeOwn);
    const planned = ManifestResource.in(first?.state);

    const isRenamed = prior !== undefined && namesAnotherObject(prior, proposed);
    block.clues.renamedLate ||= isRenamed && (first !== undefined || block.appliesSavedPlan);
    if (!first || !planned || isRenamed) {
      const response = await plan(request, forward, given);
      const { state, diagnostics, requiresReplace } = response;
      const replaces = prior !== undefined && requiresReplace.length > 0;
      if (state && state !== request.prior && !diagnostics.some(isError) && !replaces)
        block.firstPlans.add(prior, proposed, { state, private: response.private, server, maker: block.provider });
      return response;
    }

    // What was unknown has turned out as it was before, so there may be nothing to write.
    if (
      prior &&
      planned.pending.length > 0 &&
      sameSettings(prior, proposed) &&
      isCompatible(planned.object, prior.object)
    ) {
      const fresh = await plan(request, forward, given);
      if (fresh.state === request.prior) return fresh;
    }
    const object = planned.pending.length > 0 ? withIdentity(planned.object, proposed) : planned.object;
    return responseOf('plan', { state: proposed.withObject(object), private: first.private });
  };
}

/** The provider finds the object by its planned name. */
function withIdentity(object: Value, { ref }: ManifestResource): Value {
  const { apiVersion, kind, ...metadata } = ref;
  const unknown = unknownsIn(object).filter((path) => IDENTITY.some((part) => startsWith(path, part)));
  const known = unknown.map((path) => ({ path, value: valueAt({ apiVersion, kind, metadata }, path) || undefined }));
  return { type: object.type, raw: withForecasts(object, known) };
}
