import type { Reply } from '../../cluster/api';
import { refresh } from '../../reconcile/refresh';
import type { Outcome } from '../../reconcile/target';
import { nameOf } from '../../report/describe';
import { printable } from '../../report/safe-text';
import type { Reveal } from '../../rewrite/compare';
import { isDrift, isWarning, type Finding } from '../../rewrite/finding';
import { refOf, type ObjectRef } from '../../rewrite/intent';
import { equal, field, itemsOf, textOf } from '../../json/value';
import { valueAt } from '../../json/path';
import { Message } from '../../wire/protobuf';
import { answersItself, locateIn, withWarnings, type Handler } from '../block';
import { plainJson, readAttributes, toJson, unwrap, withAttributes, wrap } from '../../plugin/cty';
import { withJsonAt } from '../../plugin/cty-edit';
import { READ, READ_ANSWER, READ_DATA, valueBytes, withSummaries } from '../../plugin/protocol';
import { replayingOnce } from './replay';
import { ManifestResource } from './resource';
import { isUnchanged } from './unchanged';

export const readManifest: Handler = async (request, forward, context) => {
  const state = ManifestResource.of(readAttributes(request, READ.state));
  if (!state) return forward(request);
  const askProvider = async () => withoutDump(await forward(request), state.ref);
  const target = state.manifest && (await locateIn(context, state.ref));
  if (!target) return askProvider();

  const intent = { ...state.intent(target.shape, context, state), refreshOnly: context.refreshOnly };
  let outcome: Outcome | undefined;
  const read = async (get: () => Promise<Reply>) => (outcome = await refresh(target, get, () => intent));
  const early = answersItself(context)
    ? read(() => target.cluster.ask({ method: 'GET', path: target.path }))
    : undefined;
  await early?.catch(() => {});

  const unchanged = () => outcome?.view !== undefined && isUnchanged(state.object, outcome.view.object, target.shape);
  const priorState = request.bytes(READ.state);
  let answer: Message;
  if (unchanged()) {
    answer = new Message().with(READ_ANSWER.state, priorState).with(READ_ANSWER.private, request.bytes(READ.private));
    answer = context.ownAnswers.withIdentity(answer, READ_ANSWER.identity, state.ref);
  } else {
    const intercept = replayingOnce(early, async (get) => (await read(() => target.cluster.send(get))).reply);
    answer = await context.interceptions.during('GET', target.path, intercept, askProvider);
    // The provider gives a free-form value other types than the manifest did, which is no change.
    if (unchanged() && holdsObject(answer, state)) answer = answer.with(READ_ANSWER.state, priorState);
  }
  if (!outcome?.view || !valueBytes(answer, READ_ANSWER.state)) return answer;

  answer = withReveals(answer, [...outcome.view.reveals, ...nullsOver(outcome.view.findings, state)]);
  if (!context.refreshOnly) context.refreshed.set(target.path, outcome);
  const findings = outcome.view.findings.filter((finding) => context.refreshOnly || !isWarning(finding));
  return withWarnings(
    answer,
    READ_ANSWER.diagnostics,
    context.report.record(target.cluster.connection.server, findings),
  );
};

/** The provider plans `debug = null` as unknown, whatever it reads there. Without the key, the manifest differs. */
function nullsOver(findings: readonly Finding[], { manifest }: ManifestResource): Reveal[] {
  const added = findings.filter((finding) => isDrift(finding) && finding.declared === undefined);
  const nulls = added.filter(({ path }) => typeof path.at(-1) === 'string' && valueAt(manifest, path) === null);
  return nulls.map(({ path }) => ({ path, value: undefined }));
}

function holdsObject(answer: Message, { object }: ManifestResource): boolean {
  return equal(toJson(unwrap(readAttributes(answer, READ_ANSWER.state)?.object)), toJson(object));
}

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

export const readResourcesData: Handler = (request, forward, { interceptions }) => {
  interceptions.dataReads++;
  return forward(request).finally(() => interceptions.dataReads--);
};
