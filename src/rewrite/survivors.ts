import { align, itemAt } from './align';
import type { Finding } from './finding';
import { refOf, type Intent } from './intent';
import { field, fieldsOf, isAbsent, isObject, isZero, itemsOf, type Json, type JsonObject, type Maybe } from './json';
import { enterField, enterItem, ignoredBy, type Place } from './place';
import { isAtomic } from './shape';
import { rootPlace } from './subject';

/** What left the manifest and outlived the write. Server-side apply removes nothing that another manager owns too. */
export function survivors(intent: Intent, written: JsonObject): Finding[] {
  const object = refOf(intent.declared);
  const find = (prior: Json, declared: Maybe, live: Maybe, place: Place): Finding[] => {
    const manager = place.owners.coOwner;
    if (isAbsent(live) || ignoredBy(place) || prior === declared) return [];
    // Without an owner a value is a default, but for this one: the server restores it from its deprecated twin.
    const held = manager || (place.path.at(-1) === 'serviceAccountName' && live !== 'default');
    const survivor: Finding[] = held ? [{ object, path: place.path, rule: 'not-removed', live, manager }] : [];
    if (typeof prior !== 'object' || isAtomic(place.shape, prior)) {
      return isAbsent(declared) && !isZero(prior) && (typeof prior === 'object' || prior === live) ? survivor : [];
    }
    if (isObject(prior)) {
      if (isAbsent(declared) && typeof place.path.at(-1) === 'number') return survivor;
      return fieldsOf(prior).flatMap(([key, value]) =>
        find(value, field(declared, key), field(live, key), enterField(place, key)),
      );
    }
    const [items, wanted, found] = [itemsOf(prior), itemsOf(declared), itemsOf(live)];
    const [inDeclared, inLive] = [align(items, wanted, place.shape), align(items, found, place.shape)];
    return items.flatMap((item, index) => {
      const liveItem = itemAt(found, inLive[index]);
      return find(
        item,
        itemAt(wanted, inDeclared[index]),
        liveItem,
        enterItem(place, inLive[index] ?? index, liveItem),
      );
    });
  };
  return intent.prior ? find(intent.prior, intent.declared, written, rootPlace(intent, written)) : [];
}
