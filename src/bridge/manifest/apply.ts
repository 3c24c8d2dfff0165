import { messageOf } from '../../errors';
import { objectIn, unlessItThrows, type Outcome, type Target } from '../../reconcile/target';
import { nameOf } from '../../report/describe';
import type { Json } from '../../json/value';
import { normalize } from '../../rewrite/normalize';
import { contentOf } from '../../rewrite/subject';
import { view } from '../../rewrite/view';
import { Message } from '../../wire/protobuf';
import { locateIn, withWarnings, type CallContext, type Handler } from '../block';
import { readAttributes, toJson, withAttributes, wrap } from '../../plugin/cty';
import { fillUnknowns } from '../../plugin/cty-edit';
import { APPLY, APPLY_ANSWER, withDiagnostics } from '../../plugin/protocol';
import { replayingOnce } from './replay';
import { ManifestResource } from './resource';
import { create, interceptWrite, mayCreateItself } from './write';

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
  const keep = (result: Outcome) => (outcome = result);
  const early =
    target && !prior && (await mayCreateItself(target, planned, context))
      ? create(target, planned, context).then(keep)
      : undefined;
  await early?.catch(() => {});

  const written = () => outcome && (outcome.view?.object ?? objectIn(outcome.reply));
  let answer = new Message();
  try {
    const intercept = target && replayingOnce(early, interceptWrite(target, planned, prior, context, keep));
    if (!target) answer = await forward(request);
    else if (!written())
      answer = await context.interceptions.during('PATCH', target.path, intercept, () => forward(request));
  } catch (error) {
    if (!written()) throw error;
    const severity = planned.waits ? 'error' : 'warning';
    const detail = 'The object was written before the provider failed, and is in the state.';
    answer = withDiagnostics(answer, APPLY_ANSWER.diagnostics, [{ severity, summary: messageOf(error), detail }]);
  }

  try {
    return finish(answer, planned, target, outcome, context);
  } catch (error) {
    // Passing the call on now would have the provider refuse to create what exists, and leave it out of the state.
    if (!written()) throw error;
    context.report.unchecked(
      `${nameOf(planned.ref)} was written, but ${(error as Error).name} inside tfk followed. Please report this.`,
    );
    return context.ownAnswers.withIdentity(
      conform(answer, planned, planned.manifest ?? null),
      APPLY_ANSWER.identity,
      planned.ref,
    );
  }
};

function finish(
  given: Message,
  planned: ManifestResource,
  target: Target | undefined,
  outcome: Outcome | undefined,
  context: CallContext,
): Message {
  const { server } = context.clusters.manifest.connection;
  const result = ManifestResource.of(readAttributes(given, APPLY_ANSWER.state));
  const object = outcome && (outcome.view?.object ?? objectIn(outcome.reply));
  let answer = given;
  if (result) answer = conform(answer, planned, aligned(toJson(result.object), planned, target, context));
  else if (object) {
    // tfk made the write itself, or the provider failed after it. Either way the object has to reach the state.
    answer = conform(answer, planned, contentOf(object));
    answer = context.ownAnswers.withIdentity(answer, APPLY_ANSWER.identity, planned.ref);
  }
  if (!outcome?.view) return answer;
  context.report.retract(server, planned.ref, ({ rule }) => rule !== 'unknown-field');
  return withWarnings(answer, APPLY_ANSWER.diagnostics, context.report.record(server, outcome.view.findings));
}

/** The reads of a wait block saw the truth, so their result is still to be aligned with the manifest. */
function aligned(actual: Json, planned: ManifestResource, target: Target | undefined, context: CallContext): Json {
  if (!target || !planned.waits) return actual;
  const align = () => {
    const live = normalize(actual, target.shape);
    return view(planned.intent(target.shape, context), live, live).object;
  };
  return unlessItThrows(context.report, planned.ref, align) ?? actual;
}

function conform(answer: Message, planned: ManifestResource, actual: Json): Message {
  const object = wrap({ type: planned.object.type, raw: fillUnknowns(planned.object, actual) });
  return withAttributes(answer, APPLY_ANSWER.state, { ...planned.attributes, object });
}
