import { saysAbsent } from '../../cluster/refusal';
import { ClusterError } from '../../cluster/failure';
import { equal, textOf } from '../../json/value';
import { dynamicValue } from '../../plugin/cty';
import { error, isError, withDiagnostics } from '../../plugin/diagnostics';
import { GrpcFailure } from '../../plugin/grpc';
import { responseOf, type Request, type Response } from '../../plugin/protocol';
import { readBeforeWrite } from '../../reconcile/apply';
import { selects } from '../../rewrite/rules';
import { ALL_FIELDS, markTaken } from './taking';
import { refresh } from '../../reconcile/refresh';
import type { Outcome, Target } from '../../reconcile/target';
import { nameOf } from '../../report/describe';
import { printable } from '../../report/safe-text';
import { isWarning } from '../../rewrite/finding';
import type { ObjectRef } from '../../rewrite/intent';
import { contentOf } from '../../rewrite/subject';
import { answersItself, type Forward, type Handler, type RoutedBlock } from '../block';
import { manifestExposure, recordFindings } from '../warnings';
import { noProof } from '../misses';
import { findKind } from './find-kind';
import { ManifestResource } from './resource';
import { withReveals } from './reveal';
import { typedObject, untypableMaps } from './typing';
import { isUnchanged } from './unchanged';
import { traceObject } from './vanished';

const FAILED = 'Cannot GET resource';

export const readManifest: Handler<'read'> = async (request, forward, block) => {
  const state = ManifestResource.in(request.state);
  if (!state) return forward(request);
  const withoutMarks = state.unmarked();
  if (!withoutMarks) return readUnmarked(request, forward, state, block);
  // A failed apply has saved the list of an earlier plan, or the resource has been moved from another provider.
  const unmarked = { ...request, state: withoutMarks };
  const mover = textOf(state.taken?.[ALL_FIELDS]);
  if (!mover) return readManifest(unmarked, forward, block);
  const take = [...block.config.take, { path: [], managers: [mover], source: 'moved' }];
  const response = await readManifest(unmarked, forward, { ...block, config: { ...block.config, take } });
  const read = ManifestResource.in(response.state);
  return read ? { ...response, state: read.withTaken({ ...read.taken, [ALL_FIELDS]: mover }) } : response;
};

async function readUnmarked(
  request: Request<'read'>,
  forward: Forward<'read'>,
  state: ManifestResource,
  block: RoutedBlock,
): Promise<Response<'read'>> {
  const askProvider = async (): Promise<Response<'read'>> => {
    const response = withoutDump(await forward(request), state.ref);
    const isDropped = !response.diagnostics.some(isError) && !ManifestResource.in(response.state);
    return isDropped && block.misses.doubtsManifest(state.stored) ? readUnserved(reading) : response;
  };
  const reading = { request, state, block, askProvider };
  const { target, instead } = await findKind(block, state.ref);
  if (instead) return readUnserved(reading);
  if (!target) return reading.askProvider();
  if (!state.manifest) return readImported(reading, target);

  const intent = { ...state.intent(target.shape, block, state), refreshOnly: block.refreshOnly };
  let outcome: Outcome;
  try {
    outcome = await refresh(
      target,
      () => target.cluster.ask({ method: 'GET', path: target.path }),
      () => intent,
    );
  } catch (cause) {
    if (!(cause instanceof ClusterError)) throw cause;
    block.report.notice(cause.message);
    return responseOf('read', { diagnostics: [error(failure(state.ref), `tfk: ${cause.message}`)] });
  }
  const { view, reply } = outcome;
  // The schema outlives its definition by a moment.
  if (reply.status === 404 && !saysAbsent(reply, target.object.name)) return readUnserved(reading);

  const response = await answer(reading, target, outcome);
  if (!view || !response.state) return response;
  const revealed = withReveals(response.state, view, state, block);
  const marked =
    block.mayTake && outcome.stored
      ? await markTaken(revealed, { target, intent, live: outcome.stored }, block.config.take)
      : undefined;
  const ofTaking = marked?.findings ?? [];
  if (!block.refreshOnly)
    block.refreshed.set(target.path, { ...outcome, intent, notTaken: ofTaking.filter(isWarning) });
  const findings = [...view.findings, ...ofTaking].filter((finding) => block.refreshOnly || !isWarning(finding));
  const warnings = recordFindings(block, manifestExposure(block), findings, state.accepted);
  return withDiagnostics({ ...response, state: marked?.state ?? revealed }, warnings);
}

