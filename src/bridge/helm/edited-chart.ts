import {
  deletedData,
  deletedHooks,
  emptiedValues,
  lostKeys,
  lostWithInstall,
  redrawnValues,
  type Trial,
} from '../../helm/losses';
import { currentOf, differOnlyByChance, haveSameChart, renderAlike } from '../../helm/revisions';
import { equal, type JsonObject } from '../../json/value';
import { attributesIn } from '../../plugin/cty';
import type { Request } from '../../plugin/protocol';
import { quoting, type Note } from '../../report/note';
import { editIsHeldBack, notChecked } from '../../report/release-notes';
import type { Suspicion } from './local-chart';
import { rehearseRelease, withArguments, type RehearsesReleases, type Staging } from './rehearse';
import { historyOf, refOfRelease } from './resource';
import { trialOf } from './trial';
import { forHelm } from './values';

// A changed file is only a suspicion. No argument asks for this upgrade, so it needs proof, and may cost nothing.

/** What the upgrade for an edit would do that the edit has not asked for. */
export function costsOfEdit(trial: Trial): string[] {
  const hasSameValues = equal(trial.before.config ?? {}, trial.after.config ?? {});
  const ofValues = hasSameValues ? [] : ['replace values that this state has not applied'];
  const all = [deletedData, deletedHooks, redrawnValues, lostKeys, lostWithInstall, emptiedValues];
  return [...ofValues, ...all.flatMap((costs) => costs(trial))];
}

export const rendersNoEdit = (suspicion: Suspicion, deployed: JsonObject, rehearsed: JsonObject): boolean =>
  (suspicion !== 'subcharts' && haveSameChart(deployed, rehearsed)) || renderAlike(deployed, rehearsed);

/** What to say instead of the upgrade. Undefined if it is to be made. */
export async function whyNotUpgraded(
  suspicion: Suspicion,
  applying: Request<'apply'>,
  staging: Staging | undefined,
  block: RehearsesReleases,
): Promise<Note[] | undefined> {
  const planned = attributesIn(applying.planned) ?? {};
  const release = refOfRelease(planned);
  const history = historyOf(release, block);
  const unproven = (cause: string) =>
    suspicion === 'settings'
      ? [notChecked(release, cause)]
      : [editIsHeldBack(release, `tfk cannot tell what an upgrade would do, because ${cause}`)];
  const deployed = await history.latest(currentOf);
  if ('cause' in deployed) return unproven(deployed.cause);
  // A plan runs no post-renderer.
  const asRendered = withArguments(applying, { postrender: Array.isArray(planned.postrender) ? [] : null });
  const first = staging ?? (await rehearseRelease((await forHelm(asRendered, history)).request, block, false));
  if (first.kind === 'refused')
    return [
      quoting((disclosure) => editIsHeldBack(release, `Helm refuses the upgrade: ${disclosure.quote(first.quote)}`)),
    ];
  if (first.kind === 'unchecked') return unproven(first.cause);
  if (first.record && rendersNoEdit(suspicion, deployed.record, first.record)) return [];
  const trial = await trialOf(deployed.record, first, block);
  if (!trial) return unproven('a second rehearsal has failed');
  if (differOnlyByChance(trial))
    return [notChecked(release, 'its chart has changed, but renders the same except in random lines')];
  const costs = costsOfEdit(trial);
  return costs.length > 0 ? [editIsHeldBack(release, `An upgrade would ${costs.join(' and ')}`)] : undefined;
}
