import { mapFields, unlessEmpty } from '../../json/build';
import { field, isObject, itemsOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import type { Intent } from '../intent/intent';
import { rootPlace } from '../intent/subject';
import { isWhole } from '../schema/shape';
import { align, itemAt, unaligned } from '../walk/align';
import { enterField, enterItem, type Place } from '../walk/place';

/**
 * What server-side apply makes of `body`, before defaults and admission. It serves where no apply can be dry-run,
 * because the owners are yet to become what `live` says.
 */
export function mergedObject(intent: Intent, body: JsonObject, live: JsonObject): JsonObject {
  return merged(body, live, rootPlace(intent, live)) as JsonObject;
}

function merged(sent: Maybe, live: Maybe, place: Place): Maybe {
  if (sent !== undefined && (live === undefined || isWhole(place.shape, sent))) return sent;
  if (sent === undefined && (!place.owners.terraform || (isWhole(place.shape, live) && place.owners.other)))
    return live;
  if (sent === undefined && place.owners.terraformAlone && place.owners.terraformItself) return undefined;
  if (Array.isArray(sent ?? live)) return mergedList(sent, itemsOf(live), place);
  const kept = mapFields(live, (value, key) => merged(field(sent, key), value, enterField(place, key)));
  return isObject(sent) ? { ...sent, ...kept } : unlessEmpty(kept);
}

function mergedList(sent: Maybe, live: Json[], place: Place): Maybe {
  const enter = (index: number) => enterItem(place, index, live[index], live);
  const places = align(itemsOf(sent), live, place.shape);
  const items = itemsOf(sent).map((item, index) => {
    const at = places[index];
    return at === undefined ? item : (merged(item, itemAt(live, at), enter(at)) ?? item);
  });
  for (const [index, item] of unaligned(live, places)) {
    const kept = merged(undefined, item, enter(index));
    if (kept !== undefined) items.splice(index, 0, kept);
  }
  return sent === undefined ? unlessEmpty(items) : items;
}
