import { equal, field, fieldsOf, isObject, itemsOf, scalarText, type Maybe } from '../../json/value';
import { align, holdsAll, itemAt, unaligned } from '../align';
import { isRenamed, lineage } from '../lineage';
import { enterField, enterItem, type Place } from '../place';

/** What is wanted `now`, what was wanted `last` time, and the `current` value. All under the API's names. */
export interface Versions {
  readonly now: Maybe;
  readonly last: Maybe;
  readonly current: Maybe;
}

/** A changed value, or a list item that came or went. Its place is in `current`, unless the item is new. */
export interface Edit {
  readonly place: Place;
  readonly removesItem?: boolean;
  /** Nobody has changed what the edit replaces. */
  readonly isOwn: boolean;
}

/** A value that is there already is no edit. */
export function editsIn(versions: Versions, place: Place): Edit[] {
  const { now, last, current } = versions;
  if (equal(now, last)) return [];
  if (Array.isArray(now ?? last)) return editsInList(versions, place);
  if (isObject(now ?? last)) {
    const names = new Set([...fieldsOf(now), ...fieldsOf(last)].map(([name]) => name));
    return [...names].flatMap((name) => {
      const below = { now: field(now, name), last: field(last, name), current: field(current, name) };
      return editsIn(below, enterField(place, name));
    });
  }
  if (typeof current !== 'object' && scalarText(now) === scalarText(current)) return [];
  return [{ place, isOwn: scalarText(last) === scalarText(current) }];
}

function editsInList(versions: Versions, place: Place): Edit[] {
  const [now, last, current] = [itemsOf(versions.now), itemsOf(versions.last), itemsOf(versions.current)];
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
    if (at !== undefined) return editsIn({ now: item, last: itemAt(last, origin), current: current[at] }, enter(at));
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
