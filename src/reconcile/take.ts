import { messageIn, succeeded, type Reply } from '../cluster/api';
import { isVerdict } from '../cluster/refusal';
import { equal, field, type JsonObject } from '../json/value';
import type { Intent } from '../rewrite/intent/intent';
import { entriesOf, withEntries } from '../rewrite/ownership/fieldset';
import { withoutOldMark } from '../rewrite/ownership/old-mark';
import { entriesRestored, isOwnEntry, takeover, type Takeover, type Wanted } from '../rewrite/takeover/take';
import { mergedObject } from '../rewrite/write/merge';
import { buildWrite } from '../rewrite/write/write';
import { readBeforeWrite } from './apply';
import { dryRunContent, type DryRun } from './dry-run';
import { setManagedFields } from './managed-fields';
import { objectIn, type Target } from './target';

const TRIES = 5;
const MOST_DRY_RUNS = 40;

/** A takeover, and the dry run of its result. There is none if nothing is taken. */
export interface JudgedTakeover extends Takeover {
  readonly dry?: DryRun;
}

const isRefused = ({ dry }: JudgedTakeover) => dry?.refusal !== undefined && isVerdict(dry.refusal);
const reasonOf = ({ dry }: JudgedTakeover) => dry?.refusal && messageIn(dry.refusal);

/** Takes as much as the server lets go. A claim's `storageClassName`, once set, is an undeclared field that has to stay. */
export async function dryRunTakeover(
  target: Target,
  intent: Intent,
  live: JsonObject,
  wanted: Wanted,
): Promise<JudgedTakeover> {
  const cleaned = withoutOldMark(live);
  async function leaving(refused: readonly string[]): Promise<JudgedTakeover> {
    const taken = takeover(intent, cleaned, wanted, { refused: new Set(refused) });
    if (!taken.managedFields) return cleaned === live ? taken : { ...taken, managedFields: entriesOf(cleaned) };
    const { body } = buildWrite(intent, taken.object);
    const dry = await dryRunContent(target, live, mergedObject(intent, body, taken.object));
    return { ...taken, dry: dry.result ? { ...dry, result: withEntries(dry.result, taken.managedFields) } : dry };
  }

  const all = await leaving([]);
  if (!isRefused(all) || all.removals.length === 0) return all;
  const none = await leaving(all.removals);
  if (reasonOf(none) === reasonOf(all)) return all;

  // Removals are tried in ever smaller batches. If even none is refused, the manifest needs some, so those left are tried.
  const growing = !isRefused(none);
  let [best, left] = [growing ? none : all, growing ? all.removals : []];
  const queue = growing ? halves(all.removals) : all.removals.map((removal) => [removal]);
  for (let tries = 0; tries < Math.min(queue.length, MOST_DRY_RUNS); tries++) {
    const batch = queue[tries] ?? [];
    const refused = growing ? left.filter((removal) => !batch.includes(removal)) : batch;
    const judged = await leaving(refused);
    if (judged.dry?.result && !growing) return judged;
    if (judged.dry?.result) [best, left] = [judged, refused];
    else queue.push(...halves(batch));
  }
  return best;
}

const halves = (batch: readonly string[]): string[][] =>
  batch.length > 1 ? [batch.slice(0, batch.length / 2), batch.slice(batch.length / 2)] : [];

/** The first request of a takeover, and what it takes to undo it. */
export class FieldMove {
  taken?: Takeover;
  private before?: JsonObject;

  constructor(
    private readonly target: Target,
    private readonly intent: Intent,
  ) {}

  /** `live` is the object from which to build the apply that must follow. */
  async make(wanted: Wanted): Promise<{ live?: JsonObject; refused?: Reply }> {
    for (let tries = 1; ; tries++) {
      const { live, refused } = await readBeforeWrite(this.target);
      if (!live) return { refused };
      const taken = await dryRunTakeover(this.target, this.intent, live, wanted);
      if (isRefused(taken)) return { refused: taken.dry?.refusal };
      [this.taken, this.before] = [taken, live];
      if (!taken.managedFields) return { live };
      const reply = await setManagedFields(this.target, live, taken.managedFields);
      if (succeeded(reply)) return { live: taken.object };
      if (reply.status !== 409 || tries === TRIES) return { refused: reply };
    }
  }

  /** Call it if the apply has not succeeded. Returns false if the fields may still be Terraform's, with the apply not made. */
  async undo(): Promise<boolean> {
    const { target, intent, before } = this;
    const [moved] = this.taken?.managedFields ?? [];
    if (!moved || !before) return true;
    for (let tries = 1; tries <= TRIES; tries++) {
      const read = await target.cluster.ask({ method: 'GET', path: target.path }).catch(() => undefined);
      const now = read && objectIn(read);
      if (!now) continue;
      // An apply whose answer was lost has rewritten Terraform's entry, and a move that never arrived has left it alone.
      const own = entriesOf(now).find((entry) => isOwnEntry(entry, intent));
      const isHalfDone = ['fieldsV1', 'time'].every((key) => equal(field(own, key), field(moved, key)));
      if (!isHalfDone) return true;
      const reply = await setManagedFields(target, now, entriesRestored(intent, before, now)).catch(() => undefined);
      if (reply && succeeded(reply)) return true;
    }
    return false;
  }
}
