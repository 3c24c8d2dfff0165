import type { Reply } from '../cluster/api';
import { refOf } from '../identity/id';
import { toBytes } from '../json/text';
import { equal, type JsonObject } from '../json/value';
import { nameOf } from '../report/describe';
import type { Intent } from '../rewrite/intent/intent';
import { versionOf } from '../rewrite/intent/subject';
import { isDrift } from '../rewrite/view/finding';
import { view, type View } from '../rewrite/view/view';
import { buildDryRun } from '../rewrite/write/write';
import { askDefaults, dryRun } from './dry-run';
import { objectIn, unlessItThrows, type Outcome, type Target } from './target';

const READS = 3;

/** Reads an object, and hides the differences that an apply would not undo. */
export async function refresh(
  target: Target,
  read: () => Promise<Reply>,
  intentFor: (live: JsonObject) => Intent | undefined,
): Promise<Outcome> {
  for (let reads = 1; ; reads++) {
    const reply = await read();
    const live = objectIn(reply);
    if (!live) return { reply };
    const guarded = <T>(rewrite: () => T) => unlessItThrows(target.reporter, refOf(live), rewrite);
    const intent = guarded(() => intentFor(live));
    let shown = intent && guarded(() => view(intent, live));
    if (!intent || !shown) return { reply };

    const body = shown.inDoubt && guarded(() => buildDryRun(intent, live));
    const { result, cause } = body ? await dryRun(target, intent, body) : {};
    if (result) {
      shown = guarded(() => view(intent, live, result)) ?? shown;
      // A write between the read and the dry run looks like drift.
      if (shown.findings.some(isDrift) && versionOf(result) !== versionOf(live) && reads < READS) continue;
    }
    if (cause) target.reporter.notice(unjudged(shown, cause));
    const defaults = await askDefaults(target, shown.possibleDefaults);
    const object = (defaults.size > 0 && guarded(() => view(intent, live, result, defaults))) || shown;
    return guarded(() => outcomeOf(reply, live, object)) ?? { reply };
  }
}

function unjudged({ object, findings }: View, cause: string): string {
  return findings.some(isDrift)
    ? `the dry run of ${nameOf(refOf(object))} failed (${cause}). Differences that only the server can judge are shown in the plan.`
    : `a dry run failed (${cause}), so tfk presumes that omitted zeros, and defaults that the state already has, would stay.`;
}

/** Where nothing was changed, the provider gets the server's own bytes. */
export function outcomeOf(reply: Reply, live: JsonObject, shown: View): Outcome {
  // `equal` takes null for absent, but in a free-form field the provider does not.
  const same = equal(shown.object, live) && !reply.body.includes(':null');
  return { view: shown, live, reply: same ? reply : { ...reply, body: toBytes(shown.object) } };
}
