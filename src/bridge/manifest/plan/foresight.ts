import { judge } from '../../../foresight/judge';
import { isImmutable, type TriedWrite } from '../../../foresight/tried-write';
import { toPointer, without } from '../../../json/path';
import type { Json, JsonObject, Maybe } from '../../../json/value';
import { readBeforeWrite } from '../../../reconcile/apply';
import { dryRunAsNew, type DryRun } from '../../../reconcile/dry-run';
import { foreseeCreate, foreseeUpdate, isDueToEdit } from '../../../reconcile/foresee';
import type { Target } from '../../../reconcile/target';
import { createsFirst, replacedByRule } from '../../../report/notes';
import type { Remarks } from '../../../report/report';
import { UNCHECKED } from '../../../report/unchecked';
import type { Intent } from '../../../rewrite/intent/intent';
import { selects } from '../../../rewrite/intent/rules';
import { versionOf } from '../../../rewrite/intent/subject';
import { Owners } from '../../../rewrite/ownership/owners';
import type { Effect } from '../../../rewrite/write/effect';
import { buildWrite } from '../../../rewrite/write/write';
import { leftoverKeys } from '../../../rewrite/write/write-leftovers';
import type { Needs } from '../../block';
import { whatIsInTheWay } from '../../review/creates';
import { ofStalledRollout } from '../../waiting';
import { namesAnObject } from '../identity';
import type { ManifestResource } from '../resource';
import { isNewlyDeclared, takeoverNotes, wantedBy } from '../taking';
import type { Plan } from './call';
import type { PlanFacts } from './decide';

export type Foresees = Needs<
  'claims' | 'command' | 'config' | 'noteSeen' | 'objects' | 'surroundings' | 'switches' | 'ledger'
>;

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
    const [live, timeout] = [proposed.waits && refreshed?.live, proposed.timeout('update')];
    const notes = live ? ofStalledRollout(live, timeout) : [];
    return { findings: refreshed?.warnings, notes };
  }
  if (action !== 'write' || !target?.object.name || !proposed.manifest || !namesAnObject(proposed)) return {};
  return prior ? ofUpdate(prior, target, facts, block) : ofCreate(target, facts, block);
}

/** A definition that this run changes may come to allow what it refuses now. */
const canBeJudged = ({ proposed, isRedefined }: PlanFacts) => proposed.pending.length === 0 && !isRedefined;

export function triedOn({ object, shape }: Target, forms: readonly Maybe[]): TriedWrite {
  return { object, shape, forms, writer: 'manifest' };
}

async function ofCreate(target: Target, facts: PlanFacts, block: Foresees): Promise<Foreseen> {
  const { object } = target;
  const intent = facts.proposed.intent(target.shape, block.config);
  const tried = triedOn(target, [intent.declared]);
  const mayDryRun = block.switches.foresight && canBeJudged(facts);
  const ofReplacement = async (): Promise<Foreseen> => {
    if (await block.surroundings.createsFirst(object)) return { notes: [createsFirst(object)] };
    if (!mayDryRun) return {};
    const reply = await dryRunAsNew(target, intent, buildWrite(intent, undefined).body);
    return judge({ ...tried, reply, replaces: true });
  };
  const isReplaced = facts.continuesReplacement && block.claims.isHeld(object);
  if (isReplaced && !(await block.surroundings.isKept(object))) return ofReplacement();
  if (!mayDryRun) return {};

  const { warnings, dry } = await foreseeCreate(target, intent);
  const { holder, doubt } = await whatIsInTheWay(dry?.reply, object, block);
  if (holder === 'tainted') return ofReplacement();
  // The plan of the resource that holds the object may be yet to come. Their clash then says more.
  return { ...judge({ ...tried, reply: dry?.reply, doubt }), findings: warnings, isProvisional: holder === 'managed' };
}

async function ofUpdate(prior: ManifestResource, target: Target, facts: PlanFacts, block: Foresees): Promise<Foreseen> {
  const { object, shape } = target;
  const { proposed, refreshed, firstPlans } = facts;
  const live = refreshed?.live ?? (await readBeforeWrite(target).catch(() => undefined))?.live;
  if (!live) return {};
  // Without a refresh, the plan does not show what this read has found.
  block.noteSeen(refreshed?.live);
  const intent = proposed.intent(shape, block.config, prior);
  const standing = refreshed?.warnings ?? [];
  // An update that was planned without the cluster has to stay one.
  const rule = firstPlans.length === 0 ? block.config.replace.find((each) => selects(each, object)) : undefined;
  const mayDryRun = canBeJudged(facts) && (block.switches.foresight || rule !== undefined);
  const update = { live, refreshed: standing, mayDryRun, wanted: wantedBy(prior, intent, block) };
  const { warnings, dry } = await foreseeUpdate(target, intent, update);
  const judged = dry && judge(await triedUpdate(dry, live, target, intent, block));
  const immutable = judged?.failure?.code === 'immutable' ? judged.failure : undefined;

  const last = refreshed?.intent ?? (prior.manifest && prior.intent(shape, block.config, prior));
  if (immutable && rule && last && dry?.refusal && (await isDueToEdit(target, last, live, dry.refusal))) {
    const clash = (await block.surroundings.createsFirst(object)) ? [createsFirst(object)] : [];
    return { replaces: true, notes: [replacedByRule(immutable, object, rule), ...clash] };
  }
  const stillLeft = standing.filter(({ code, steps = [] }) => code === 'not-taken' && !isNewlyDeclared(intent, steps));
  // A value that is not known yet looks as if it had left the manifest.
  const pending = proposed.pending.map((path) => `${toPointer(path)}/`);
  const findings = [...warnings, ...stillLeft].filter(
    ({ path }) => !pending.some((each) => `${toPointer(path)}/`.startsWith(each)),
  );
  const ofServer = judged && block.switches.foresight ? judged.notes : [];
  const notes = [...ofServer, ...takeoverNotes(prior, refreshed?.taking ?? [], { live, result: dry?.result, target })];
  // -replace may be meant for this very resource.
  return { findings, notes, effects: judged?.effects, isProvisional: immutable && block.command.replacesByFlag };
}

export async function triedUpdate(
  { reply, result }: DryRun,
  live: JsonObject,
  target: Target,
  intent: Intent,
  block: Foresees,
) {
  const tried = {
    ...triedOn(target, [intent.declared, live]),
    live,
    reply,
    owners: Owners.of(live, intent.fieldManager, block.config.people),
  };
  if (!result) {
    const declared = buildWrite(intent, undefined).body;
    return { ...tried, isImmutable: await isImmutable(target, { live, declared, reply }) };
  }
  // What a controller has written since the refresh would pass for the update's doing.
  const isOvertaken = block.ledger.isRead && versionOf(result) !== versionOf(live);
  const current = isOvertaken ? (await readBeforeWrite(target).catch(() => undefined))?.live : live;
  const stored = leftoverKeys(intent, result).reduce<Json>((rest, key) => without(rest, ['data', key]), result);
  return { ...tried, live: current ?? live, result: stored as JsonObject };
}

/** The server cannot judge a manifest by a definition that this run is yet to write. */
export function awaitingDefinition({ prior, proposed, instead, isRedefined }: PlanFacts): Effect[] | undefined {
  if (!instead && !isRedefined) return undefined;
  return [{ object: proposed.ref, action: prior ? 'update' : 'create', unchecked: UNCHECKED.needsMore }];
}
