import type { Path } from '../../json/path';
import { equal, field, fieldsOf, isAbsent, isObject, isZero, itemsOf, type Json, type Maybe } from '../../json/value';
import { itemShape } from '../schema/shape';
import { enterItem, type Place } from '../walk/place';
import { asObject, enterAttribute, isNestedBlock } from './attributes';

// The provider takes some blocks from the state when the configuration has none, so removing `resources` removes nothing.

const isBlank = (value: Json): boolean =>
  typeof value === 'object' && value !== null ? Object.values(value).every(isBlank) : isZero(value);

/** The blocks and maps that the plan holds and the configuration does not, by their path in the attributes. */
export function undeclaredNestedBlocks(config: Maybe, planned: Maybe, path: Path = []): Path[] {
  if (Array.isArray(planned))
    return planned.flatMap((item, index) => undeclaredNestedBlocks(itemsOf(config)[index], item, [...path, index]));
  if (!isObject(config)) return [];
  return fieldsOf(planned).flatMap(([name, value]) => {
    const declared = field(config, name);
    const isBlockOrMap = isObject(value) || itemsOf(value).some(isObject);
    if (!isBlockOrMap || name === 'status' || isBlank(value)) return [];
    if (isAbsent(declared) || equal(declared, []) || equal(declared, {})) return [[...path, name]];
    return undeclaredNestedBlocks(declared, value, [...path, name]);
  });
}

/** Where a path in the attributes leads in the object. */
export function placeOf([step, ...rest]: Path, value: Maybe, place: Place): Place {
  if (step === undefined) return place;
  if (typeof step === 'string') return placeOf(rest, field(value, step), enterAttribute(place, step));
  if (isNestedBlock(value, place.shape)) return placeOf(rest, itemsOf(value)[0], place);
  const items = itemsOf(value).map((item) => asObject(item, itemShape(place.shape)) ?? null);
  return placeOf(rest, itemsOf(value)[step], enterItem(place, step, items[step], items));
}
