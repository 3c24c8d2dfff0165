import { isDeepStrictEqual } from 'node:util';
import { hasDefinitions, type LocalChart } from '../../helm/chart';
import { givesValues } from '../../helm/values';
import { equal, fieldsOf, type JsonObject } from '../../json/value';
import { isUnknown, plainJson, type Attributes } from '../../plugin/cty';
import { fills } from '../../plugin/cty-repeat';
import { responseOf } from '../../plugin/protocol';
import type { Note } from '../../report/note';
import {
  chartWasEdited,
  editIsHeldBack,
  isStuck,
  mayBeLeftOut,
  notChecked,
  replacesRevision,
  updatesOnlyState,
} from '../../report/release-notes';
import { HELM_MANAGER } from '../../rewrite/intent/release';
import { takeRuleOver } from '../../rewrite/takeover/take';
import type { Needs, RoutedBlock } from '../block';
import { disclosureOf, tellNotes, type Tells } from '../warnings';
import { tellRelease } from './check';
import { whyNotUpgraded } from './edited-chart';
import { repairsAfter, withRepairEffects } from './effects';
import { foreseeWrite, type ForeseenRelease } from './foresight';
import { mayNeedUpgrade } from './idle-upgrade';
import type { CheckedObject } from './known';
import { localChartOf, suspicionOf, type Suspicion } from './local-chart';
import { changingIn, withChanging } from './metadata';
import { withReleasePrivate, type Private } from './private';
import { applyOf } from './rehearse';
import { installIfGone, repairsOf, withRepairs } from './repair';
import { historyOf, noteChart, recordOf, refOfRelease, RELEASE } from './resource';
import { dropsRevision, plansUpgrade } from './state-only';
import type { ReleaseUpdate } from './update-call';

// The first plan of a release that the state has.

export interface PlannedUpdate {
  readonly planned: Attributes;
  readonly upgrade?: Private['upgrade'];
  readonly repairs?: JsonObject;
}

export async function planUpdateWithoutCluster(
  call: ReleaseUpdate,
  block: Tells & Needs<'cwd' | 'surroundings'>,
): Promise<PlannedUpdate> {
  const [release, { suspect }] = [refOfRelease(call.prior), await suspectIn(call, undefined, block)];
  const stateOnly = dropsRevision(call.prior, call.planned) ? undefined : call.stateOnly;
  const upgraded = stateOnly ?? asUpgraded(call, undefined, suspect?.chart);
  const repairs = isUnknown(upgraded.manifest) ? {} : installIfGone(release);
  const isLeft = suspect && stateOnly;
  const notes = isLeft ? [notChecked(release, 'an edit of its chart is planned only once its cluster is known')] : [];
  if (await isIgnoredAgain('manifest', call.prior, block)) notes.push(mayBeLeftOut(release));
  tellNotes(block, notes);
  return { planned: withRepairs(upgraded, repairs) };
}

/** Terraform applies `ignore_changes` to what provider 2 has planned too, and so to what tfk has put there. */
async function isIgnoredAgain(name: string, prior: Attributes, { surroundings }: Needs<'surroundings'>) {
  return (
    Array.isArray(prior.metadata) && (await surroundings.ignoredIn(RELEASE, refOfRelease(prior), [name])).length > 0
  );
}

export async function planUpdate(call: ReleaseUpdate, block: RoutedBlock): Promise<PlannedUpdate> {
  const release = refOfRelease(call.prior);
  const {
    checked = { objects: [], notes: [] },
    latest,
    outside,
    record,
  } = recordOf(release, block.objects).refreshed ?? {};
  noteChart(record, block);
  const wanted = isUnknown(call.planned.manifest) ? {} : repairsOf(checked);
  const areRepaired = Object.keys(wanted).length > 0 && !(await isIgnoredAgain('manifest', call.prior, block));
  const drifted = checked.objects.map((each) =>
    areRepaired && each.repaired ? { object: each.object, findings: each.repaired } : asAwaited(each, call.planned),
  );
  const stuck = latest && /^(pending|uninstall)/.test(latest.status) ? [isStuck(release, latest)] : [];
  const { planned, upgrade, foreseen, notes } = await judgeUpgrade(call, stuck.length > 0 ? undefined : drifted, block);
  const repaired = { notes: [], objects: areRepaired ? repairsAfter(checked.objects, foreseen?.objects) : [] };
  for (const { live } of repaired.objects) block.noteSeen(live);
  const staysAsItIs = !plansUpgrade(planned, call.prior);
  if (foreseen || staysAsItIs) block.noteEffects(withRepairEffects(foreseen?.effects ?? [], repaired.objects));

  const isOverwritten = latest && !staysAsItIs && planned.reuse_values !== true;
  const ofOutside =
    outside && upgrade !== 'outside' ? [isOverwritten ? replacesRevision(release, latest.number) : outside] : [];
  const ofState = staysAsItIs && !isDeepStrictEqual(planned, call.prior) ? [updatesOnlyState(release)] : [];
  const all = [...checked.notes, ...ofOutside, ...ofState, ...notes, ...stuck, ...(foreseen?.notes ?? [])];
  // -replace may be meant for this very release.
  const later = block.command.replacesByFlag;
  tellRelease(release, { objects: foreseen?.objects ?? drifted, notes: all }, block, later);
  tellNotes(block, foreseen?.lasting ?? []);
  if (!areRepaired) return { planned, upgrade };
  const [repairs, shown] = [repairsOf(repaired), repairsOf(repaired, await disclosureOf(block, release))];
  return { planned: withRepairs(planned, shown), upgrade, repairs: equal(shown, repairs) ? undefined : repairs };
}

