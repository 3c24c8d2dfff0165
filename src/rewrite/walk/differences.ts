import { equal, field, fieldsOf, isObject, itemsOf, type Json, type Maybe } from '../../json/value';
import { align, itemAt, orderOf, unaligned } from './align';
import { enterField, enterItem, type Place } from './place';

export interface Difference {
  readonly place: Place;
  readonly before: Maybe;
  readonly after: Maybe;
  /** The same part of a third version, such as what the server makes of `after`. */
  readonly beside?: Maybe;
}

/** The fields or the items that differ, one level down. Every walk over two versions takes this step. */
export function partsOf({ place, before, after, beside }: Difference): Difference[] {
  const inField = (name: string) => ({
    place: enterField(place, name),
    before: field(before, name),
    after: field(after, name),
    beside: field(beside, name),
  });
  const parts = Array.isArray(after ?? before)
    ? inItems(itemsOf(before), itemsOf(after), itemsOf(beside), place)
    : [...new Set([...fieldsOf(before), ...fieldsOf(after)].map(([name]) => name))].map(inField);
  return parts.filter((part) => !equal(part.before, part.after));
}

function inItems(before: Json[], after: Json[], beside: Json[], place: Place): Difference[] {
  const [inBefore, inBeside] = [align(after, before, place.shape), align(after, beside, place.shape)];
  const extra = unaligned(beside, inBeside).map(([, item]) => item);
  const present = after.map((item, index) => ({
    place: enterItem(place, index, item, after),
    before: itemAt(before, inBefore[index]),
    after: item,
    beside: itemAt(beside, inBeside[index]),
  }));
  const removed = unaligned(before, inBefore).map(([index, item]) => ({
    place: enterItem(place, index, item, before),
    before: item,
    after: undefined,
    beside: extra.find((each) => equal(each, item)),
  }));
  return [...present, ...removed];
}

/** The smallest parts in which two versions of an object differ. A list of plain values is one part. */
export function differencesIn(before: Maybe, after: Maybe, place: Place): Difference[] {
  if (equal(before, after)) return [];
  const whole = { place, before, after };
  const inParts = () => partsOf(whole).flatMap((part) => differencesIn(part.before, part.after, part.place));
  const isMap = place.shape.form === 'map' && [before, after].every((each) => isObject(each ?? {}));
  if (isMap || (isObject(before) && isObject(after))) return inParts();
  const areLists = [before, after].every((each) => Array.isArray(each ?? []));
  if (!areLists || ![...itemsOf(before), ...itemsOf(after)].every(isObject)) return [whole];
  const origins = align(itemsOf(after), itemsOf(before), place.shape);
  const isReordered = orderOf(origins, origins).some((index, at, order) => index < (order[at - 1] ?? 0));
  const parts = inParts();
  return isReordered || parts.length === 0 ? [...parts, whole] : parts;
}
