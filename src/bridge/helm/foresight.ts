import pMap from 'p-map';
import { saysAbsent } from '../../cluster/refusal';
import { changedHooks, runsHooks } from '../../helm/hooks';
import { isUninstalled, membersIn, NOT_YAML, type Member } from '../../helm/members';
import type { ObjectRef } from '../../identity/id';
import { valueAt } from '../../json/path';
import { attributesIn, type Attributes } from '../../plugin/cty';
import type { Request } from '../../plugin/protocol';
import type { Note } from '../../report/note';
import { deletesData, deletesObjects, helmRefuses, losesWriteOnly, notChecked } from '../../report/release-notes';
import { UNCHECKED } from '../../report/unchecked';
import type { Effect } from '../../rewrite/write/effect';
import { lossesWith, type FindsLosses } from '../review/losses';
import { AT_ONCE, type Checks } from './check';
import { judgeStage } from './effects';
import type { Checked, CheckedObject } from './known';
import { rehearseRelease, staleDefinitions, whyNotRehearsed, type RehearsesReleases, type Staging } from './rehearse';
import { historyOf, recordOf, refOfRelease } from './resource';
import { forHelm } from './values';

type Context = Checks & FindsLosses & RehearsesReleases;

/** What will come of a release's change. */
export interface ForeseenRelease extends Checked {
  readonly effects: readonly Effect[];
  /** The warnings that no apply cures. */
  readonly lasting: readonly Note[];
  readonly staging?: Staging;
}

export interface ReleaseChange {
  readonly applying: Request<'apply'>;
  /** The rehearsal need not wait for it. */
  readonly drifted: readonly CheckedObject[] | Promise<readonly CheckedObject[]>;
  readonly mayHaveNewDefinitions?: boolean;
}

/** Rehearses an install or an upgrade. */
export async function foreseeWrite(change: ReleaseChange, block: Context): Promise<ForeseenRelease> {
  const { applying } = change;
  const [prior, planned = {}] = [attributesIn(applying.prior), attributesIn(applying.planned)];
  const release = refOfRelease(planned);
  const action = prior ? 'update' : 'create';
  const { request, unkept } = await forHelm(applying, historyOf(release, block));
  const ofValues = unkept ? [losesWriteOnly(release, unkept)] : [];
  const unrehearsed = async (unchecked: string, notes: Note[], stale: Note[] = []): Promise<ForeseenRelease> => {
    const effects = [{ object: release, action, unchecked } as const];
    return { effects, objects: await change.drifted, notes, lasting: [...ofValues, ...stale] };
  };
  const obstacle = whyNotRehearsed(request, planned, block);
  if (obstacle) {
    const isUsual = obstacle === UNCHECKED.switchedOff || obstacle === UNCHECKED.unknownValues;
    return unrehearsed(obstacle, isUsual ? [] : [notChecked(release, obstacle)]);
  }

  const [rehearsed, stale] = await Promise.all([
    rehearseRelease(request, block),
    change.mayHaveNewDefinitions && planned.skip_crds !== true ? staleDefinitions(request, block) : [],
  ]);
  if (rehearsed.kind === 'unchecked') return unrehearsed(rehearsed.cause, [], stale);
  if (rehearsed.kind === 'refused')
    return unrehearsed('Helm refuses it', [helmRefuses(release, rehearsed.quote)], stale);

  const rehearsal = { ...rehearsed, release, drifted: await change.drifted };
  const { effects, objects } = await judgeStage(rehearsal, block);
  const deleted = effects.filter((each) => each.action === 'delete').map(({ object }) => object);
  const notes = deleted.length > 0 ? [deletesObjects(release, deleted)] : [];
  // With upgrade_install, a create may be an upgrade.
  const event = valueAt(rehearsed.record, ['info', 'status']) === 'pending-upgrade' ? 'upgrade' : 'install';
  const hasHooks = planned.disable_webhooks !== true && runsHooks(rehearsed.record, event);
  const ofHooks: Effect[] = hasHooks ? [{ object: release, action, unchecked: UNCHECKED.hooks }] : [];
  const former = prior && recordOf(release, block.objects).refreshed?.record;
  if (former && rehearsed.record && block.ledger.isRead) ofHooks.push(...changedHooks(former, rehearsed.record));
  const ofData = deleted.filter(holdsData).map((object) => ({ ...deletesData(object), release }));
  const lasting = [...ofValues, ...stale, ...ofData, ...(await lossesIn(effects, block))];
  return { effects: [...effects, ...ofHooks], objects, notes, lasting, staging: rehearsed };
}

const holdsData = ({ apiVersion, kind }: ObjectRef) =>
  apiVersion === 'v1' && ['PersistentVolumeClaim', 'PersistentVolume', 'Secret'].includes(kind);

/** The objects that go with a release. */
export async function foreseeUninstall(
  prior: Attributes,
  block: Context,
): Promise<Pick<ForeseenRelease, 'effects' | 'lasting'>> {
  const release = refOfRelease(prior);
  const own = (unchecked?: string): Effect => ({ object: release, action: 'delete', unchecked });
  const read = await historyOf(release, block).latest();
  if ('cause' in read) return { effects: [own(read.cause)], lasting: [] };
  const { ask } = block.clusters.typed;
  const { members, isComplete } = await membersIn(read.record, release, ask, isUninstalled);
  const unserved = members.find(({ isUnserved }) => isUnserved)?.object;
  // Helm then gives up before it has deleted anything.
  if (unserved) {
    const message = `The cluster does not serve ${unserved.apiVersion} ${unserved.kind}, which its record has.`;
    return {
      effects: [own('Helm refuses it')],
      lasting: [helmRefuses(release, { message, object: release, forms: [] })],
    };
  }
  const isAbsent = async ({ path, object }: Member) =>
    path !== undefined && saysAbsent(await ask({ method: 'GET', path }), object.name);
  const absent = await pMap(members, (each) => isAbsent(each).catch(() => false), { concurrency: AT_ONCE });
  const effects = members
    .filter((_, index) => !absent[index])
    .map(({ object }): Effect => ({ object, action: 'delete' }));
  const hasHooks = prior.disable_webhooks !== true && runsHooks(read.record, 'delete');
  const unchecked = isComplete ? (hasHooks ? UNCHECKED.hooks : undefined) : NOT_YAML;
  return { effects: [own(unchecked), ...effects], lasting: await lossesIn(effects, block) };
}

async function lossesIn(effects: readonly Effect[], block: Context): Promise<Note[]> {
  const deleted = effects.filter(({ action }) => action === 'delete');
  return (await Promise.all(deleted.map(({ object }) => lossesWith(object, block)))).flat();
}
