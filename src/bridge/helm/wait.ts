import pMap from 'p-map';
import { memberFinder } from '../../helm/members';
import { objectsIn } from '../../helm/yaml';
import type { ObjectRef } from '../../identity/id';
import { field, itemsOf, textOf } from '../../json/value';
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
  const [history, cluster] = [historyOf(release, block), block.clusters.typed];
  const read = await history.latest((all) => all.slice(-1).find(({ status }) => status !== 'deployed'));
  if ('cause' in read) return undefined;
  noteChart(read.record, block);
  const { hooks, manifest } = read.record;
  const ofHooks = itemsOf(hooks).flatMap((hook) => objectsIn(textOf(field(hook, 'manifest'))) ?? []);
  const own = (objectsIn(textOf(manifest)) ?? []).filter(({ kind }) => kind !== 'Job' || waitsForJobs);
  const awaited = [...ofHooks, ...own].filter(({ kind }) => AWAITED.test(textOf(kind)));
  const members = await memberFinder(release, cluster.ask)(awaited);
  const lives = await pMap(
    members,
    async ({ path }) => (path ? objectIn(await cluster.ask({ method: 'GET', path })) : undefined),
    { concurrency: AT_ONCE },
  );
  const path = members[lives.findIndex((live) => live && unreadiness(live).length > 0)]?.path;
  return whyWaiting(path ? { cluster, path } : undefined);
}
