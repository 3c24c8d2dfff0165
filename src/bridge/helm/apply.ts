import { isDeepStrictEqual } from 'node:util';
import pMap from 'p-map';
import type { Send } from '../../cluster/api';
import { membersIn, type Member } from '../../helm/members';
import { installedAt, type History } from '../../helm/record';
import { field, textOf, type JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, plainJson, type Attributes } from '../../plugin/cty';
import { filledFrom } from '../../plugin/cty-repeat';
import { error, isError, withDiagnostics } from '../../plugin/diagnostics';
import { GrpcFailure } from '../../plugin/grpc';
import { responseOf, type Request, type Response } from '../../plugin/protocol';
import type { Diagnostic } from '../../plugin/tfplugin_pb';
import { objectIn } from '../../reconcile/target';
import { keyOfObject } from '../../rewrite/intent';
import type { Forward, Handler, Needs } from '../block';
import { explainingWait } from '../waiting';
import { AT_ONCE, checkRelease, tellRelease, unchecked, type Checks, type Proofs } from './check';
import { digestsOf, localChartOf } from './local-chart';
import { privateOfRelease, withReleasePrivate } from './private';
import { mayStillExist, revisionsLeft } from './read';
import { cannotRepair, repairRelease, repairsIn } from './repair';
import {
  digestOfValues,
  hasValues,
  historyOf,
  metadataOf,
  noteSecrets,
  recordOf,
  refOfRelease,
  revisionOf,
  timeoutOf,
  withMetadata,
} from './resource';
import type { ReadsRecords } from './resource';
import { whatHoldsUp } from './wait';

type Context = Checks & ReadsRecords & Needs<'cwd' | 'interceptions'>;

export const applyRelease: Handler<'apply', Context> = async (request, forward, block) => {
  const [prior, marked] = [attributesIn(request.prior), attributesIn(request.planned)];
  const history = historyOf(refOfRelease(marked ?? prior ?? {}), block);
  if (!marked) return uninstall(request, forward, history, block);

  const repairs = repairsIn(marked);
  const isRepair = prior !== undefined && Object.keys(repairs).length > 0;
  const planned = isRepair ? { ...marked, manifest: prior.manifest ?? null } : marked;
  const { applied } = privateOfRelease(request);
  noteSecrets(planned, block.objects);
  const unchanged = withReleasePrivate(responseOf('apply', { state: request.prior, identity: request.identity }), {
    applied,
  });
  const files = localChartOf(planned, block);
  const answer =
    isRepair && isDeepStrictEqual(planned, prior) ? unchanged : await write(request, planned, forward, history, block);
  const state = attributesIn(answer.state);
  if (!state || answer.diagnostics.some(isError)) return withReleasePrivate(answer, { applied });

  const { diagnostics, ...found } = await settle(state, repairs, history, block);
  const made = { revision: revisionOf(state), values: digestOfValues(state), ...digestsOf(files), ...found };
  const response = answer === unchanged ? answer : withReleasePrivate(answer, { applied: made });
  // The list of repairs stays out of the state.
  return withDiagnostics({ ...response, legacyTypeSystem: response.legacyTypeSystem || isRepair }, diagnostics);
};

/** Makes the repairs, and says what is left to warn of. */
async function settle(
  state: Attributes,
  repairs: JsonObject,
  history: History,
  block: Context,
): Promise<{ diagnostics: Diagnostic[]; proofs?: Proofs; installed?: string }> {
  const { release } = history;
  const isRepair = Object.keys(repairs).length > 0;
  const revisions = await history.revisions();
  const latest = Array.isArray(revisions) ? revisions.at(-1)?.number : undefined;
  const read = await history.record(revisionOf(state));
  if (isRepair && ('cause' in read || latest !== revisionOf(state))) {
    const cause = 'cause' in read ? read.cause : 'it has another revision than when the plan was made';
    return { diagnostics: [cannotRepair(release, `That is because ${cause}.`)] };
  }
  if ('cause' in read) return { diagnostics: tellRelease(release, unchecked(release, read.cause, block), block) };

  const errors = isRepair ? await repairRelease(read.record, release, repairs, block) : [];
  const checked = await checkRelease(read.record, release, { take: [], isFresh: true }, block);
  const { refreshed } = recordOf(release, block.objects);
  const outside = refreshed?.outside && refreshed.latest?.number === latest ? [refreshed.outside] : [];
  const warnings = tellRelease(release, { ...checked, notes: [...checked.notes, ...outside] }, block);
  return { diagnostics: [...errors, ...warnings], proofs: checked.proofs, installed: installedAt(read.record) };
}

