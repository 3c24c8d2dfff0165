import { messageIn, type Reply } from '../cluster/api';
import { isVerdict, rivalsIn, saysExists } from '../cluster/refusal';
import type { Refusal } from '../report/refusal';
import { takeover, type Wanted } from '../rewrite/take';
import { aftermath, likelyWarnings } from '../rewrite/aftermath';
import { isWarning, type Finding } from '../rewrite/finding';
import { refOf, type Intent } from '../rewrite/intent';
import type { JsonObject } from '../json/value';
import { preparePatch, readBeforeWrite } from './apply';
import { askDefaults, dryRun, tryAsNew, type Trial } from './dry-run';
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
  // No dry run can follow the first request of a takeover.
  const afterTaking = (object: JsonObject) =>
    (wanted && guarded(() => takeover(intent, object, wanted)?.object)) ?? object;
  const live = afterTaking(update.live);
  const patch = await preparePatch(target, intent, live);
  const { result, refusal } = patch && mayDryRun ? await tryWrite(target, intent, patch.body, wanted) : {};
  const defaults = await askDefaults(target, guarded(() => aftermath(intent, live).suspects) ?? []);
  const findings = guarded(() =>
    result
      ? aftermath(intent, afterTaking(result), defaults).findings
      : likelyWarnings(intent, live, refreshed, defaults),
  );
  return {
    warnings: [...(patch?.findings ?? []), ...(findings ?? []).filter(isWarning)],
    refusal: refusal && (await judgeUpdate(target, intent, refusal)),
  };
}

async function tryWrite(target: Target, intent: Intent, body: JsonObject, wanted?: Wanted): Promise<Trial> {
  const trial = await dryRun(target, intent, body, intent.force);
  const rivals = trial.refusal ? rivalsIn(trial.refusal) : [];
  return rivals.length > 0 && rivals.every((manager) => wanted?.(manager)) ? dryRun(target, intent, body) : trial;
}

async function judgeUpdate(target: Target, { declared }: Intent, reply: Reply): Promise<Refusal | undefined> {
  if (!isVerdict(reply)) return undefined;
  const asNew = rivalsIn(reply).length === 0 ? await tryAsNew(target, declared) : undefined;
  return { rule: asNew && saysExists(asNew) ? 'immutable' : 'refused', reply };
}

export async function foreseeCreate(target: Target, intent: Intent): Promise<Refusal | undefined> {
  const { result, creates, refusal } = await dryRun(target, intent, intent.declared);
  if (result) return creates ? undefined : { rule: 'exists' };
  if (!refusal || !isVerdict(refusal)) return undefined;
  // If it exists, the server has judged an update.
  const existing = await readBeforeWrite(target).catch(() => undefined);
  return existing?.live ? { rule: 'exists' } : { rule: 'refused', reply: refusal };
}

/** The old object still holds its ports and its share of a quota, which says nothing against the new one. */
export async function foreseeReplacement(target: Target, { declared }: Intent): Promise<Refusal | undefined> {
  const reply = await tryAsNew(target, declared);
  return reply && isVerdict(reply) && !/already allocated|exceeded quota/.test(messageIn(reply))
    ? { rule: 'refused', reply }
    : undefined;
}
