import { succeeded } from '../../../cluster/api';
import { isDueToOldObject } from '../../../cluster/refusal';
import { toPointer, without } from '../../../json/path';
import type { Json, JsonObject } from '../../../json/value';
import { readBeforeWrite } from '../../../reconcile/apply';
import type { DryRun } from '../../../reconcile/dry-run';
import { foreseeCreate, foreseeReplacement, foreseeUpdate, isDueToEdit } from '../../../reconcile/foresee';
import type { Target } from '../../../reconcile/target';
import { createsFirst, replacedByRule } from '../../../report/notes';
import { failureNote } from '../../../report/refusal';
import type { Remarks } from '../../../report/report';
import { UNCHECKED, whyNoResult } from '../../../report/unchecked';
import { effectsOfUpdate, type Effect } from '../../../rewrite/effect';
import type { Intent } from '../../../rewrite/intent';
import { selects } from '../../../rewrite/rules';
import { versionOf } from '../../../rewrite/subject';
import { leftoverKeys } from '../../../rewrite/write-leftovers';
import type { Needs } from '../../block';
import { isFreedByPlan } from '../../review/losses';
import { ofStalledRollout } from '../../waiting';
import { manifestExposure } from '../../warnings';
import { namesAnObject } from '../identity';
import type { ManifestResource } from '../resource';
import { isNewlyDeclared, takeoverNotes, wantedBy } from '../taking';
import type { Plan } from './call';
import type { PlanFacts } from './decide';

export type Foresees = Needs<'claims' | 'command' | 'config' | 'objects' | 'surroundings' | 'switches' | 'ledger'>;

/** The warnings that stand once a plan is applied. */
export interface Foreseen extends Remarks {
  /** A later call of this plan may show that they do not. */
  readonly isProvisional?: boolean;
  /** A rule turns this update into a replacement. */
  readonly replaces?: boolean;
  readonly effects?: readonly Effect[];
}

/** Asks the server what will come of a first plan. */
export async function foresee({ action }: Plan, facts: PlanFacts, block: Foresees): Promise<Foreseen> {
  const { prior, proposed, target, refreshed } = facts;
  if (action === 'none') {
    const subject = { cluster: block.objects.server, exposure: manifestExposure(block) };
    const notes =
      refreshed?.live && proposed.waits ? ofStalledRollout(refreshed.live, subject, proposed.timeout('update')) : [];
    return { findings: refreshed?.warnings, notes };
  }
  if (action !== 'write' || !target?.object.name || !proposed.manifest || !namesAnObject(proposed)) return {};
  return prior ? ofUpdate(prior, target, facts, block) : ofCreate(target, facts, block);
}

/** A definition that this run changes may come to allow what it refuses now. */
const canBeJudged = ({ proposed, isRedefined }: PlanFacts) => proposed.pending.length === 0 && !isRedefined;

async function ofCreate(target: Target, facts: PlanFacts, block: Foresees): Promise<Foreseen> {
  const [{ object }, { server }] = [target, block.objects];
  const intent = facts.proposed.intent(target.shape, block.config);
  const quotable = { object, exposure: manifestExposure(block), forms: [intent.declared] };
  const mayDryRun = block.switches.foresight && canBeJudged(facts);
  const created = (unchecked?: string): Effect[] => [{ object, action: 'create', unchecked }];
  const ofReplacement = async (): Promise<Foreseen> => {
    if (await block.surroundings.createsFirst(object)) return { notes: [createsFirst(object, server)] };
    if (!mayDryRun) return {};
    const { failure, answer } = await foreseeReplacement(target, intent);
    const effects = created(
      answer && (succeeded(answer) || isDueToOldObject(answer)) ? undefined : whyNoResult(answer),
    );
    return { notes: failure ? [failureNote(server, failure, quotable)] : [], effects };
  };
  if (facts.continuesReplacement && block.claims.isHeld(object)) return ofReplacement();
  if (!mayDryRun) return {};

  const { failure, warnings, dry } = await foreseeCreate(target, intent);
  if (!failure) return { findings: warnings, effects: created(dry?.result ? undefined : whyNoResult(dry?.refusal)) };
  const holder = failure.code === 'exists' ? await block.surroundings.holderOf(object) : 'none';
  if (holder === 'tainted') return ofReplacement();
  const refusal = failure.code === 'exists' ? undefined : failure.refusal;
  if (holder === 'none' && isFreedByPlan(refusal, object, block.objects))
    return { effects: created(UNCHECKED.inTheWay) };
  // The plan of the resource that holds the object may be yet to come. Their clash then says more.
  const notes = [failureNote(server, failure, quotable)];
  return { notes, isProvisional: holder === 'managed', effects: created(UNCHECKED.refused) };
}

