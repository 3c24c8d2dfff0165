import { refOf } from '../../identity/id';
import { pathsBelow, type Path, type Step } from '../../json/path';
import { equal, field, fieldsOf, isObject, isZero, type Json, type Maybe } from '../../json/value';
import type { Intent } from '../intent/intent';
import { maskedPaths } from '../intent/secret';
import { rootPlace } from '../intent/subject';
import { computedPaths } from '../schema/computed';
import { fieldShape, isUnlisted, itemShape, type Shape } from '../schema/shape';
import { enterField, enterItem, ignoredBy, isComputed, type Place } from '../walk/place';
import { findingAt, type Finding } from './finding';

/** The provider compares lists by position, in a struct only the declared fields, and nothing at a `computed` path. */
export function plansNoChange(declared: Json, shown: Maybe, shape: Shape, computed: readonly Path[] = []): boolean {
  if (computed.some((path) => path.length === 0)) return true;
  const below = (step: Step) => pathsBelow(computed, step);
  if (Array.isArray(declared)) {
    return (
      Array.isArray(shown) &&
      declared.length === shown.length &&
      declared.every((item, index) => plansNoChange(item, shown[index], itemShape(shape), below(index)))
    );
  }
  if (!isObject(declared)) return equal(declared, shown);
  const hasNoMore =
    isObject(shown) && fieldsOf(shown).every(([key, value]) => value === null || Object.hasOwn(declared, key));
  const stays = ([key, value]: [string, Json]) =>
    isUnlisted(shape, key) || plansNoChange(value, field(shown, key), fieldShape(shape, key), below(key));
  return (shape.form === 'struct' || hasNoMore) && fieldsOf(declared).every(stays);
}

/** The provider would plan the state's object as it is. */
export function plansNothing({ declared, recorded, shape, computedFields }: Intent): boolean {
  const computed = computedPaths(computedFields, shape, declared, recorded);
  return plansNoChange(declared, recorded, shape, computed) && maskedPaths(recorded).length === 0;
}

/** kubectl passes over a `status` too. One that only has empty values is what generators leave. */
export function unsentStatus(intent: Intent, status: Maybe): Finding[] {
  const place = enterField(rootPlace(intent, intent.declared), 'status');
  return isZero(status) || ignoredBy(place) ? [] : [findingAt(refOf(intent.declared), place, 'status')];
}

/** The declared fields that the schema lacks. The provider drops them, and says nothing. */
export function unknownFields(intent: Intent): Finding[] {
  const object = refOf(intent.declared);
  const find = (declared: Maybe, place: Place): Finding[] => {
    if (place.shape.form === 'free' || ignoredBy(place) || isComputed(place)) return [];
    if (Array.isArray(declared))
      return declared.flatMap((item, index) => find(item, enterItem(place, index, item, declared)));
    return fieldsOf(declared).flatMap(([key, value]): Finding[] => {
      const at = enterField(place, key);
      if (value === null || place.shape.preserves || !isUnlisted(place.shape, key)) return find(value, at);
      return [findingAt(object, at, ignoredBy(at) ? 'ignored' : 'unknown-field')];
    });
  };
  return find(intent.declared, rootPlace(intent, intent.declared));
}
