import { describeStatus, succeeded } from '../../cluster/api';
import type { Unread } from '../../errors';
import { installedAt, type History, type Revision } from '../../helm/record';
import { wasNeverDeployed } from '../../helm/revisions';
import type { ObjectRef } from '../../identity/id';
import { equal, type JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, type Attributes } from '../../plugin/cty';
import { error, isError, type Diagnostic } from '../../plugin/diagnostics';
import { responseOf, type Response } from '../../plugin/protocol';
import { nameOf } from '../../report/describe';
import { changedOutside } from '../../report/release-notes';
import { printable } from '../../report/safe-text';
import type { Handler, Needs } from '../block';
import { checkRelease, tellRelease, unchecked, type Checks } from './check';
import type { RefreshedRelease } from './known';
import { digestsOf, localChartOf, noteChartFiles, suspicionOf } from './local-chart';
import { privateOfRelease, withReleasePrivate, type Applied } from './private';
import {
  digestOfValues,
  historyOf,
  recordOf,
  refOfRelease,
  resourceKeyOfRelease,
  revisionOf,
  timeoutOf,
  type ReadsRecords,
} from './resource';

type Known = Omit<Applied, 'values'>;
type Context = Checks & ReadsRecords & Needs<'command' | 'cwd' | 'switches'>;

export const readRelease: Handler<'read', Context> = async (request, forward, block) => {
  const prior = attributesIn(request.state);
  if (!prior) return forward(request);
  const release = refOfRelease(prior);
  const history = historyOf(release, block);
  const ofRelease = recordOf(release, block.objects);
  function ask(): Promise<Response<'read'>> {
    ofRelease.reading = block.switches.speedups ? { cluster: block.clusters.typed } : undefined;
    return forward(withReleasePrivate(request, {})).finally(() => (ofRelease.reading = undefined));
  }
  const isGone = ({ state, diagnostics }: Response<'read'>) => !attributesIn(state) && !diagnostics.some(isError);
  const stored = privateOfRelease(request).applied;
  noteChartFiles(prior, block);
  const known: Known =
    stored?.values === digestOfValues(prior) ? stored : { revision: revisionOf(prior), subcharts: stored?.subcharts };
  let [answer, refreshed] = await Promise.all([ask(), look(history, known, prior, block)]);

  // Provider 3 takes any failed lookup for "gone".
  if (isGone(answer)) {
    const left = await revisionsLeft(history, block);
    if ('cause' in left) return responseOf('read', { diagnostics: [mayStillExist('refresh', release, left.cause)] });
    if (left.length === 0) return answer;
    answer = await ask();
    if (isGone(answer)) {
      answer = responseOf('read', { state: request.state, identity: request.identity, private: request.private });
      refreshed = {
        checked: unchecked(release, 'the provider cannot read its record. It stays in the state as it was'),
      };
    }
  }
  const state = attributesIn(answer.state);
  if (!state || answer.diagnostics.some(isError)) return answer;

  // The deployed release has gone, and an install has failed in its place. Only a create checks how to finish that.
  if (refreshed.isUnfinished && prior.status === 'deployed') return responseOf('read', { state: dynamicValue(null) });

  const { latest, record } = refreshed;
  const isOutside = latest && record && (await isFromOutside(history, known, revisionOf(prior), latest, record));
  const outside = isOutside ? changedOutside(release, latest, known.revision) : undefined;
  const hasNewSubcharts = !known.subcharts && Boolean(localChartOf(state, block).chart?.subcharts?.size);
  Object.assign(ofRelease, { held: state, hasNewSubcharts, refreshed: { ...refreshed, outside } });
  block.objects.noteRefresh(resourceKeyOfRelease(state), {});

  const applied = isOutside ? { ...known, isOvertaken: true } : following(known, state, refreshed, block);
  const response = withReleasePrivate(answer, { applied: { ...applied, values: digestOfValues(state) } });
  if (!block.command.refreshesOnly) return response;
  const notes = [...refreshed.checked.notes, ...(outside ? [outside] : [])];
  tellRelease(release, { ...refreshed.checked, notes }, block);
  return response;
};