async function ofUpdate(prior: ManifestResource, target: Target, facts: PlanFacts, block: Foresees): Promise<Foreseen> {
  const [{ object, shape }, { server }] = [target, block.objects];
  const { proposed, refreshed, firstPlans } = facts;
  const live = refreshed?.live ?? (await readBeforeWrite(target).catch(() => undefined))?.live;
  if (!live) return {};
  const intent = proposed.intent(shape, block.config, prior);
  const standing = refreshed?.warnings ?? [];
  // An update that was planned without the cluster has to stay one.
  const rule = firstPlans.length === 0 ? block.config.replace.find((each) => selects(each, object)) : undefined;
  const mayDryRun = canBeJudged(facts) && (block.switches.foresight || rule !== undefined);
  const update = { live, refreshed: standing, mayDryRun, wanted: wantedBy(prior, intent, block) };
  const { warnings, failure, dry } = await foreseeUpdate(target, intent, update);
  const quotable = { object, exposure: manifestExposure(block), forms: [intent.declared, live] };
  const note = failure && failureNote(server, failure, quotable);

  const last = refreshed?.intent ?? (prior.manifest && prior.intent(shape, block.config, prior));
  if (
    note &&
    rule &&
    last &&
    failure.code === 'immutable' &&
    (await isDueToEdit(target, last, live, failure.refusal))
  ) {
    const clash = (await block.surroundings.createsFirst(object)) ? [createsFirst(object, server)] : [];
    return { replaces: true, notes: [replacedByRule(note, object, rule), ...clash] };
  }
  const stillLeft = standing.filter(({ code, steps = [] }) => code === 'not-taken' && !isNewlyDeclared(intent, steps));
  // A value that is not known yet looks as if it had left the manifest.
  const pending = proposed.pending.map((path) => `${toPointer(path)}/`);
  const findings = [...warnings, ...stillLeft].filter(
    ({ path }) => !pending.some((each) => `${toPointer(path)}/`.startsWith(each)),
  );
  const refusals = note && block.switches.foresight ? [note] : [];
  const notes = [...refusals, ...takeoverNotes(prior, { live, result: dry?.result, target }, block)];
  const effects = dry && (await effectsOf(dry, live, target, intent, block));
  // -replace may be meant for this very resource.
  return { findings, notes, effects, isProvisional: note?.code === 'immutable' && block.command.replacesByFlag };
}

async function effectsOf(dry: DryRun, live: JsonObject, target: Target, intent: Intent, { ledger }: Foresees) {
  const { object, shape } = target;
  const { result, refusal } = dry;
  if (!result) return [{ object, action: 'update', unchecked: whyNoResult(refusal) } satisfies Effect];
  if (!ledger.isRead) return undefined;
  // What a controller has written since the refresh would pass for the update's doing.
  const isOvertaken = versionOf(result) !== versionOf(live);
  const current = isOvertaken ? (await readBeforeWrite(target).catch(() => undefined))?.live : live;
  const stored = leftoverKeys(intent, result).reduce<Json>((rest, key) => without(rest, ['data', key]), result);
  return effectsOfUpdate(current ?? live, stored as JsonObject, shape);
}

/** The server cannot judge a manifest by a definition that this run is yet to write. */
export function awaitingDefinition({ prior, proposed, instead, isRedefined }: PlanFacts): Effect[] | undefined {
  if (!instead && !isRedefined) return undefined;
  return [{ object: proposed.ref, action: prior ? 'update' : 'create', unchecked: UNCHECKED.needsMore }];
}
