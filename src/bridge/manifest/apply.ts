import { messageOf } from '../../errors';
import { unlessItThrows, type Outcome } from '../../reconcile/target';
import type { Maybe } from '../../rewrite/json';
import { normalize } from '../../rewrite/normalize';
import { contentOf } from '../../rewrite/subject';
import { view, type View } from '../../rewrite/view';
import { Message } from '../../wire/protobuf';
import { locateIn, withWarnings, type Handler } from '../context';
import { readAttributes, toJson, withAttributes, wrap } from '../cty';
import { fillUnknowns } from '../cty-edit';
import { APPLY, APPLY_ANSWER, withDiagnostics } from '../protocol';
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

  const ownAnswer = ({ object }: View) =>
    context.ownAnswers.withIdentity(
      conform(new Message(), planned, contentOf(object)),
      APPLY_ANSWER.identity,
      planned.ref,
    );
  const askProvider = async () => {
    if (!target) return forward(request);
    const intercept = replayingOnce(early, interceptWrite(target, planned, prior, context, keep));
    try {
      return await context.interceptions.during('PATCH', target.path, intercept, () => forward(request));
    } catch (error) {
      // The provider has crashed. What it wrote must still reach the state.
      if (!outcome?.view || !context.ownAnswers.possible) throw error;
      const severity = planned.waits ? 'error' : 'warning';
      const detail = 'The object was written before that, and is in the state.';
      return withDiagnostics(ownAnswer(outcome.view), APPLY_ANSWER.diagnostics, [
        { severity, summary: messageOf(error), detail },
      ]);
    }
  };
  const answer = outcome?.view ? ownAnswer(outcome.view) : await askProvider();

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
