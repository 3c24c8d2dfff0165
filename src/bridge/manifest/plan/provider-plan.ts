import { echo } from '../../../cluster/api';
import { isError } from '../../../plugin/diagnostics';
import { attributePath, type Request, type Response } from '../../../plugin/protocol';
import type { Forward, Needs } from '../../block';
import { findKind, type FindsKinds } from '../find-kind';
import { needsReplacement } from '../identity';
import { isLean } from '../../../object/lean';
import { inFullTypes } from '../object-setting';
import { forProvider } from '../private';
import { ManifestResource } from '../resource';
import type { Plan } from './call';
import type { PlanFacts } from './decide';
import { leavesAsItIs, mended, revealed } from './mend';

export type AsksProvider = FindsKinds & Needs<'interceptions' | 'command'>;

/** The provider's warnings that it is about to replace an object, which tfk updates. */
const OF_REPLACEMENT = /does not have an associated OpenAPI schema|is an x-kubernetes-preserve-unknown-field/;

export async function askProvider(
  request: Request<'plan'>,
  forward: Forward<'plan'>,
  facts: PlanFacts,
  block: AsksProvider,
): Promise<Response<'plan'>> {
  const { proposed, target } = facts;
  const prior = revealed(facts);
  const shapeOfState = prior && isLean(prior.object) ? (await findKind(block, prior.held)).target?.shape : undefined;
  const encoded = (resource: ManifestResource) => inFullTypes(resource, shapeOfState).marked({}).encoded;
  const ask = () =>
    forward({
      ...request,
      prior: prior ? encoded(prior) : request.prior,
      proposed: encoded(proposed.forProvider(target?.shape)),
      private: forProvider(request),
    });
  // For a kind without a schema the provider dry-runs its own form of the write, even in a namespace that is yet to come.
  return target?.shape.form === 'free' ? block.interceptions.during('PATCH', target.path, echo, ask) : ask();
}

/** The provider's plan, mended. */
export function providerPlan(response: Response<'plan'>, facts: PlanFacts, block: AsksProvider): Plan {
  const object = ManifestResource.in(response.state)?.object;
  if (!object || response.diagnostics.some(isError)) return { action: 'fail', answer: response };
  const diagnostics = response.diagnostics.filter(({ summary }) => !OF_REPLACEMENT.test(summary));
  const answer = { ...response, diagnostics, requiresReplace: [] };
  const [prior, planned] = [revealed(facts), facts.proposed.withObject(object)];
  if (!prior) return { action: 'write', object, answer };
  if (needsReplacement(prior, planned, block)) {
    // After an import, the provider names no path, and would leave the imported object behind.
    const requiresReplace = prior.manifest ? response.requiresReplace : [attributePath('manifest')];
    return { action: 'replace', object, answer: { ...answer, requiresReplace } };
  }
  if (leavesAsItIs(prior, planned)) return { action: 'none', answer };
  return { action: 'write', object: mended(prior, planned, facts.target?.shape, facts), answer };
}
