import { scalarText } from '../../json/scalar-text';
import { equal, isObject, itemsOf } from '../../json/value';
import { align, holdsAll, itemAt, unaligned } from '../walk/align';
import { partsOf, type Difference } from '../walk/differences';
import { isRenamed, lineage } from '../walk/lineage';
import { enterItem, type Place } from '../walk/place';

/** A changed value, or a list item that came or went. Its place is in `current`, unless the item is new. */
export interface Edit {
  readonly place: Place;
  readonly removesItem?: boolean;
  /** Nobody has changed what the edit replaces. */
  readonly isOwn: boolean;
}

/** `change` leads from the last configuration to this one, beside the current value. A value that is there already is no edit. */
export function editsIn(change: Difference): Edit[] {
  const { place, before: last, after: now, beside: current } = change;
  if (equal(now, last)) return [];
  if (Array.isArray(now ?? last)) return editsInList(change);
  if (isObject(now ?? last)) return partsOf(change).flatMap(editsIn);
  if (typeof current !== 'object' && scalarText(now) === scalarText(current)) return [];
  return [{ place, isOwn: scalarText(last) === scalarText(current) }];
}

/** An item is told by its lineage, so that an edited one stays the same item. */
function editsInList({ place, before, after, beside }: Difference): Edit[] {
  const [now, last, current] = [itemsOf(after), itemsOf(before), itemsOf(beside)];
  const { shape } = place;
  const enter = (index: number) => enterItem(place, index, current[index], current);
  const origins = lineage(now, last, shape).map((origin, index) =>
    isRenamed(now[index], itemAt(last, origin), shape) ? undefined : origin,
  );
  const lastInCurrent = align(last, current, shape);

  const changed = now.flatMap((item, index): Edit[] => {
    const origin = origins[index];
    if (equal(item, itemAt(last, origin))) return [];
    const at = origin === undefined ? undefined : lastInCurrent[origin];
    if (at !== undefined)
      return editsIn({ place: enter(at), before: itemAt(last, origin), after: item, beside: current[at] });
    const isThere = current.some((other) => holdsAll(other, item));
    return isThere ? [] : [{ place: enterItem(place, index, item, now), isOwn: true }];
  });

  // An item without a key is gone as soon as any of it has changed.
  const kept = origins.map((origin, index) => (shape.keys || equal(now[index], itemAt(last, origin)) ? origin : -1));
  const removed = unaligned(last, kept).flatMap(([index, item]): Edit[] => {
    const at = lastInCurrent[index];
    if (at === undefined || !(shape.keys || holdsAll(current[at], item))) return [];
    const isWanted = now.some((other) => equal(other, current[at]));
    return isWanted ? [] : [{ place: enter(at), removesItem: true, isOwn: true }];
  });
  return [...changed, ...removed];
}