/** A rollout that nothing waits for is not stuck. */
const asAwaited = (checked: CheckedObject, { wait }: Attributes): CheckedObject =>
  wait === false ? { ...checked, notes: checked.notes?.filter(({ code }) => code !== 'stuck') } : checked;

interface Judged extends PlannedUpdate {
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
  const stateOnly = takesBack || (await mayNeedUpgrade(call, block)) ? undefined : call.stateOnly;
  const isCertain = !stateOnly;
  if (stateOnly && !suspect) return { planned: stateOnly, notes: unread };

  // An unknown argument may turn out unchanged. Nothing has then proven the edit harmless, so it must force no upgrade.
  const upgrade = takesBack ? 'outside' : isCertain ? undefined : 'chart';
  const mayWait = suspect && isCertain && !takesBack && fills(planned, prior);
  const tried = withReleasePrivate(responseOf('plan'), { applied, upgrade });
  const applying = applyOf(request, tried, withChanging(planned, []));
  const mayHaveNewDefinitions = mayBringDefinitions(call, suspect?.chart);
  const foreseen = drifted && (await foreseeWrite({ applying, drifted, mayHaveNewDefinitions }, block));
  const upgraded = asUpgraded(call, foreseen?.staging?.state, suspect?.chart);
  const waits = mayWait ? [notChecked(release, 'an edit of its chart waits, if no unknown argument changes')] : [];
  if (!stateOnly || !suspect) return { planned: upgraded, upgrade, foreseen, notes: [...unread, ...waits] };

  let notes = await whyNotUpgraded(suspect.suspicion, applying, foreseen?.staging, block);
  if (!notes && (await isIgnoredAgain('metadata', prior, block)))
    notes = [editIsHeldBack(release, 'With provider 2, ignore_changes = [metadata] drops such a plan')];
  return notes
    ? { planned: stateOnly, notes }
    : { planned: upgraded, upgrade, foreseen, notes: [chartWasEdited(release)] };
}

/** Whether an upgrade brings back what this state last applied. An import's values are not in its code. */
async function hasOwnValues({ prior, planned, applied }: ReleaseUpdate, block: RoutedBlock): Promise<boolean> {
  if (planned.reuse_values === true) return false;
  const hasWriteOnly = Number(plainJson(planned.set_wo_revision)) > 0;
  if (givesValues(plainJson(planned)) && !hasWriteOnly) return true;
  // Only the plan's private bytes would tell the apply to reset the values.
  if (block.surroundings.savesEncryptedPlan) return false;
  if (hasWriteOnly) return true;
  const read = applied && (await historyOf(refOfRelease(prior), block).record(applied.revision));
  return read !== undefined && 'record' in read && fieldsOf(read.record.config).length === 0;
}

/** Call it after the provider's plan, which fetches subcharts. `cause` says why the chart cannot be read. */
async function suspectIn(
  { prior, config, applied }: ReleaseUpdate,
  record: JsonObject | undefined,
  block: Needs<'cwd' | 'provenance' | 'surroundings'>,
): Promise<{ suspect?: { chart: LocalChart; suspicion: Suspicion }; cause?: string }> {
  const { chart, unread } = localChartOf(config, block);
  const suspicion = chart && suspicionOf(chart, applied, record);
  if (!suspicion && !unread) return {};
  if ((await block.surroundings.ignoredIn(RELEASE, refOfRelease(prior), ['chart'])).length > 0) return {};
  return { suspect: suspicion && { chart, suspicion }, cause: unread?.cause };
}

function asUpgraded(
  { prior, planned }: ReleaseUpdate,
  rehearsed: Attributes | undefined,
  edited: LocalChart | undefined,
): Attributes {
  return withChanging(planned, changingIn(prior, rehearsed, edited));
}

function mayBringDefinitions({ prior, planned }: ReleaseUpdate, edited: LocalChart | undefined): boolean {
  if (edited) return hasDefinitions(edited.files);
  return ['chart', 'repository', 'version'].some((name) => !isDeepStrictEqual(planned[name], prior[name]));
}
