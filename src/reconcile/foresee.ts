import type { Reply } from '../cluster/api';
import { aftermath, likelyWarnings } from '../rewrite/aftermath';
import { isWarning, type Finding } from '../rewrite/finding';
import { refOf, type Intent } from '../rewrite/intent';
import type { JsonObject } from '../json/value';
import { preparePatch } from './apply';
import { askDefaults, dryRun } from './dry-run';
import { unlessItThrows, type Target } from './target';

export interface Foresight {
  /** Those that will hold once the write is made. */
  readonly warnings: readonly Finding[];
  readonly refusal?: Reply;
}

/** What an update will leave to warn of. A manifest with unknown values is not `complete`, and cannot be dry-run. */
export async function foreseeUpdate(
  target: Target,
  intent: Intent,
  { live, refreshed, complete }: { live: JsonObject; refreshed: readonly Finding[]; complete: boolean },
): Promise<Foresight> {
  const guarded = <T>(rewrite: () => T) => unlessItThrows(target.reporter, refOf(intent.declared), rewrite);
  const patch = await preparePatch(target, intent, live);
  const { result, refusal } = patch && complete ? await dryRun(target, intent, patch.body, intent.force) : {};
  const defaults = await askDefaults(target, guarded(() => aftermath(intent, live).suspects) ?? []);
  const findings = guarded(() =>
    result ? aftermath(intent, result, defaults).findings : likelyWarnings(intent, live, refreshed, defaults),
  );
  return { warnings: [...(patch?.findings ?? []), ...(findings ?? []).filter(isWarning)], refusal };
}
