import type { Send } from '../../cluster/api';
import { apply, readBeforeWrite } from '../../reconcile/apply';
import { unlessItThrows, type Outcome, type Target } from '../../reconcile/target';
import type { Maybe } from '../../rewrite/json';
import { normalize } from '../../rewrite/normalize';
import { view } from '../../rewrite/view';
import { parseObject } from '../../wire/json';
import type { Message } from '../../wire/protobuf';
import { locateIn, withWarnings, type CallContext, type Handler } from '../context';
import { readAttributes, toJson, withAttributes, wrap } from '../cty';
import { fillUnknowns } from '../cty-edit';
import { APPLY, APPLY_ANSWER } from '../protocol';
import { ManifestResource } from './resource';

export const applyManifest: Handler = async (request, forward, context) => {
  const prior = ManifestResource.of(readAttributes(request, APPLY.prior));
  const planned = ManifestResource.of(readAttributes(request, APPLY.planned));
  const { server } = context.clusters.manifest.connection;
  if (!planned) {
    if (prior) context.report.retract(server, prior.ref, () => true);
    return forward(request);
  }

  const target = await locateIn(context, planned.ref);
  let outcome: Outcome | undefined;
  const intercept = target && interceptWrite(target, planned, prior, context, (result) => (outcome = result));
  const answer = await (target
    ? context.interceptions.during('PATCH', target.path, intercept, () => forward(request))
    : forward(request));

  const result = ManifestResource.of(readAttributes(answer, APPLY_ANSWER.state));
  if (!result) return answer;
  const actual = toJson(result.object);
  // The reads of a wait block saw the truth, so their result is still to be aligned with the manifest.
  const aligned =
    target &&
    planned.waits &&
    unlessItThrows(context.report, planned.ref, () => {
      const live = normalize(actual, target.shape);
      return view(planned.intent(target.shape, context), live, live).object;
    });
  if (outcome?.view) context.report.retract(server, planned.ref, ({ rule }) => rule !== 'unknown-field');
  const warnings = context.report.record(server, outcome?.view?.findings ?? []);
  return withWarnings(conform(answer, planned, aligned || actual), APPLY_ANSWER.diagnostics, warnings);
};

function conform(answer: Message, planned: ManifestResource, actual: Maybe): Message {
  const object = wrap({ type: planned.object.type, raw: fillUnknowns(planned.object, actual) });
  return withAttributes(answer, APPLY_ANSWER.state, { ...planned.attributes, object });
}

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
