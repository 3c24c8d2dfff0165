import { equal, field, fieldsOf, isAbsent, isObject, isZero, type Json, type Maybe } from '../../json/value';
import { fieldShape, isWhole, itemShape, type Shape } from '../schema/shape';
import { provenRespelling } from '../schema/spelling';
import { align, itemAt } from './align';
import { withoutIgnored, type Place } from './place';

/**
 * `{host: a, weight: 100}` covers `{host: a}`: it has all of it, in the same order, and may add to it or respell it.
 * With `omitsZero`, it may also lack a `false` or a `0`.
 */
export function covers(whole: Maybe, part: Maybe, shape: Shape, omitsZero = false): boolean {
  if (isAbsent(part)) return true;
  if (isAbsent(whole)) return omitsZero && isZero(part);
  if (isObject(part)) {
    const has = ([key, value]: [string, Json]) => covers(field(whole, key), value, fieldShape(shape, key), omitsZero);
    return isObject(whole) && fieldsOf(part).every(has);
  }
  if (!Array.isArray(part)) return part === whole || provenRespelling(part, whole, shape) !== undefined;
  if (!Array.isArray(whole)) return false;
  const places = align(part, whole, shape);
  return part.every(
    (item, index) =>
      (places[index] ?? -1) > (places[index - 1] ?? -1) &&
      covers(itemAt(whole, places[index]), item, itemShape(shape), omitsZero),
  );
}

/** Whether a value is declared otherwise than before. After an import, the live value is all there is to go by. */
export function isEdited(declared: Json, prior: Maybe, live: Maybe, shape: Shape, imported: boolean): boolean {
  return imported ? isAbsent(live) || !covers(live, declared, shape, true) : !equal(declared, prior);
}

/**
 * An operator adds `weight` to an item of an atomic list, and so owns all of the list. An apply without force could
 * only conflict, so it sends the live list. A person's addition is not let stand in this way: it shows as drift.
 * `dry` is what the server makes of the declared value.
 */
export function isFilledIn(declared: Json, live: Maybe, dry: Maybe, place: Place): boolean {
  const { owners, shape } = place;
  if (place.inAtomic || typeof declared !== 'object' || !isWhole(shape, declared)) return false;
  if (!owners.other || owners.person) return false;
  return [declared, dry].some((wanted) => !isAbsent(wanted) && covers(live, withoutIgnored(wanted, place), shape));
}
