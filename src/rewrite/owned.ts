import { field, isObject, mapFields, type Json, type Maybe } from './json';
import { enterField, enterItem, type Place } from './place';
import { isAtomic } from './shape';

/** The part of a live value that Terraform owns. An apply that leaves it out removes it. */
export function ownedPart(live: Maybe, place: Place): Maybe {
  if (!place.owners.terraform) return undefined;
  if (isAtomic(place.shape, live) || (place.shape.form === 'free' && place.owners.terraformWhole)) return live;
  if (isObject(live)) return mapFields(live, (value, key) => ownedPart(value, enterField(place, key)));
  if (!Array.isArray(live)) return live;
  return live.flatMap((item, index): Json[] => {
    const part = ownedPart(item, enterItem(place, index, item));
    if (!isObject(part)) return part === undefined ? [] : [part];
    const keys = mapFields(item, (_, key) => (place.shape.keys?.includes(key) ? field(item, key) : undefined));
    return [{ ...keys, ...part }];
  });
}
