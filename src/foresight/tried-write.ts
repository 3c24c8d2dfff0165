import type { Reply } from '../cluster/api';
import { invalidFields, saysExists } from '../cluster/refusal';
import type { JsonObject } from '../json/value';
import { dryRunContent, dryRunCreate } from '../reconcile/dry-run';
import type { Address } from '../reconcile/target';
import type { Refused } from '../report/refusal';
import { Owners } from '../rewrite/ownership/owners';

/** The dry run of one write, with all that it takes to judge the answer. */
export interface TriedWrite extends Refused {
  /** Undefined for a create. */
  readonly live?: JsonObject;
  /** Undefined if the dry run could not be made. */
  readonly reply?: Reply;
  /** What the write leaves, where a second request follows the one that was tried. */
  readonly result?: JsonObject;
  /** Of the live object. */
  readonly owners?: Owners;
  /** The create of a replacement, whose old object still holds its name, its ports and its share of a quota. */
  readonly replaces?: boolean;
  /** Why a refusal would prove nothing, such as that this plan deletes what is in the way. */
  readonly doubt?: string;
}

/** The server would take `declared` as a new object, and its own validation keeps the live one from becoming that. */
export async function isImmutable(
  target: Address,
  { live, declared, reply }: { live?: JsonObject; declared?: JsonObject; reply?: Reply },
): Promise<boolean> {
  // A definition may not drop a version that its status has as stored. That is a migration to make, and no immutable field.
  const fields = reply ? invalidFields(reply).filter((field) => !/^status\b/.test(field)) : [];
  if (fields.length === 0 || !live || !declared) return false;
  // `value` is refused beside a `valueFrom` that someone else has set. Without what is undeclared, that update passes.
  const alone = await dryRunContent(target, live, declared);
  if (!alone.refusal || !invalidFields(alone.refusal).some((field) => fields.includes(field))) return false;
  const asNew = await dryRunCreate(target, declared);
  return asNew !== undefined && saysExists(asNew);
}
