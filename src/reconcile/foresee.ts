import { rivalsIn, type Reply } from '../cluster/api';
import { takeover, type Wanted } from '../rewrite/take';
import { aftermath, likelyWarnings } from '../rewrite/aftermath';
import { isWarning, type Finding } from '../rewrite/finding';
import { refOf, type Intent } from '../rewrite/intent';
import type { JsonObject } from '../json/value';
import { preparePatch } from './apply';
import { askDefaults, dryRun, type Trial } from './dry-run';
import { unlessItThrows, type Target } from './target';

export interface Foresight {
  /** Those that will hold once the write is made. */
  readonly warnings: readonly Finding[];
  readonly refusal?: Reply;
}

interface Update {
  readonly live: JsonObject;
  /** The warnings of the refresh. */
  readonly refreshed: readonly Finding[];
  /** A manifest with unknown values is not complete, and cannot be dry-run. */
  readonly complete: boolean;
  readonly wanted?: Wanted;
}

/** What an update will leave to warn of. */
export async function foreseeUpdate(target: Target, intent: Intent, update: Update): Promise<Foresight> {
  const { refreshed, complete, wanted } = update;
  const guarded = <T>(rewrite: () => T) => unlessItThrows(target.reporter, refOf(intent.declared), rewrite);
  // No dry run can follow the first request of a takeover.
  const afterTaking = (object: JsonObject) =>
    (wanted && guarded(() => takeover(intent, object, wanted)?.object)) ?? object;
  const live = afterTaking(update.live);
  const patch = await preparePatch(target, intent, live);
  const { result, refusal } = patch && complete ? await tryWrite(target, intent, patch.body, wanted) : {};
  const defaults = await askDefaults(target, guarded(() => aftermath(intent, live).suspects) ?? []);
  const findings = guarded(() =>
    result
      ? aftermath(intent, afterTaking(result), defaults).findings
      : likelyWarnings(intent, live, refreshed, defaults),
  );
  return { warnings: [...(patch?.findings ?? []), ...(findings ?? []).filter(isWarning)], refusal };
}

async function tryWrite(target: Target, intent: Intent, body: JsonObject, wanted?: Wanted): Promise<Trial> {
  const trial = await dryRun(target, intent, body, intent.force);
  const rivals = trial.refusal ? rivalsIn(trial.refusal) : [];
  return rivals.length > 0 && rivals.every((manager) => wanted?.(manager)) ? dryRun(target, intent, body) : trial;
}
