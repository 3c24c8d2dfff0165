import { mapFields } from '../../json/build';
import { field, isHollow, isObject, type Json, type Maybe } from '../../json/value';
import { isWhole } from '../schema/shape';
import { covers } from '../walk/covers';
import { enterField, enterItem, withoutIgnored, type Place } from '../walk/place';

/** The part of a live value that Terraform owns. An apply that leaves it out removes it. */
export function ownedPart(live: Maybe, place: Place): Maybe {
  if (!place.owners.terraform) return undefined;
  if (isWhole(place.shape, live) || (place.shape.form === 'free' && place.owners.terraformWhole)) return live;
  if (isObject(live)) return mapFields(live, (value, key) => ownedPart(value, enterField(place, key)));
  if (!Array.isArray(live)) return live;
  return live.flatMap((item, index): Json[] => {
    const part = ownedPart(item, enterItem(place, index, item, live));
    if (!isObject(part)) return part === undefined ? [] : [part];
    const keys = mapFields(item, (_, key) => (place.shape.keys?.includes(key) ? field(item, key) : undefined));
    return [{ ...keys, ...part }];
  });
}

/**
 * An update sets `hostNetwork`, its answer is lost, and the user reverts the edit. Terraform now owns a value that is in
 * neither the manifest nor the state. This is the owned part of an undeclared value, if the state lacks any of it.
 */
export function unrecordedPart(live: Maybe, recorded: Maybe, place: Place): Maybe {
  const owned = ownedPart(live, place);
  const part = owned === undefined ? undefined : withoutIgnored(owned, place);
  // A lost update left `emptyDir: {}`, which in the state looks absent. Plain Terraform never sends an undeclared `{}`.
  const hollow = isObject(owned) && isHollow(owned) && isHollow(live);
  return hollow || !covers(recorded, part, place.shape, isHollow(part)) ? part : undefined;
}
