import { isDeepStrictEqual } from 'node:util';
import { installedAt, type History } from '../../helm/record';
import { currentOf } from '../../helm/revisions';
import { valueOfEntry } from '../../helm/values';
import { objectsIn } from '../../helm/yaml';
import { mapFields } from '../../json/build';
import { overlap } from '../../json/path';
import { textOf, type JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, UNKNOWN, type Attributes, type Raw } from '../../plugin/cty';
import { error, isError, withDiagnostics } from '../../plugin/diagnostics';
import { responseOf, type Request, type Response } from '../../plugin/protocol';
import type { Diagnostic } from '../../plugin/tfplugin_pb';
import { secretsIn } from '../../report/evidence';
import { disclosedNote } from '../../report/note';
import { hasFailedBefore, needsCreate } from '../../report/release-notes';
import type { Forward, Handler, Needs } from '../block';
import { disclosureOf, tellNotes } from '../warnings';
import { checkRelease, tellRelease, unchecked } from './check';
import { whyNotUpgraded } from './edited-chart';
import type { Proofs } from './known';
import { digestsOf, localChartOf, noteChartFiles } from './local-chart';
import { withPlannedMetadata } from './metadata';
import { privateOfRelease, withReleasePrivate } from './private';
import { mayStillExist, revisionsLeft } from './read';
import { cannotRepair, installIfGone, repairRelease, repairsIn } from './repair';
import { digestOfValues, historyOf, recordOf, refOfRelease, RELEASE, revisionOf } from './resource';
import { haveSameArguments, plansUpgrade } from './state-only';
import { writeOnlyIn } from './values';
import { install, uninstalling, upgrade, type Writes } from './write';

type Context = Writes & Needs<'command' | 'cwd'>;

export const applyRelease: Handler<'apply', Context> = async (request, forward, block) => {
  const [prior, marked] = [attributesIn(request.prior), attributesIn(request.planned)];
  const history = historyOf(refOfRelease(marked ?? prior ?? {}), block);
  if (!marked) return uninstall(request, forward, history, block);

  const listed = prior ? (privateOfRelease(request).repairs ?? repairsIn(marked)) : {};
  const isMarked = Object.keys(listed).length > 0;
  const repairs = mapFields(listed, (each, label) => (label in installIfGone(history.release) ? undefined : each));
  const planned = isMarked ? { ...marked, manifest: prior?.manifest ?? null } : marked;
  const { applied } = privateOfRelease(request);
  noteChartFiles(planned, block);
  const kept = withReleasePrivate(responseOf('apply', { state: request.prior, identity: request.identity }), {
    applied,
  });
  // The list of repairs stays out of the state.
  const unchanged = { ...kept, legacyTypeSystem: true };

  const left = isDeepStrictEqual(listed, repairs) ? undefined : await revisionsLeft(history, block);
  if (left && 'cause' in left) return withDiagnostics(unchanged, [mayStillExist('find', history.release, left.cause)]);
  const isGone = history.isInCluster && left?.length === 0;
  // If the release has gone since the plan, the provider has the error for that.
  const staysAsItIs = prior && !isGone && !plansUpgrade(planned, prior) && (isMarked || !(await hasGone(history)));
  if (prior && staysAsItIs) {
    const saved = withReleasePrivate(
      { ...unchanged, state: dynamicValue(planned) },
      {
        applied: applied && { ...applied, values: digestOfValues(planned) },
      },
    );
    const ofFailure = left?.at(-1)?.status === 'failed' ? [hasFailedBefore(history.release)] : [];
    tellNotes(block, ofFailure);
    return left || !isMarked
      ? saved
      : withDiagnostics(saved, (await settle(prior, repairs, history, block)).diagnostics);
  }

  if (prior && isGone && !(await isLikeCreate(request, block)))
    return withDiagnostics(unchanged, [error(...needsCreate(history.release))]);

  const { chart } = localChartOf(planned, block);
  const writing = { ...request, planned: dynamicValue(planned) };
  const held =
    prior && !isGone && block.command.appliesSavedPlan ? await heldBackNow(writing, prior, planned, block) : undefined;
  const told = held && disclosedNote(held, await disclosureOf(block, history.release));
  if (told) return withDiagnostics(unchanged, [error(`tfk: ${told.summary}`, told.detail)]);
  const answer = await (prior && !isGone
    ? upgrade(writing, forward, history, block)
    : install(asCreate(writing, planned), forward, history, block));
  const state = attributesIn(answer.state);
  if (answer.diagnostics.some(isError)) await noteRecordedSecrets(request, history, block);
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

async function hasGone(history: History): Promise<boolean> {
  const revisions = await history.revisions();
  return Array.isArray(revisions) && revisions.length === 0;
}

/** Helm's error may quote a Secret that it has rendered, or a write-only value that tfk has sent once more. */
async function noteRecordedSecrets({ config }: Request<'apply'>, history: History, block: Context): Promise<void> {
  const names = writeOnlyIn(attributesIn(config));
  for (const read of await Promise.all([history.latest(), history.latest(currentOf)])) {
    if ('cause' in read) continue;
    const { manifest, config: values } = read.record;
    const ofSecrets = (objectsIn(textOf(manifest)) ?? []).flatMap(secretsIn);
    block.provenance.secrets.push(...ofSecrets, ...names.map((entry) => valueOfEntry(entry, values)));
  }
}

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
  if ('cause' in read) {
    tellRelease(release, unchecked(release, read.cause), block);
    return { diagnostics: [] };
  }

  const errors = isRepair ? await repairRelease(read.record, release, repairs, block) : [];
  const checked = await checkRelease(read.record, release, { take: [], isFresh: true }, block);
  const { refreshed } = recordOf(release, block.objects);
  const outside = refreshed?.outside && refreshed.latest?.number === latest ? [refreshed.outside] : [];
  tellRelease(release, { ...checked, notes: [...checked.notes, ...outside] }, block);
  return { diagnostics: errors, proofs: checked.proofs, installed: installedAt(read.record) };
}

/** Provider 3 takes any failed lookup for "gone", and so reports a release as destroyed that is still running. */
async function uninstall(request: Request<'apply'>, forward: Forward<'apply'>, history: History, block: Context) {
  const answer = await uninstalling(withReleasePrivate(request, {}), forward, history, block);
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