interface Reading {
  readonly request: Request<'read'>;
  readonly state: ManifestResource;
  readonly block: RoutedBlock;
  readonly askProvider: () => Promise<Response<'read'>>;
}

/** Until its first apply, an imported object has no manifest to compare it with. */
async function readImported({ state, block, askProvider }: Reading, target: Target): Promise<Response<'read'>> {
  const response = await askProvider();
  const rules = block.config.take.filter((rule) => selects(rule, target.object));
  const { live } = block.mayTake && rules.length > 0 ? await readBeforeWrite(target) : {};
  if (!live || !response.state) return response;
  const { apiVersion, kind, ...metadata } = target.object;
  const intent = { ...state.intent(target.shape, block), declared: { apiVersion, kind, metadata } };
  const marked = await markTaken(response.state, { target, intent, live }, rules);
  return withDiagnostics(
    { ...response, state: marked.state },
    recordFindings(block, manifestExposure(block), marked.findings),
  );
}

async function answer({ request, state, block, askProvider }: Reading, target: Target, { view, reply }: Outcome) {
  const ask = () => block.interceptions.during('GET', target.path, () => Promise.resolve(reply), askProvider);
  if (!view) return ask();
  const unchanged = isUnchanged(state.object, view.object, target.shape);
  const ownAnswer = () =>
    responseOf('read', {
      state: unchanged ? request.state : state.withObject(typedObject(target.shape, view.object)),
      private: request.private,
      identity: block.ownAnswers.identityOf(target.object),
    });
  // The provider types a custom kind from its definition, which may say more than the published schema.
  if (answersItself(block) && (unchanged || !target.shape.custom)) return ownAnswer();
  if (block.openPlan && untypableMaps(target.shape, contentOf(view.object)).length > 0) return ownAnswer();

  // The object has been read, so the provider can only fail to type it, as when the definition has retyped a field.
  const response = await ask().catch((cause: unknown) => {
    if (block.openPlan && cause instanceof GrpcFailure) return ownAnswer();
    throw cause;
  });
  if (block.openPlan && response.diagnostics.some(isError)) return ownAnswer();
  // The provider gives a free-form value other types than the manifest did, which is no change.
  return unchanged && holdsObject(response, state) ? { ...response, state: request.state } : response;
}

/** An object that lives on under another version keeps its state, until its manifest names that version. */
async function readUnserved({ request, state, block }: Reading): Promise<Response<'read'>> {
  const fate = await traceObject(block, state.stored);
  if (fate === 'gone') return responseOf('read', { state: dynamicValue(null) });
  if (!fate) return responseOf('read', { diagnostics: [noProof(failure(state.ref), state.ref.apiVersion)] });
  // It is at its own path after all, so the 404 was a passing one, and the object has not been compared.
  if (fate.apiVersion === state.stored.apiVersion)
    block.report.unchecked(
      `${nameOf(state.ref)} was not refreshed, because the cluster did not serve it for a moment.`,
    );
  return responseOf('read', { state: request.state, private: request.private, identity: request.identity });
}

function holdsObject(response: Response<'read'>, { content }: ManifestResource): boolean {
  const read = ManifestResource.in(response.state);
  return read !== undefined && equal(read.content, content);
}

const failure = (object: ObjectRef) => printable(`${FAILED} ${nameOf(object)}`);

/** When a read fails, the provider prints the whole object, a Secret's values included. */
function withoutDump(response: Response<'read'>, object: ObjectRef): Response<'read'> {
  const diagnostics = response.diagnostics.map((each) =>
    each.summary.startsWith(FAILED) ? { ...each, summary: failure(object) } : each,
  );
  return { ...response, diagnostics };
}
