import { messageIn, type Reply } from '../cluster/api';
import { invalidFields, isMalformed, isVerdict, rivalsIn, saysExists } from '../cluster/refusal';
import type { Refusal } from '../report/refusal';
import { notTaken, takeover, type Wanted } from '../rewrite/take';
import { aftermath, likelyWarnings } from '../rewrite/aftermath';
import { isWarning, type Finding } from '../rewrite/finding';
import { refOf, type Intent } from '../rewrite/intent';
import type { JsonObject } from '../json/value';
import { buildProbe, buildWrite } from '../rewrite/write';
import { preparePatch, readBeforeWrite } from './apply';
import { askDefaults, dryRun, tryAsNew, tryContent, type Trial } from './dry-run';
import { tryTakeover, type TriedTakeover } from './take';
import { unlessItThrows, type Target } from './target';

export interface Foresight {
  /** Those that will hold once the write is made. */
  readonly warnings: readonly Finding[];
  readonly refusal?: Refusal;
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
  const taken: TriedTakeover | undefined =
    wanted &&
    (mayDryRun ? await tryTakeover(target, intent, update.live, wanted) : takeover(intent, update.live, wanted));
  const live = taken?.object ?? update.live;
  const patch = await preparePatch(target, intent, live);
  const asIs = patch && mayDryRun ? await dryRun(target, intent, patch.body, intent.force) : undefined;
  const { result, refusal } = (taken?.trial && wanted && !outlastsTaking(asIs, wanted) ? taken.trial : asIs) ?? {};
  const defaults = await askDefaults(target, guarded(() => aftermath(intent, live).suspects) ?? []);
  const findings = guarded(() =>
    result ? aftermath(intent, result, defaults).findings : likelyWarnings(intent, live, refreshed, defaults),
  );
  return {
    warnings: [...(patch?.findings ?? []), ...notTaken(intent, taken), ...(findings ?? []).filter(isWarning)],
    refusal: refusal && (await judgeUpdate(target, intent, update.live, refusal)),
  };
}

/** An apply that is dry-run before a takeover meets the old owners. Only these two refusals say anything of the real one. */
function outlastsTaking(trial: Trial | undefined, wanted: Wanted): boolean {
  const refusal = trial?.refusal;
  return refusal !== undefined && (isMalformed(refusal) || rivalsIn(refusal).some((manager) => !wanted(manager)));
}

async function judgeUpdate(
  target: Target,
  intent: Intent,
  live: JsonObject,
  reply: Reply,
): Promise<Refusal | undefined> {
  if (!isVerdict(reply)) return undefined;
  return { rule: (await isImmutable(target, intent, live, reply)) ? 'immutable' : 'refused', reply };
}

/** The server would take the manifest as a new object, and its own validation keeps this object from becoming that. */
async function isImmutable(target: Target, intent: Intent, live: JsonObject, refusal: Reply): Promise<boolean> {
  // A definition may not drop a version that its status has as stored. That is a migration to make, and no immutable field.
  const fields = invalidFields(refusal).filter((field) => !/^status\b/.test(field));
  if (fields.length === 0) return false;
  const { body } = buildWrite(intent, undefined);
  // `value` is refused beside a `valueFrom` that someone else has set. Without what is undeclared, that update passes.
  const alone = await tryContent(target, live, body);
  if (!alone.refusal || !invalidFields(alone.refusal).some((field) => fields.includes(field))) return false;
  const asNew = await tryAsNew(target, intent, body);
  return asNew !== undefined && saysExists(asNew);
}

/** Someone has grown a claim, which cannot shrink. Then the `last` manifest is refused too: that is drift, and no edit. */
export async function isDueToEdit(target: Target, last: Intent, live: JsonObject, refusal: Reply): Promise<boolean> {
  const unedited = await dryRun(target, last, buildProbe(last, live));
  if (!unedited.refusal) return unedited.result !== undefined;
  const standing = invalidFields(unedited.refusal);
  return standing.length > 0 && invalidFields(refusal).some((field) => !standing.includes(field));
}

export async function foreseeCreate(target: Target, intent: Intent): Promise<Refusal | undefined> {
  const { result, creates, refusal } = await dryRun(target, intent, buildWrite(intent, undefined).body);
  if (result) return creates ? undefined : { rule: 'exists' };
  if (!refusal || !isVerdict(refusal)) return undefined;
  // If it exists, the server has judged an update.
  const existing = await readBeforeWrite(target).catch(() => undefined);
  return existing?.live ? { rule: 'exists' } : { rule: 'refused', reply: refusal };
}

/** The old object still holds its ports and its share of a quota, which says nothing against the new one. */
export async function foreseeReplacement(target: Target, intent: Intent): Promise<Refusal | undefined> {
  const reply = await tryAsNew(target, intent, buildWrite(intent, undefined).body);
  return reply && isVerdict(reply) && !/already allocated|exceeded quota/.test(messageIn(reply))
    ? { rule: 'refused', reply }
    : undefined;
}
