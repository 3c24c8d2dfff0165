import { refOf } from '../../identity/id';
import {
  field,
  fieldsOf,
  isAbsent,
  isObject,
  isZero,
  itemsOf,
  textOf,
  type Json,
  type JsonObject,
  type Maybe,
} from '../../json/value';
import type { Intent } from '../intent/intent';
import { foldSecret, toBase64, unfoldFindings } from '../intent/secret';
import { declaresSecret, rootPlace } from '../intent/subject';
import { isWhole } from '../schema/shape';
import { findingAt, type Finding } from '../view/finding';
import { align, itemAt } from '../walk/align';
import { enterField, enterItem, ignoredBy, type Place } from '../walk/place';

/** What leaves the manifest and outlives the write. Server-side apply removes nothing that another manager owns too. */
export function leftoversOfWrite(intent: Intent, result: JsonObject): Finding[] {
  const object = refOf(intent.declared);
  const find = (prior: Json, declared: Maybe, live: Maybe, place: Place): Finding[] => {
    if (isAbsent(live) || ignoredBy(place) || prior === declared) return [];
    // A value without an owner is a default. But the server restores `serviceAccountName` from `serviceAccount`.
    const held = place.owners.coOwner || (place.path.at(-1) === 'serviceAccountName' && live !== 'default');
    const leftover = held ? [findingAt(object, place, 'not-removed', undefined, live)] : [];
    if (isWhole(place.shape, prior)) {
      return isAbsent(declared) && !isZero(prior) && (typeof prior === 'object' || prior === live) ? leftover : [];
    }
    if (isObject(prior)) {
      if (isAbsent(declared) && typeof place.path.at(-1) === 'number') return leftover;
      return fieldsOf(prior).flatMap(([key, value]) =>
        find(value, field(declared, key), field(live, key), enterField(place, key)),
      );
    }
    const [items, wanted, found] = [itemsOf(prior), itemsOf(declared), itemsOf(live)];
    const [inDeclared, inLive] = [align(items, wanted, place.shape), align(items, found, place.shape)];
    return items.flatMap((item, index) => {
      const liveItem = itemAt(found, inLive[index]);
      const at = enterItem(place, inLive[index] ?? index, liveItem, found);
      return find(item, itemAt(wanted, inDeclared[index]), liveItem, at);
    });
  };
  const { prior, declared } = intent;
  const root = rootPlace(intent, result);
  if (!prior) return [];
  if (!declaresSecret(intent)) return find(prior, declared, result, root);
  return unfoldFindings(find(foldSecret(prior), foldSecret(declared), result, root), declared);
}

/**
 * Plain Terraform writes `stringData`, and nobody owns the `data` that the server makes of it. So server-side apply
 * leaves such a key behind. These are the ones to delete: not one that someone else has written since.
 */
export function leftoverKeys(intent: Intent, result: JsonObject): string[] {
  const wanted = foldSecret(intent.declared).data;
  const { owners } = rootPlace(intent, result);
  const left = fieldsOf(intent.prior?.stringData).filter(
    ([key, value]) =>
      field(wanted, key) === undefined &&
      field(result.data, key) === toBase64(textOf(value)) &&
      ['data', 'stringData'].every((map) => !owners.field(map).field(key).other),
  );
  return left.map(([key]) => key);
}
