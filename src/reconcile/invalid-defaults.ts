import type { Reply } from '../cluster/api';
import { invalidFields } from '../cluster/refusal';
import { toPointer, valueAt, without } from '../json/path';
import { equal, isAbsent, type Json, type JsonObject } from '../json/value';
import type { Intent } from '../rewrite/intent/intent';
import { resolveFieldPath } from '../rewrite/schema/field-path';
import { entriesOwning } from '../rewrite/takeover/take';
import { mergedObject } from '../rewrite/write/merge';
import { askDefaults, dryRunContent, type DryRun } from './dry-run';
import type { Target } from './target';

export interface Retry {
  /** The entries of `managedFields` under which the defaults are Terraform's. */
  readonly entries: Json[];
  readonly body: JsonObject;
  readonly dry: DryRun;
}

/**
 * A Deployment's strategy becomes `Recreate`, and the server refuses the `rollingUpdate` that it had defaulted. An apply
 * removes only what it owns, so it has to own that first. Undefined unless the refusal is about such defaults.
 */
export async function withoutInvalidDefaults(
  target: Target,
  intent: Intent,
  { body, live, refusal }: { body: JsonObject; live: JsonObject; refusal: Reply },
): Promise<Retry | undefined> {
  if (refusal.status !== 422) return undefined;
  const paths = invalidFields(refusal).map((text) => resolveFieldPath(text, [live]).map(([name = '']) => name));
  const undeclared = paths.filter(
    (path) => path.length > 1 && !isAbsent(valueAt(live, path)) && isAbsent(valueAt(intent.declared, path)),
  );
  if (undeclared.length === 0) return undefined;
  // Only what the server puts back by itself is a default, whoever owns it.
  const asked = await askDefaults(
    target,
    undeclared.map((path) => ({ rulePath: toPointer(path), livePath: path })),
  );
  const defaults = undeclared.filter((path) => equal(asked.get(toPointer(path))?.restored, valueAt(live, path)));
  if (defaults.length === 0) return undefined;
  const dropped = (object: JsonObject) => defaults.reduce<Json>(without, object) as JsonObject;
  const dry = await dryRunContent(target, live, dropped(mergedObject(intent, body, live)));
  return dry.result && { entries: entriesOwning(defaults, intent, live), body: dropped(body), dry };
}
