import { isDeepStrictEqual } from 'node:util';
import type { LocalChart } from '../../helm/chart';
import { differOnlyByChance } from '../../helm/revisions';
import { givesValues } from '../../helm/values';
import type { ObjectRef } from '../../identity/id';
import { fieldsOf, type JsonObject } from '../../json/value';
import { isUnknown, plainJson, type Attributes } from '../../plugin/cty';
import type { Diagnostic } from '../../plugin/diagnostics';
import { responseOf, type Request } from '../../plugin/protocol';
import type { Note } from '../../report/note';
import { chartWasEdited, editIsHeldBack, isStuck, notChecked } from '../../report/release-notes';
import { HELM_MANAGER } from '../../rewrite/intent/release';
import { takeRuleOver } from '../../rewrite/takeover/take';
import type { Needs, RoutedBlock } from '../block';
import { tellNotes } from '../warnings';
import { tellRelease } from './check';
import { withRepairEffects } from './effects';
import { foreseeWrite, type ForeseenRelease } from './foresight';
import type { CheckedObject } from './known';
import { costsOfEdit, localChartOf, rendersNoEdit, suspicionOf, type Suspicion } from './local-chart';
import { changingIn, withChanging } from './metadata';
import { withReleasePrivate, type Applied, type Private } from './private';
import { applyOf, trialOf, type Staging } from './rehearse';
import { installIfGone, repairsOf, withRepairs } from './repair';
import { historyOf, recordOf, refOfRelease, RELEASE, revisionOf } from './resource';

// The first plan of a release that the state has.

export interface ReleaseUpdate {
  readonly request: Request<'plan'>;
  readonly prior: Attributes;
  /** By the provider. */
  readonly planned: Attributes;
  readonly config: Attributes;
  readonly applied?: Applied;
}

export interface PlannedUpdate {
  readonly planned: Attributes;
  readonly upgrade?: Private['upgrade'];
  readonly diagnostics: readonly Diagnostic[];
}

/** A local chart that may have been edited. */
interface Suspect {
  readonly chart: LocalChart;
  readonly suspicion: Suspicion;
}

export async function planUpdateWithoutCluster(
  call: ReleaseUpdate,
  block: Needs<'cwd' | 'surroundings'>,
): Promise<PlannedUpdate> {
  const { suspect } = await suspectIn(call, undefined, block);
  const upgraded = asUpgraded(call, suspect && 'chart', undefined, suspect?.chart);
  const repairs = isUnknown(upgraded.manifest) ? {} : installIfGone(refOfRelease(call.prior));
  return { planned: withRepairs(upgraded, repairs), upgrade: suspect && 'chart', diagnostics: [] };
}

export async function planUpdate(call: ReleaseUpdate, block: RoutedBlock): Promise<PlannedUpdate> {
  const release = refOfRelease(call.prior);
  const { checked = { objects: [], notes: [] }, latest, outside } = recordOf(release, block.objects).refreshed ?? {};
  const repairs = isUnknown(call.planned.manifest) ? {} : repairsOf(checked);
  const areRepaired = Object.keys(repairs).length > 0;
  const drifted = checked.objects.map((each) =>
    areRepaired && each.repaired ? { object: each.object, findings: each.repaired } : each,
  );
  const stuck = latest && /^(pending|uninstall)/.test(latest.status) ? [isStuck(release, latest)] : [];
  const { planned, upgrade, foreseen, notes } = await judgeUpgrade(call, stuck.length > 0 ? undefined : drifted, block);
  if (foreseen || isDeepStrictEqual(planned, call.prior))
    block.noteEffects(withRepairEffects(foreseen?.effects ?? [], areRepaired ? checked.objects : []));

  const ofOutside = outside && upgrade !== 'outside' ? [outside] : [];
  const all = [...checked.notes, ...ofOutside, ...notes, ...stuck, ...(foreseen?.notes ?? [])];
  // -replace may be meant for this very release.
  const later = block.command.replacesByFlag;
  const told = tellRelease(release, { objects: foreseen?.objects ?? drifted, notes: all }, block, later);
  const diagnostics = [...told, ...tellNotes(block, foreseen?.lasting ?? [])];
  return { planned: withRepairs(planned, repairs), upgrade, diagnostics };
}

interface Judged extends Omit<PlannedUpdate, 'diagnostics'> {
  readonly foreseen?: ForeseenRelease;
  readonly notes: readonly Note[];
}

