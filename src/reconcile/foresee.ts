import type { Reply } from '../cluster/api';
import { invalidFields, isMalformed, isVerdict, refusesReplacement, rivalsIn, saysExists } from '../cluster/refusal';
import { refOf } from '../identity/id';
import type { JsonObject } from '../json/value';
import type { ForeseenFailure } from '../report/refusal';
import { aftermath, likelyWarnings } from '../rewrite/aftermath';
import { isWarning, type Finding } from '../rewrite/finding';
import type { Intent } from '../rewrite/intent';
import { notTaken, takeover, type Wanted } from '../rewrite/take';
import { buildDryRun, buildWrite } from '../rewrite/write';
import { preparePatch, readBeforeWrite } from './apply';
import { askDefaults, dryRun, dryRunAsNew, dryRunContent, type DryRun } from './dry-run';
import { withoutInvalidDefaults } from './invalid-defaults';
import { dryRunTakeover, type JudgedTakeover } from './take';
import { unlessItThrows, type Target } from './target';

export interface Foresight {
  /** The warnings that will hold once the write is made. */
  readonly warnings: readonly Finding[];
  readonly failure?: ForeseenFailure;
  /** Undefined if the server was not asked. */
  readonly dry?: DryRun;
}

interface Update {
  readonly live: JsonObject;
  /** The warnings of the refresh. */
  readonly refreshed: readonly Finding[];
  /** Not, for one, while the manifest holds unknown values. */
  readonly mayDryRun: boolean;
  readonly wanted?: Wanted;
}

/** What an update will leave to warn of. */
export async function foreseeUpdate(target: Target, intent: Intent, update: Update): Promise<Foresight> {
  const { refreshed, mayDryRun, wanted } = update;
  const guarded = <T>(rewrite: () => T) => unlessItThrows(target.reporter, refOf(intent.declared), rewrite);
  const taken: JudgedTakeover | undefined =
    wanted &&
    (mayDryRun ? await dryRunTakeover(target, intent, update.live, wanted) : takeover(intent, update.live, wanted));
  const live = taken?.object ?? update.live;
  const patch = await preparePatch(target, intent, live);
  const asIs = patch && mayDryRun ? await dryRunUpdate(target, intent, patch.body, live) : undefined;
  const dry = taken?.dry && wanted && !outlastsTaking(asIs, wanted) ? taken.dry : asIs;
  const { result, refusal } = dry ?? {};
  const defaults = await askDefaults(target, guarded(() => aftermath(intent, live).possibleDefaults) ?? []);
  const findings = guarded(() =>
    result ? aftermath(intent, result, defaults).findings : likelyWarnings(intent, live, refreshed, defaults),
  );
  return {
    warnings: [...(patch?.findings ?? []), ...notTaken(intent, taken), ...(findings ?? []).filter(isWarning)],
    failure: refusal && (await judgeUpdate(target, intent, update.live, refusal)),
    dry,
  };
}

async function dryRunUpdate(target: Target, intent: Intent, body: JsonObject, live: JsonObject): Promise<DryRun> {
  const first = await dryRun(target, intent, body, intent.force);
  const retry = first.refusal && (await withoutInvalidDefaults(target, intent, { body, live, refusal: first.refusal }));
  return retry?.dry ?? first;
}

/** An apply that is dry-run before a takeover meets the old owners. Only these two refusals say anything of the real one. */
function outlastsTaking(dry: DryRun | undefined, wanted: Wanted): boolean {
  const refusal = dry?.refusal;
  return refusal !== undefined && (isMalformed(refusal) || rivalsIn(refusal).some((manager) => !wanted(manager)));
}

async function judgeUpdate(
  target: Target,
  intent: Intent,
  live: JsonObject,
  refusal: Reply,
): Promise<ForeseenFailure | undefined> {
  if (!isVerdict(refusal)) return undefined;
  return { code: (await isImmutable(target, intent, live, refusal)) ? 'immutable' : 'refused', refusal };
}

/** The server would take the manifest as a new object, and its own validation keeps this object from becoming that. */
async function isImmutable(target: Target, intent: Intent, live: JsonObject, refusal: Reply): Promise<boolean> {
  // A definition may not drop a version that its status has as stored. That is a migration to make, and no immutable field.
  const fields = invalidFields(refusal).filter((field) => !/^status\b/.test(field));
  if (fields.length === 0) return false;
  const { body } = buildWrite(intent, undefined);
  // `value` is refused beside a `valueFrom` that someone else has set. Without what is undeclared, that update passes.
  const alone = await dryRunContent(target, live, body);
  if (!alone.refusal || !invalidFields(alone.refusal).some((field) => fields.includes(field))) return false;
  const asNew = await dryRunAsNew(target, intent, body);
  return asNew !== undefined && saysExists(asNew);
}

/** Someone has grown a claim, which cannot shrink. Then the `last` manifest is refused too: that is drift, and no edit. */
export async function isDueToEdit(target: Target, last: Intent, live: JsonObject, refusal: Reply): Promise<boolean> {
  const unedited = await dryRun(target, last, buildDryRun(last, live));
  if (!unedited.refusal) return unedited.result !== undefined;
  const standing = invalidFields(unedited.refusal);
  return standing.length > 0 && invalidFields(refusal).some((field) => !standing.includes(field));
}

export async function foreseeCreate(target: Target, intent: Intent): Promise<Foresight> {
  const dry = await dryRun(target, intent, buildWrite(intent, undefined).body);
  const { result, creates, refusal } = dry;
  if (result && creates) {
    const findings = unlessItThrows(target.reporter, target.object, () => aftermath(intent, result).findings);
    return { warnings: findings?.filter(isWarning) ?? [], dry };
  }
  if (!result && !(refusal && isVerdict(refusal))) return { warnings: [], dry };
  // If it exists, the server has judged an update.
  const exists = result ?? (await readBeforeWrite(target).catch(() => undefined))?.live;
  return { warnings: [], dry, failure: refusal && !exists ? { code: 'refused', refusal } : { code: 'exists' } };
}

/** `answer` is the server's to a create of what exists. */
export async function foreseeReplacement(
  target: Target,
  intent: Intent,
): Promise<{ failure?: ForeseenFailure; answer?: Reply }> {
  const answer = await dryRunAsNew(target, intent, buildWrite(intent, undefined).body);
  return { answer, failure: answer && refusesReplacement(answer) ? { code: 'refused', refusal: answer } : undefined };
}