/** Provider 3 takes any failed lookup for "gone", and so reports a release as destroyed that is still running. */
async function uninstall(request: Request<'apply'>, forward: Forward<'apply'>, history: History, block: Context) {
  const answer = await forward(withReleasePrivate(request, {}));
  if (answer.diagnostics.some(isError)) return answer;
  const left = await revisionsLeft(history, block);
  if (Array.isArray(left) && left.length === 0) return answer;
  const cause = 'cause' in left ? left.cause : 'its records are still there';
  const { prior: state, identity, private: own } = request;
  return responseOf('apply', {
    state,
    identity,
    private: own,
    diagnostics: [mayStillExist('uninstall', history.release, cause)],
  });
}

/** An install or an upgrade, by the provider. */
async function write(
  request: Request<'apply'>,
  planned: Attributes,
  forward: Forward<'apply'>,
  history: History,
  block: Context,
): Promise<Response<'apply'>> {
  const { release } = history;
  const [prior, record] = [attributesIn(request.prior), recordOf(release, block.objects)];
  const started = Date.now();
  const timeout = timeoutOf(planned);
  let wasBegun = false;
  const applying = block.interceptions.inTurn(keyOfObject(release), undefined, async () => {
    record.wasBegun = false;
    const answer = await forward(forHelm(request, planned)).catch(asAnswer(request));
    wasBegun = record.wasBegun;
    return answer;
  });
  // A release that fails at once was not waiting.
  const soon = Math.min(0.8 * timeout, 5000);
  const look = async () =>
    Date.now() - started >= soon ? whatHoldsUp(release, planned.wait_for_jobs === true, block) : undefined;
  const answer = await explainingWait(applying, block, look, Math.max(0.8 * timeout, soon + 1));

  const state = attributesIn(answer.state);
  if (!answer.diagnostics.some(isError))
    return state ? { ...answer, state: dynamicValue(asPlanned(state, planned)) } : answer;
  if (prior || !history.isInCluster) return answer;
  // Terraform uninstalls a tainted release, so it must be one that this call has made, of objects that nobody had before.
  if (!wasBegun) return { ...answer, state: dynamicValue(null) };
  // With upgrade_install, the next apply upgrades what has failed.
  if (
    state ||
    planned.upgrade_install === true ||
    planned.take_ownership === true ||
    !(await hasOnlyNewObjects(history, block))
  )
    return answer;
  return {
    ...answer,
    state: dynamicValue({ ...(plainJson(planned) as Attributes), id: release.name, status: 'failed' }),
  };
}

/** Helm adopts an object that has its labels. False too if the release has left no record. */
async function hasOnlyNewObjects(history: History, { clusters }: Context): Promise<boolean> {
  const [revisions, read] = await Promise.all([history.revisions(), history.record(1)]);
  const begun = Array.isArray(revisions) ? revisions[0]?.created : undefined;
  if (!begun) return false;
  if ('cause' in read) return true;
  const ask: Send = (request) => clusters.typed.ask(request);
  const isOlder = async ({ path }: Member) => {
    const live = path ? objectIn(await ask({ method: 'GET', path })) : undefined;
    return live !== undefined && textOf(field(live.metadata, 'creationTimestamp')) < begun;
  };
  const members = await membersIn(read.record, history.release, ask);
  return !(await pMap(members, isOlder, { concurrency: AT_ONCE }).catch(() => [true])).includes(true);
}

/** A provider that crashes in an install would leave the release outside the state. */
const asAnswer = (request: Request<'apply'>) => (cause: unknown) => {
  if (!(cause instanceof GrpcFailure)) throw cause;
  return responseOf('apply', { state: request.prior, identity: request.identity, diagnostics: [error(cause.message)] });
};

/** The request with which Helm gets the values of the configuration: all of them, and no others. */
export function forHelm(request: Request<'apply'>, planned: Attributes): Request<'apply'> {
  const prior = attributesIn(request.prior);
  const plain = { ...withReleasePrivate(request, {}), planned: dynamicValue(planned) };
  if (!prior || planned.reuse_values === true) return plain;
  // Given no values at all, Helm would reuse the old ones. After an import, those may be all that there is.
  const resets = hasValues(prior) || privateOfRelease(request).upgrade === 'outside';
  return {
    ...plain,
    // The provider sends write-only values only when their revision rises, and Helm drops what it is not sent.
    prior: prior.set_wo_revision ? dynamicValue({ ...prior, set_wo_revision: null }) : request.prior,
    planned: resets ? dynamicValue({ ...planned, reset_values: true }) : plain.planned,
  };
}

/** The state, with what was planned in place of what tfk has changed. The next refresh brings `metadata` up to date. */
function asPlanned(state: Attributes, planned: Attributes): Attributes {
  const [promised, metadata] = [metadataOf(planned), metadataOf(state)];
  const restored = { ...state, reset_values: planned.reset_values ?? null };
  return promised && metadata ? withMetadata(restored, filledFrom(promised, metadata) as Attributes) : restored;
}
