import { isDeepStrictEqual } from 'node:util';
import type { ChartFiles } from '../../helm/chart-files';
import { membersIn } from '../../helm/members';
import { valueAt } from '../../json/path';
import { attributesIn, type Attributes } from '../../plugin/cty';
import type { Request, Response } from '../../plugin/protocol';
import type { Note } from '../../report/note';
import { deletesObjects, helmRefuses, notChecked } from '../../report/release-notes';
import { UNCHECKED } from '../../report/unchecked';
import type { Effect } from '../../rewrite/effect';
import { lossesWith, type FindsLosses } from '../review/losses';
import type { Checked, CheckedObject, Checks } from './check';
import { judgeStage } from './effects';
import { inputsOf, rehearseRelease, staleDefinitions, whyNotRehearsed, type RehearsesReleases } from './rehearse';
import { historyOf, recordOf, refOfRelease, revisionOf } from './resource';

type Context = Checks & FindsLosses & RehearsesReleases;

/** What will come of a release's change. */
export interface Foreseen extends Checked {
  readonly effects: readonly Effect[];
  /** The warnings that no apply cures. */
  readonly lasting: readonly Note[];
}

export interface Change {
  readonly request: Request<'plan'>;
  readonly plan: Response<'plan'>;
  readonly planned: Attributes;
  readonly drifted: readonly CheckedObject[];
  /** Of a local chart that has been edited. */
  readonly edited?: ChartFiles;
}

/** Rehearses an install or an upgrade. */
export async function foreseeWrite(change: Change, block: Context): Promise<Foreseen> {
  const { request, plan, planned, drifted } = change;
  const [release, prior, { server }] = [refOfRelease(planned), attributesIn(request.prior), block.objects];
  const action = prior ? 'update' : 'create';
  const unrehearsed = (unchecked: string, notes: Note[], lasting: Note[] = []): Foreseen => {
    return { effects: [{ object: release, action, unchecked }], objects: drifted, notes, lasting };
  };
  const obstacle = whyNotRehearsed(request, planned, block);
  if (obstacle) {
    const isUsual = obstacle === UNCHECKED.switchedOff || obstacle === UNCHECKED.unknownValues;
    return unrehearsed(obstacle, isUsual ? [] : [notChecked(release, server, obstacle)]);
  }

  const [rehearsed, stale] = await Promise.all([
    rehearseRelease(request, plan, planned, block),
    prior && mayHaveNewDefinitions(prior, change) ? staleDefinitions(request, plan, planned, block) : [],
  ]);
  if (rehearsed.kind === 'unchecked') return unrehearsed(rehearsed.cause, [], stale);
  if (rehearsed.kind === 'refused')
    return unrehearsed('Helm refuses it', [helmRefuses(release, server, rehearsed.message)], stale);

  const { stage } = rehearsed;
  const { effects, objects, events } = await judgeStage({ stage, release, drifted, inputs: inputsOf(request) }, block);
  const deleted = effects.filter((each) => each.action === 'delete').map(({ object }) => object);
  const notes = deleted.length > 0 ? [deletesObjects(release, server, deleted)] : [];
  const runsHooks =
    planned.disable_webhooks !== true && events.some((event) => event.endsWith(prior ? '-upgrade' : '-install'));
  const ofHooks: Effect[] = runsHooks ? [{ object: release, action, unchecked: UNCHECKED.hooks }] : [];
  return {
    effects: [...effects, ...ofHooks],
    objects,
    notes,
    lasting: [...stale, ...(await lossesIn(effects, block))],
  };
}

function mayHaveNewDefinitions(prior: Attributes, { planned, edited }: Change): boolean {
  if (planned.skip_crds === true) return false;
  if (edited) return [...edited.keys()].some((name) => /(^|\/)crds\/|\.tgz$/.test(name));
  return ['chart', 'repository', 'version'].some((name) => !isDeepStrictEqual(planned[name], prior[name]));
}

/** The objects that go with a release. Undefined if its record cannot be read. */
export async function foreseeUninstall(prior: Attributes, block: Context) {
  const release = refOfRelease(prior);
  const known = recordOf(release, block.objects).refreshed?.record;
  const read = known ? { record: known } : await historyOf(release, block).record(revisionOf(prior));
  if ('cause' in read) return undefined;
  const members = await membersIn(read.record, release, (request) => block.clusters.typed.ask(request));
  const effects = members
    .filter(({ declared }) => valueAt(declared, ['metadata', 'annotations', 'helm.sh/resource-policy']) !== 'keep')
    .map(({ object }): Effect => ({ object, action: 'delete' }));
  return {
    effects: [{ object: release, action: 'delete' } as const, ...effects],
    lasting: await lossesIn(effects, block),
  };
}

async function lossesIn(effects: readonly Effect[], block: Context): Promise<Note[]> {
  const deleted = effects.filter(({ action }) => action === 'delete');
  return (await Promise.all(deleted.map(({ object }) => lossesWith(object, block)))).flat();
}
