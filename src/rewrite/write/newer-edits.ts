import { isSecret } from '../../identity/id';
import { fromPointer, overlap, valueAt } from '../../json/path';
import { isAbsent, type Maybe } from '../../json/value';
import { CHANGED_VALUE, toBase64 } from '../intent/secret';
import type { Shape } from '../schema/shape';
import { findingAt, type Finding } from '../view/finding';
import { covers } from '../walk/covers';
import type { Difference } from '../walk/differences';
import { follow } from '../walk/item-name';
import type { Effect } from './effect';

/** The object as a plan has seen it, and the paths that it has listed as taken. */
export interface Reviewed {
  readonly seen: Maybe;
  readonly shape: Shape;
  readonly taken: readonly string[];
}

/** The hand edits that an update undoes, and that are newer than its plan. */
export function newerEditsIn(effects: readonly Effect[], { seen, shape, taken }: Reviewed): Finding[] {
  return effects.flatMap(({ object, differences = [] }) => {
    function isNewer({ place, before: live, after }: Difference): boolean {
      if (taken.some((pointer) => overlap(fromPointer(pointer), place.steps))) return false;
      const path = follow(place.steps, seen, shape);
      const planned = path && valueAt(seen, path);
      // Nobody owns what has been removed.
      if (isAbsent(live)) return !covers(live, planned, place.shape, true);
      if (!place.owners.person) return false;
      // A value that the plan did not see may be an old addition, which the plan now declares.
      if (isAbsent(planned)) return isAbsent(after);
      if (isSecret(object) && typeof planned === 'string' && isSameSecret(planned, live)) return false;
      return !covers(live, planned, place.shape, true) && !isSameText(planned, live);
    }
    return differences
      .filter(isNewer)
      .map(({ place, before, after }) => findingAt(object, place, 'undone', after, before));
  });
}

/** A typed resource has many a number as a text. */
const isSameText = (planned: Maybe, live: Maybe) => typeof live === 'number' && planned === String(live);

/** A plan that shows only that a value has changed may have meant this one. */
const isSameSecret = (planned: string, live: Maybe) =>
  toBase64(planned) === live || planned === CHANGED_VALUE || planned === toBase64(CHANGED_VALUE);
