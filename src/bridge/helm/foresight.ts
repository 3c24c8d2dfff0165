import { membersIn, NOT_YAML } from '../../helm/members';
import { valueAt } from '../../json/path';
import { attributesIn, type Attributes } from '../../plugin/cty';
import type { Request } from '../../plugin/protocol';
import type { Note } from '../../report/note';
import { deletesObjects, helmRefuses, losesWriteOnly, notChecked } from '../../report/release-notes';
import { UNCHECKED } from '../../report/unchecked';
import type { Effect } from '../../rewrite/effect';
import { lossesWith, type FindsLosses } from '../review/losses';
import type { Checked, CheckedObject, Checks } from './check';
import { judgeStage } from './effects';
import { inputsOf, rehearseRelease, staleDefinitions, whyNotRehearsed } from './rehearse';
import type { RehearsesReleases, Staging } from './rehearse';
import { historyOf, recordOf, refOfRelease, revisionOf } from './resource';
import { forHelm } from './values';

type Context = Checks & FindsLosses & RehearsesReleases;

/** What will come of a release's change. */
export interface Foreseen extends Checked {
  readonly effects: readonly Effect[];
  /** The warnings that no apply cures. */
  readonly lasting: readonly Note[];
  readonly staging?: Staging;
}

export interface Change {
  readonly applying: Request<'apply'>;
  readonly drifted: readonly CheckedObject[];
  readonly mayHaveNewDefinitions?: boolean;
}

/** Rehearses an install or an upgrade. */
export async function foreseeWrite(change: Change, block: Context): Promise<Foreseen> {
  const { applying, drifted } = change;
  const [prior, planned = {}] = [attributesIn(applying.prior), attributesIn(applying.planned)];
  const [release, { server }] = [refOfRelease(planned), block.objects];
  const action = prior ? 'update' : 'create';
  const { request, unkept } = await forHelm(applying, historyOf(release, block));
  const ofValues = unkept ? [losesWriteOnly(release, server, unkept)] : [];
  const unrehearsed = (unchecked: string, notes: Note[], stale: Note[] = []): Foreseen => {
    const effects = [{ object: release, action, unchecked } as const];
    return { effects, objects: drifted, notes, lasting: [...ofValues, ...stale] };
  };
  const obstacle = whyNotRehearsed(request, planned, block);
  if (obstacle) {
    const isUsual = obstacle === UNCHECKED.switchedOff || obstacle === UNCHECKED.unknownValues;
    return unrehearsed(obstacle, isUsual ? [] : [notChecked(release, server, obstacle)]);
  }

  const [rehearsed, stale] = await Promise.all([
    rehearseRelease(request, block),
    change.mayHaveNewDefinitions && planned.skip_crds !== true ? staleDefinitions(request, block) : [],
  ]);
  if (rehearsed.kind === 'unchecked') return unrehearsed(rehearsed.cause, [], stale);
  if (rehearsed.kind === 'refused')
    return unrehearsed('Helm refuses it', [helmRefuses(release, server, rehearsed.message)], stale);

  const rehearsal = { ...rehearsed, release, drifted, inputs: inputsOf(request) };
  const { effects, objects, events } = await judgeStage(rehearsal, block);
  const deleted = effects.filter((each) => each.action === 'delete').map(({ object }) => object);
  const notes = deleted.length > 0 ? [deletesObjects(release, server, deleted)] : [];
  const runsHooks =
    planned.disable_webhooks !== true && events.some((event) => event.endsWith(prior ? '-upgrade' : '-install'));
  const ofHooks: Effect[] = runsHooks ? [{ object: release, action, unchecked: UNCHECKED.hooks }] : [];
  return {
    effects: [...effects, ...ofHooks],
    objects,
    notes,
    lasting: [...ofValues, ...stale, ...(await lossesIn(effects, block))],
    staging: rehearsed,
  };
}

/** The objects that go with a release. Undefined if its record cannot be read. */
export async function foreseeUninstall(prior: Attributes, block: Context) {
  const release = refOfRelease(prior);
  const known = recordOf(release, block.objects).refreshed?.record;
  const read = known ? { record: known } : await historyOf(release, block).record(revisionOf(prior));
  if ('cause' in read) return undefined;
  const { members, isComplete } = await membersIn(read.record, release, (request) => block.clusters.typed.ask(request));
  const effects = members
    .filter(({ declared }) => valueAt(declared, ['metadata', 'annotations', 'helm.sh/resource-policy']) !== 'keep')
    .map(({ object }): Effect => ({ object, action: 'delete' }));
  const unread = isComplete ? [] : [notChecked(release, block.objects.server, NOT_YAML)];
  return {
    effects: [{ object: release, action: 'delete' } as const, ...effects],
    lasting: [...unread, ...(await lossesIn(effects, block))],
  };
}

async function lossesIn(effects: readonly Effect[], block: Context): Promise<Note[]> {
  const deleted = effects.filter(({ action }) => action === 'delete');
  return (await Promise.all(deleted.map(({ object }) => lossesWith(object, block)))).flat();
}
