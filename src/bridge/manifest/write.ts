import { APPLY_PATCH, type Send } from '../../cluster/api';
import { apply, readBeforeWrite } from '../../reconcile/apply';
import { unlessItThrows, type Outcome, type Target } from '../../reconcile/target';
import { itemsOf } from '../../json/value';
import { TOKEN_SECRET } from '../../rewrite/secret';
import { parseObject, toBytes } from '../../json/text';
import { answersItself, type CallContext } from '../block';
import { plainJson } from '../../plugin/cty';
import { fillUnknowns } from '../../plugin/cty-edit';
import type { ManifestResource } from './resource';
import { isUnchanged } from './unchanged';

/** Answers the provider's own write. */
export function interceptWrite(
  target: Target,
  planned: ManifestResource,
  prior: ManifestResource | undefined,
  context: CallContext,
  onOutcome?: (outcome: Outcome) => void,
): Send {
  return async (request) => {
    const sent = request.body && parseObject(request.body);
    const intent = unlessItThrows(context.report, planned.ref, () =>
      planned.intent(target.shape, context, prior, sent),
    );
    if (!intent) return target.cluster.send(request);
    // Before a create, the provider has just seen that there is no such object.
    const { live, refused } = prior ? await readBeforeWrite(target) : {};
    if (refused) return refused;
    const outcome = await apply(target, request, intent, live);
    onOutcome?.(outcome);
    return outcome.reply;
  };
}

/**
 * The provider sends five requests a second, and a create takes two. tfk sends them itself where the provider would do
 * nothing more, and where the plan proves that both would send the same.
 */
export async function mayCreateItself(
  target: Target,
  planned: ManifestResource,
  context: CallContext,
): Promise<boolean> {
  const hasTimeouts = itemsOf(plainJson(planned.attributes.timeouts)).length > 0;
  if (!answersItself(context) || planned.waits || hasTimeouts || planned.manifest?.type === TOKEN_SECRET) return false;
  const { declared } = planned.intent(target.shape, context);
  const filled = { type: planned.object.type, raw: fillUnknowns(planned.object, declared) };
  if (!isUnchanged(filled, declared, target.shape)) return false;
  // The provider has the words for an object that exists, and for a read that fails.
  const existing = await target.cluster.ask({ method: 'GET', path: target.path }).catch(() => undefined);
  return existing?.status === 404;
}

export function create(target: Target, planned: ManifestResource, context: CallContext): Promise<Outcome> {
  const { name, force } = planned.fieldManager;
  const intent = planned.intent(target.shape, context);
  const query = new URLSearchParams({ fieldManager: name, force: String(force) });
  const headers = { accept: 'application/json', 'content-type': APPLY_PATCH, 'user-agent': 'tfk' };
  const request = {
    method: 'PATCH',
    path: `${target.path}?${query.toString()}`,
    headers,
    body: toBytes(intent.declared),
  };
  return apply(target, request, intent, undefined);
}
