import type { Send } from '../../cluster/api';
import { refresh } from '../../reconcile/refresh';
import type { Outcome } from '../../reconcile/target';
import { nameOf } from '../../report/describe';
import { printable } from '../../report/safe-text';
import type { Reveal } from '../../rewrite/compare';
import { refOf, type ObjectRef } from '../../rewrite/intent';
import { field, itemsOf, textOf } from '../../rewrite/json';
import type { Message } from '../../wire/protobuf';
import { locateIn, withWarnings, type Handler } from '../context';
import { plainJson, readAttributes, unwrap, withAttributes, wrap } from '../cty';
import { withJsonAt } from '../cty-edit';
import { READ, READ_ANSWER, READ_DATA, valueBytes, withSummaries, withValueBytes } from '../protocol';
import { ManifestResource } from './resource';
import { isUnchanged } from './unchanged';

export const readManifest: Handler = async (request, forward, context) => {
  const state = ManifestResource.of(readAttributes(request, READ.state));
  if (!state) return forward(request);
  const askProvider = async () => withoutDump(await forward(request), state.ref);
  const target = state.manifest && (await locateIn(context, state.ref));
  if (!target) return askProvider();

  const intent = state.intent(target.shape, context);
  let outcome: Outcome | undefined;
  const intercept: Send = async (get) => {
    outcome = await refresh(
      target,
      () => target.cluster.send(get),
      () => intent,
    );
    return outcome.reply;
  };
  let answer = await context.interceptions.during('GET', target.path, intercept, askProvider);
  if (!outcome?.view || !valueBytes(answer, READ_ANSWER.state)) return answer;

  const { object, findings, reveals } = outcome.view;
  const prior = valueBytes(request, READ.state);
  if (prior && isUnchanged(state.object, object, target.shape))
    answer = withValueBytes(answer, READ_ANSWER.state, prior);
  const warnings = context.report.record(target.cluster.connection.server, findings);
  return withWarnings(withReveals(answer, reveals), READ_ANSWER.diagnostics, warnings);
};

function withReveals(answer: Message, reveals: readonly Reveal[]): Message {
  const state = reveals.length > 0 && readAttributes(answer, READ_ANSWER.state);
  if (!state) return answer;
  // Last first, so that removing a list item does not shift the paths that remain.
  const manifest = reveals.reduceRight(
    (edited, { path, value }) => withJsonAt(edited, path, value),
    unwrap(state.manifest),
  );
  return withAttributes(answer, READ_ANSWER.state, { ...state, manifest: wrap(manifest) });
}

/** When a read fails, the provider prints the whole object, a Secret's values included. */
function withoutDump(answer: Message, object: ObjectRef): Message {
  const failed = 'Cannot GET resource';
  return withSummaries(answer, READ_ANSWER.diagnostics, (summary) =>
    summary.startsWith(failed) ? printable(`${failed} ${nameOf(object)}`) : summary,
  );
}

/** `data "kubernetes_resource"` sends the same request as a refresh, and must not get the answer to one. */
export const readResourceData: Handler = async (request, forward, context) => {
  const config = plainJson(readAttributes(request, READ_DATA.config));
  const [metadata = null] = itemsOf(field(config, 'metadata'));
  const ref = refOf({
    apiVersion: textOf(field(config, 'api_version')),
    kind: textOf(field(config, 'kind')),
    metadata,
  });
  const target = await locateIn(context, { ...ref, namespace: ref.namespace || 'default' });
  return target
    ? context.interceptions.during('GET', target.path, undefined, () => forward(request))
    : forward(request);
};
