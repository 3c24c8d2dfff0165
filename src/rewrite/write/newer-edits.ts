import { digest } from '../../digest';
import { isSecret } from '../../identity/id';
import { withField } from '../../json/build';
import { valueAt } from '../../json/path';
import { field, isAbsent, type Json, type JsonObject, type Maybe } from '../../json/value';
import { CHANGED_VALUE, toBase64 } from '../intent/secret';
import { entriesOf, managerOf, withEntries } from '../ownership/fieldset';
import { Owners } from '../ownership/owners';
import type { Shape } from '../schema/shape';
import { findingAt, type Finding } from '../view/finding';
import { covers } from '../walk/covers';
import type { Difference } from '../walk/differences';
import { follow } from '../walk/item-name';
import type { Effect } from './effect';

// Each write changes its manager's entry in `managedFields`. A plan keeps their digests, and so its apply knows who has written since.

const digestIn = (live: JsonObject, part: Json) => digest([field(live.metadata, 'uid') ?? null, part]).slice(0, 12);

/** An entry for `scale` has no time. */
const digestOf = (live: JsonObject, entry: Json) =>
  digestIn(live, [entry, field(entry, 'subresource') === 'scale' ? (field(live.spec, 'replicas') ?? null) : null]);

const ofContent = (live: JsonObject) => entriesOf(live).filter((entry) => field(entry, 'subresource') !== 'status');

/** The first one says that the object was seen. */
export const writersOf = (live: JsonObject): string[] => [
  digestIn(live, null),
  ...ofContent(live).map((entry) => digestOf(live, entry)),
];

export interface Newer {
  /** The field managers of people who have written since the plan. */
  readonly people: readonly string[];
  /** An entry has changed, so someone may have removed a field of it. */
  readonly mayHaveRemoved: boolean;
}

/** Undefined if the plan has kept nothing of this object. */
export function writtenSince(
  live: JsonObject,
  seen: ReadonlySet<string>,
  people: readonly string[],
): Newer | undefined {
  if (!seen.has(digestIn(live, null))) return undefined;
  const changed = ofContent(live).filter((entry) => !seen.has(digestOf(live, entry)));
  const isPerson = (entry: Json) => {
    const direct = withField(entry, 'subresource', undefined);
    return Owners.of(withEntries(live, [direct]), '', people).person !== undefined;
  };
  return { people: changed.filter(isPerson).map(managerOf), mayHaveRemoved: changed.length > 0 };
}

export interface Reviewed {
  /** The object as the state has it. That tells only for sure which values are not new. */
  readonly seen: Maybe;
  readonly shape: Shape;
  readonly newer: Newer | undefined;
}

/** The hand edits that an update undoes, and that are newer than its plan. */
export function newerEditsIn(effects: readonly Effect[], { seen, shape, newer }: Reviewed): Finding[] {
  return effects.flatMap(({ object, differences = [] }) => {
    function isNewer({ place, before: live }: Difference): boolean {
      const path = follow(place.steps, seen, shape);
      const planned = path && valueAt(seen, path);
      // An index may be another item's in the state.
      const isPlaced = !place.steps.some((step) => /^\d+$/.test(step));
      // Nobody owns what has been removed.
      if (isAbsent(live))
        return newer?.mayHaveRemoved === true && isPlaced && !covers(live, planned, place.shape, true);
      const isSame = covers(live, planned, place.shape) && covers(planned, live, place.shape);
      if (isSame || (isSecret(object) && typeof planned === 'string' && toBase64(planned) === live)) return false;
      if (newer) return place.owners.claims.some(({ manager }) => newer.people.includes(manager));
      const areTexts = typeof planned === 'string' && typeof live === 'string' && !STAND_INS.includes(planned);
      return place.owners.person !== undefined && isPlaced && areTexts;
    }
    return differences
      .filter(isNewer)
      .map(({ place, before, after }) => findingAt(object, place, 'undone', after, before));
  });
}

const STAND_INS = [CHANGED_VALUE, toBase64(CHANGED_VALUE)];