/** What is failed or pending has the objects of two revisions, and the provider plans an upgrade of it anyway. */
async function look(history: History, known: Known, prior: Attributes, block: Context): Promise<RefreshedRelease> {
  const { release } = history;
  const { plansUpdates, refreshesOnly, mayTake } = block.command;
  const nothing = { objects: [], notes: [] };
  if (!plansUpdates && !refreshesOnly) return { checked: nothing };
  const revisions = await history.revisions();
  if ('cause' in revisions) return { checked: unchecked(release, revisions.cause) };
  const latest = revisions.at(-1);
  if (latest?.status !== 'deployed') return { latest, checked: nothing, isUnfinished: wasNeverDeployed(revisions) };
  const read = await history.record(latest.number);
  if ('cause' in read) return { latest, checked: unchecked(release, read.cause) };
  const options = {
    // Only the plan knows whether the code waits.
    timeout: plansUpdates || prior.wait === true ? timeoutOf(prior) : undefined,
    take: mayTake ? block.config.take : [],
    proofs: known.revision === latest.number ? known.proofs : undefined,
  };
  return { latest, ...read, checked: await checkRelease(read.record, release, options, block) };
}

/** Of records in a database, tfk knows only that the provider gives up on them when the cluster does not answer. */
export async function revisionsLeft(history: History, { clusters }: Needs<'clusters'>): Promise<Revision[] | Unread> {
  if (history.isInCluster) return history.revisions();
  const reply = await clusters.typed.ask({ method: 'GET', path: '/version' }).catch(() => undefined);
  return reply && succeeded(reply) ? [] : { cause: `the cluster answers ${reply ? describeStatus(reply) : 'nothing'}` };
}

export const mayStillExist = (verb: string, release: ObjectRef, cause: string): Diagnostic =>
  error(
    printable(`tfk: cannot ${verb} ${nameOf(release)}`),
    printable(
      `It may still exist, so it stays in the state: ${cause}. Check the login and its rights. If the release has gone for good, use terraform state rm.`,
    ),
  );

/** The rollback of an atomic upgrade is a revision too, and so is an update by plain Terraform that changed no value. */
async function isFromOutside(
  history: History,
  known: Known,
  inState: number,
  latest: Revision,
  record: JsonObject,
): Promise<boolean> {
  if (known.installed && known.installed !== installedAt(record)) return true;
  if (!(known.revision > 0) || known.revision === latest.number) return false;
  const earlier = await history.record(known.revision);
  const isNewToState = known.isOvertaken === true || inState !== latest.number;
  if ('cause' in earlier) return isNewToState;
  // Someone's hotfix of a template must not pass for an edit of the local chart.
  const hasOtherChart = isNewToState && !equal(earlier.record.chart, record.chart);
  return hasOtherChart || !equal(earlier.record.config ?? {}, record.config ?? {});
}

/** The state stands for the latest revision from now on. Its chart is the one on this machine, unless the record says otherwise. */
function following(
  known: Known,
  state: Attributes,
  { latest, record, checked }: RefreshedRelease,
  block: Context,
): Known {
  if (!latest || !record) return known;
  const [revision, installed] = [latest.number, installedAt(record)];
  // Fresh proofs would change the state with every apply.
  const proofs = (known.revision === revision && known.proofs) || checked.proofs;
  const chart = known.revision === revision ? known.chart : undefined;
  const followed = { revision, installed, proofs, chart };
  if (chart && known.subcharts) return { ...followed, subcharts: known.subcharts };
  const local = localChartOf(state, block).chart;
  const found = digestsOf(local);
  const isRecorded = local && !chart && !suspicionOf(local, undefined, record);
  // Nothing tells which subcharts another revision has. In doubt they are the old ones, and a rehearsal judges an edit.
  return { ...followed, chart: isRecorded ? found.chart : chart, subcharts: known.subcharts ?? found.subcharts };
}
