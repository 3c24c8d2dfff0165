import { equal, field, fieldsOf, isObject, itemsOf, type Json, type Maybe } from '../json/value';
import { align, itemAt, orderOf, unaligned } from './align';
import { enterField, enterItem, type Place } from './place';

export interface Difference {
  readonly place: Place;
  readonly before: Maybe;
  readonly after: Maybe;
}

/** The smallest parts in which two versions of an object differ. A list of plain values is one part. */
export function differencesIn(before: Maybe, after: Maybe, place: Place): Difference[] {
  if (equal(before, after)) return [];
  const isMap = place.shape.form === 'map' && [before, after].every((each) => isObject(each ?? {}));
  if (isMap || (isObject(before) && isObject(after))) {
    const names = new Set([...fieldsOf(before), ...fieldsOf(after)].map(([name]) => name));
    return [...names].flatMap((name) =>
      differencesIn(field(before, name), field(after, name), enterField(place, name)),
    );
  }
  const items = [...itemsOf(before), ...itemsOf(after)];
  const areLists = [before, after].every((each) => Array.isArray(each ?? []));
  const inItems = areLists && items.every(isObject) ? inList(itemsOf(before), itemsOf(after), place) : [];
  return inItems.length > 0 ? inItems : [{ place, before, after }];
}

function inList(before: Json[], after: Json[], place: Place): Difference[] {
  const origins = align(after, before, place.shape);
  const order = orderOf(origins, origins);
  const isReordered = order.some((index, at) => index < (order[at - 1] ?? 0));
  const changed = after.flatMap((item, index) => {
    const origin = itemAt(before, origins[index]);
    return differencesIn(origin, item, enterItem(place, index, item, after));
  });
  const removed = unaligned(before, origins).map(([index, item]) => ({
    place: enterItem(place, index, item, before),
    before: item,
    after: undefined,
  }));
  return [...changed, ...removed, ...(isReordered ? [{ place, before, after }] : [])];
}
