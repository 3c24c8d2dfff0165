import { isDeepStrictEqual } from 'node:util';
import { installedAt, type History } from '../../helm/record';
import { mapFields } from '../../json/build';
import { overlap } from '../../json/path';
import type { JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, UNKNOWN, type Attributes, type Raw } from '../../plugin/cty';
import { error, isError, withDiagnostics } from '../../plugin/diagnostics';
import { responseOf, type Request, type Response } from '../../plugin/protocol';
import type { Diagnostic } from '../../plugin/tfplugin_pb';
import { hasFailedBefore, needsCreate } from '../../report/release-notes';
import type { Forward, Handler, Needs } from '../block';
import { tellNotes } from '../warnings';
import { checkRelease, tellRelease, unchecked } from './check';
import { whyNotUpgraded } from './edited-chart';
import type { Proofs } from './known';
import { digestsOf, localChartOf } from './local-chart';
import { haveSameArguments, withPlannedMetadata } from './metadata';
import { privateOfRelease, withReleasePrivate } from './private';
import { mayStillExist, revisionsLeft } from './read';
import { cannotRepair, installIfGone, repairRelease, repairsIn } from './repair';
import { digestOfValues, historyOf, noteSecrets, recordOf, refOfRelease, RELEASE, revisionOf } from './resource';
import { install, upgrade, type Writes } from './write';

type Context = Writes & Needs<'command' | 'cwd'>;

export const applyRelease: Handler<'apply', Context> = async (request, forward, block) => {
  const [prior, marked] = [attributesIn(request.prior), attributesIn(request.planned)];
  const history = historyOf(refOfRelease(marked ?? prior ?? {}), block);
  if (!marked) return uninstall(request, forward, history, block);

  const listed = prior ? repairsIn(marked) : {};
  const isMarked = Object.keys(listed).length > 0;
  const repairs = mapFields(listed, (each, label) => (label in installIfGone(history.release) ? undefined : each));
  const planned = isMarked ? { ...marked, manifest: prior?.manifest ?? null } : marked;
  const { applied } = privateOfRelease(request);
  noteSecrets(planned, block.objects);
  const kept = withReleasePrivate(responseOf('apply', { state: request.prior, identity: request.identity }), {
    applied,
  });
  // The list of repairs stays out of the state.
  const unchanged = { ...kept, legacyTypeSystem: true };

  const left = isDeepStrictEqual(listed, repairs) ? undefined : await revisionsLeft(history, block);
  if (left && 'cause' in left) return withDiagnostics(unchanged, [mayStillExist('find', history.release, left.cause)]);
  const isGone = history.isInCluster && left?.length === 0;
  if (prior && isMarked && !isGone && isDeepStrictEqual(planned, prior)) {
    const ofFailure = left?.at(-1)?.status === 'failed' ? [hasFailedBefore(history.release)] : [];
    return withDiagnostics(
      unchanged,
      left ? tellNotes(block, ofFailure) : (await settle(prior, repairs, history, block)).diagnostics,
    );
  }

  if (prior && isGone && !(await isLikeCreate(request, block)))
    return withDiagnostics(unchanged, [error(...needsCreate(history.release))]);

  const { chart } = localChartOf(planned, block);
  const writing = { ...request, planned: dynamicValue(planned) };
  const held =
    prior && !isGone && block.command.appliesSavedPlan ? await heldBackNow(writing, prior, planned, block) : undefined;
  if (held) return withDiagnostics(unchanged, [error(`tfk: ${held.summary}`, held.detail)]);
  const answer = await (prior && !isGone
    ? upgrade(writing, forward, history, block)
    : install(asCreate(writing, planned), forward, history, block));
  const state = attributesIn(answer.state);
  if (isGone && answer.diagnostics.some(isError))
    return withReleasePrivate({ ...unchanged, diagnostics: answer.diagnostics }, {});
  if (!state || answer.diagnostics.some(isError)) return withReleasePrivate(answer, { applied });

  const { diagnostics, ...found } = await settle(state, repairs, history, block);
  const made = { revision: revisionOf(state), values: digestOfValues(state), ...digestsOf(chart), ...found };
  const response: Response<'apply'> = {
    ...answer,
    state: dynamicValue(withPlannedMetadata(state, planned)),
    legacyTypeSystem: answer.legacyTypeSystem || isMarked,
  };
  return withDiagnostics(withReleasePrivate(response, { applied: made }), diagnostics);
};

/** Since a plan was saved, someone may have changed what the upgrade for an edited chart would cost. */
async function heldBackNow(request: Request<'apply'>, prior: Attributes, planned: Attributes, block: Context) {
  const isForChart = privateOfRelease(request).upgrade === 'chart';
  if (!isForChart || !haveSameArguments(planned, prior)) return undefined;
  return (await whyNotUpgraded('subcharts', request, undefined, block))?.find(({ warning }) => warning);
}

/** Terraform runs no provisioner for an update, and has planned it with the old values of what `ignore_changes` names. */
async function isLikeCreate({ config, planned }: Request<'apply'>, { surroundings }: Context): Promise<boolean> {
  const [declared = {}, attributes = {}] = [attributesIn(config), attributesIn(planned)];
  const release = refOfRelease(attributes);
  const ignored = await surroundings.ignoredIn(RELEASE, release, []);
  const isStale = ([name, value]: [string, Raw]) =>
    ignored.some((path) => overlap(path, [name])) && value !== null && !isDeepStrictEqual(value, attributes[name]);
  return !Object.entries(declared).some(isStale) && !(await surroundings.hasProvisioners(RELEASE, release));
}

const asCreate = (request: Request<'apply'>, planned: Attributes): Request<'apply'> => ({
  ...withReleasePrivate(request, {}),
  prior: dynamicValue(null),
  planned: dynamicValue({ ...planned, id: UNKNOWN }),
});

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
  if ('cause' in read) return { diagnostics: tellRelease(release, unchecked(release, read.cause), block) };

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
