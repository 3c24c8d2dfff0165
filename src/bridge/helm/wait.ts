import pMap from 'p-map';
import { hooksIn } from '../../helm/hooks';
import { memberFinder } from '../../helm/members';
import { objectsIn } from '../../helm/yaml';
import type { ObjectRef } from '../../identity/id';
import { field, textOf, type JsonObject } from '../../json/value';
import { objectIn } from '../../reconcile/target';
import { unreadiness } from '../../report/holdups';
import type { Note } from '../../report/note';
import type { Needs } from '../block';
import { whyWaiting } from '../waiting';
import { AT_ONCE } from './check';
import { historyOf, noteChart, type ReadsRecords } from './resource';

const AWAITED = /^(Deployment|StatefulSet|DaemonSet|Service|PersistentVolumeClaim|Pod|Job)$/;

/** The first object that Helm may be waiting for: a hook, and then one of the revision that it is writing. */
export async function whatHoldsUp(
  release: ObjectRef,
  waitsForJobs: boolean,
  block: ReadsRecords & Needs<'provenance'>,
): Promise<Note | undefined> {
  const read = await historyOf(release, block).latest((all) =>
    all.slice(-1).find(({ status }) => status !== 'deployed'),
  );
  if ('cause' in read) return undefined;
  noteChart(read.record, block);
  const own = (objectsIn(textOf(read.record.manifest)) ?? []).filter(({ kind }) => kind !== 'Job' || waitsForJobs);
  return firstThat(isUnready, [...hooksIn(read.record), ...own].filter(isAwaited), release, block);
}

/** The same for an uninstall: a hook, and then an object that has been deleted and is still there. */
export async function whatStays(
  record: JsonObject,
  release: ObjectRef,
  block: ReadsRecords & Needs<'provenance'>,
): Promise<Note | undefined> {
  noteChart(record, block);
  const isGoing = (live: JsonObject) => field(live.metadata, 'deletionTimestamp') !== undefined;
  const ofHook = await firstThat(isUnready, hooksIn(record).filter(isAwaited), release, block);
  return ofHook ?? firstThat(isGoing, objectsIn(textOf(record.manifest)) ?? [], release, block);
}

const isAwaited = ({ kind }: JsonObject) => AWAITED.test(textOf(kind));
const isUnready = (live: JsonObject) => unreadiness(live).length > 0;

async function firstThat(
  holdsUp: (live: JsonObject) => boolean,
  rendered: JsonObject[],
  release: ObjectRef,
  block: ReadsRecords,
) {
  const cluster = block.clusters.typed;
  const members = await memberFinder(release, cluster.ask)(rendered);
  const lives = await pMap(
    members,
    async ({ path }) => (path ? objectIn(await cluster.ask({ method: 'GET', path })) : undefined),
    { concurrency: AT_ONCE },
  );
  const path = members[lives.findIndex((live) => live && holdsUp(live))]?.path;
  return whyWaiting(path ? { cluster, path } : undefined);
}