/** Whether the release is upgraded, and what comes of that. Without `drifted`, Helm would refuse a rehearsal. */
async function judgeUpgrade(
  call: ReleaseUpdate,
  drifted: readonly CheckedObject[] | undefined,
  block: RoutedBlock,
): Promise<Judged> {
  const { request, prior, planned, applied } = call;
  const release = refOfRelease(prior);
  const { refreshed } = recordOf(release, block.objects);
  const isTaken = block.command.mayTake && takeRuleOver(block.config.take, release, HELM_MANAGER) !== undefined;
  const takesBack = refreshed?.outside !== undefined && isTaken && (await hasOwnValues(call, block));
  const { suspect, cause } = await suspectIn(call, refreshed?.outside ? undefined : refreshed?.record, block);
  const unread = cause ? [notChecked(release, cause)] : [];
  const isCertain = takesBack || !isDeepStrictEqual(planned, prior);
  if (!isCertain && !suspect) return { planned, notes: unread };

  const upgrade = takesBack ? 'outside' : suspect && 'chart';
  const tried = withReleasePrivate(responseOf('plan'), { applied, upgrade });
  const applying = applyOf(request, tried, withChanging(planned, []));
  const mayHaveNewDefinitions = mayBringDefinitions(call, suspect?.chart);
  const foreseen = drifted && (await foreseeWrite({ applying, drifted, mayHaveNewDefinitions }, block));
  const upgraded = asUpgraded(call, upgrade, foreseen?.staging?.state, suspect?.chart);
  if (isCertain || !suspect) return { planned: upgraded, upgrade, foreseen, notes: unread };

  const deployed = refreshed?.record ?? (await recordInState(prior, block));
  const notes = await whyNotUpgraded(suspect, deployed, foreseen?.staging, release, block);
  return notes ? { planned, notes } : { planned: upgraded, upgrade, foreseen, notes: [chartWasEdited(release)] };
}

/** What to say instead of an upgrade that only the chart's files ask for. Undefined if it is to be made. */
async function whyNotUpgraded(
  { suspicion }: Suspect,
  before: JsonObject | undefined,
  staging: Staging | undefined,
  release: ObjectRef,
  block: RoutedBlock,
): Promise<Note[] | undefined> {
  const doubting = (cause: string) => [notChecked(release, cause)];
  if (!before || !staging?.record)
    return suspicion === 'settings' ? doubting('only a rehearsal would tell whether its chart was edited') : undefined;
  if (rendersNoEdit(suspicion, before, staging.record)) return [];
  const trial = await trialOf(before, staging, block);
  if (!trial) return doubting('its chart has changed, and a second rehearsal has failed');
  if (differOnlyByChance(trial)) return doubting('its chart has changed, but renders the same except in random lines');
  const costs = costsOfEdit(trial);
  return costs.length > 0 ? [editIsHeldBack(release, costs)] : undefined;
}

/** Whether an upgrade brings back what this state last applied. An import's values are not in its code. */
async function hasOwnValues({ prior, planned, applied }: ReleaseUpdate, block: RoutedBlock): Promise<boolean> {
  if (planned.reuse_values === true) return false;
  if (givesValues(plainJson(planned)) || applied?.hasWriteOnly) return true;
  const read = applied && (await historyOf(refOfRelease(prior), block).record(applied.revision));
  return read !== undefined && 'record' in read && fieldsOf(read.record.config).length === 0;
}

/** Call it after the provider's plan, which fetches subcharts. `cause` says why the chart cannot be read. */
async function suspectIn(
  { prior, config, applied }: ReleaseUpdate,
  record: JsonObject | undefined,
  block: Needs<'cwd' | 'surroundings'>,
): Promise<{ suspect?: Suspect; cause?: string }> {
  const { chart, unread } = localChartOf(config, block);
  const suspicion = chart && suspicionOf(chart, applied, record);
  if (!suspicion && !unread) return {};
  if ((await block.surroundings.ignoredIn(RELEASE, refOfRelease(prior), ['chart'])).length > 0) return {};
  return { suspect: suspicion && { chart, suspicion }, cause: unread?.cause };
}

function asUpgraded(
  { prior, planned }: ReleaseUpdate,
  upgrade: Private['upgrade'],
  rehearsed: Attributes | undefined,
  edited: LocalChart | undefined,
): Attributes {
  if (!upgrade && isDeepStrictEqual(planned, prior)) return planned;
  return withChanging(planned, changingIn(prior, rehearsed, edited));
}

function mayBringDefinitions({ prior, planned }: ReleaseUpdate, edited: LocalChart | undefined): boolean {
  if (edited) return [...edited.files.keys()].some((name) => /(^|\/)crds\//.test(name));
  return ['chart', 'repository', 'version'].some((name) => !isDeepStrictEqual(planned[name], prior[name]));
}

async function recordInState(prior: Attributes, block: RoutedBlock): Promise<JsonObject | undefined> {
  const read = await historyOf(refOfRelease(prior), block).record(revisionOf(prior));
  return 'record' in read ? read.record : undefined;
}
