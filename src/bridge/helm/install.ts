import { wasNeverDeployed } from '../../helm/revisions';
import { holdsUnknown, type Attributes } from '../../plugin/cty';
import type { Request, Response } from '../../plugin/protocol';
import type { Note } from '../../report/note';
import { createsFirst } from '../../report/notes';
import { isFinished, isNotFinished, isStuck, nameIsInUse, taintUninstalls } from '../../report/release-notes';
import { UNCHECKED } from '../../report/unchecked';
import type { RoutedBlock } from '../block';
import { isFirstPlan, keepPlan } from '../plan-course';
import { tellNotes } from '../warnings';
import { tellRelease } from './check';
import { foreseeUninstall, foreseeWrite } from './foresight';
import { withReleasePrivate } from './private';
import { applyOf } from './rehearse';
import { historyOf, keyOfInstall, recordOf, refOfRelease } from './resource';
import { asUpgrade, meetsUnfinished, whyNotFinished } from './unfinished';

/** The provider's plan of a create stands. This says what will come of it. */
export async function planInstall(
  request: Request<'plan'>,
  plan: Response<'plan'>,
  planned: Attributes,
  block: RoutedBlock,
): Promise<Response<'plan'>> {
  const release = refOfRelease(planned);
  const isFirst = isFirstPlan(keyOfInstall(release), block);
  // Provider 2 lists the arguments that force a replacement for a create too.
  const keep = (made: Response<'plan'>) => keepPlan(keyOfInstall(release), { ...made, requiresReplace: [] }, {}, block);
  if (isFirst) keep(plan);
  const isNamed = !holdsUnknown([planned.name ?? null, planned.namespace ?? null]);
  if (!isFirst || !isNamed) return plan;
  function warning(note: Note) {
    tellRelease(release, { objects: [], notes: [note] }, block);
    return plan;
  }

  const history = historyOf(release, block);
  const listed = await history.revisions();
  const revisions = Array.isArray(listed) ? listed : [];
  const latest = revisions.at(-1);
  // Without a refresh, only the state tells of a tainted release.
  const holder = latest && (await block.surroundings.holderOf(release));
  const isTainted = holder === 'tainted';
  if (isTainted && wasNeverDeployed(revisions)) tellNotes(block, [taintUninstalls(release)]);
  const { held } = recordOf(release, block.objects);
  if (held) await planReplacement(held, block);
  else if (holder === 'unknown')
    block.noteEffects([{ object: release, action: 'create', unchecked: UNCHECKED.unreadState }]);
  if (held || isTainted || holder === 'unknown') return plan;

  const finishes = await meetsUnfinished(planned, revisions, block);
  if (latest && !finishes && block.switches.foresight) {
    if (latest.status.startsWith('pending')) return warning(isStuck(release, latest));
    const isReused = planned.upgrade_install || (planned.replace && /^(failed|uninstalled)$/.test(latest.status));
    if (!isReused) return warning(nameIsInUse(release, latest));
  }
  const create = applyOf(request, plan, planned);
  const applying = finishes ? asUpgrade(create) : create;
  const foreseen = await foreseeWrite({ applying, drifted: [], mayHaveNewDefinitions: finishes }, block);
  const obstacle = finishes && foreseen.staging && (await whyNotFinished(foreseen.staging, revisions, history, block));
  if (obstacle) return warning(isNotFinished(release, obstacle));
  block.noteEffects(foreseen.effects);
  const notes = [...(finishes ? [isFinished(release)] : []), ...foreseen.notes];
  tellRelease(release, { ...foreseen, notes }, block);
  tellNotes(block, foreseen.lasting);
  const announced = finishes ? withReleasePrivate(plan, { upgrade: 'unfinished' }) : plan;
  if (finishes) keep(announced);
  return announced;
}

/** The name is held by the release that goes, whose objects would be in a rehearsal's way. Terraform drops this call's warnings. */
async function planReplacement(held: Attributes, block: RoutedBlock): Promise<void> {
  const release = refOfRelease(held);
  const { effects, lasting } = await foreseeUninstall(held, block);
  const unchecked = 'the release is uninstalled first, and only then shows what comes back';
  block.noteEffects(effects.map((each) => ({ ...each, unchecked })));
  const clash = (await block.surroundings.createsFirst(release)) ? [createsFirst(release)] : [];
  tellRelease(release, { objects: [], notes: [...lasting, ...clash] }, block, true);
}
