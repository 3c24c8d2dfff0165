import { align } from './align';
import type { Finding } from './finding';
import { refOf, type Intent } from './intent';
import { equal, field, fieldsOf, isAbsent, isObject, itemsOf, type Json, type Maybe } from './json';
import { normalize } from './normalize';
import type { Path } from './path';
import { enterField, enterItem, ignoredBy, isComputed, type Place } from './place';
import { fieldShape, itemShape, type Shape } from './shape';
import { rootPlace } from './subject';

/** The provider compares lists by position, and in a struct only the declared fields. */
export function plansNoChange(declared: Json, shown: Maybe, shape: Shape): boolean {
  if (Array.isArray(declared)) {
    const items = itemsOf(shown);
    return (
      declared.length === items.length && declared.every((item, i) => plansNoChange(item, items[i], itemShape(shape)))
    );
  }
  if (shape.form !== 'struct') return equal(declared, shown);
  return fieldsOf(declared).every(([key, value]) => plansNoChange(value, field(shown, key), fieldShape(shape, key)));
}

/** The declared fields that are not in the planned object: the provider's schema lacks them, and it says nothing. */
export function droppedFields(intent: Intent, planned: Json): Finding[] {
  const object = refOf(intent.declared);
  const dropped = (declared: Maybe, kept: Maybe, place: Place): Finding[] => {
    if (ignoredBy(place) || isComputed(place)) return [];
    if (Array.isArray(declared)) {
      return declared.flatMap((item, index) => dropped(item, itemsOf(kept)[index], enterItem(place, index, item)));
    }
    if (!isObject(kept)) return [];
    return fieldsOf(declared).flatMap(([key, value]): Finding[] => {
      const at = enterField(place, key);
      if (value === null || Object.hasOwn(kept, key)) return dropped(value, field(kept, key), at);
      return [{ object, path: at.path, rule: ignoredBy(at) ? 'ignored' : 'unknown-field', ignoredBy: ignoredBy(at) }];
    });
  };
  return dropped(intent.declared, planned, rootPlace(intent, intent.declared));
}

/**
 * The provider fills each list item's undeclared fields from the prior item at the same position. These are the paths
 * at which that was another item. With `partlyUnknown`, a null in the manifest may be a value that is not known yet.
 */
export function inheritedPaths(manifest: Json, prior: Json, shape: Shape, partlyUnknown: boolean): Path[] {
  const inherited: Path[] = [];

  function visit(declared: Maybe, before: Maybe, at: Shape, path: Path, moved: boolean): void {
    if (at.form === 'free' || isAbsent(before)) return;
    if (Array.isArray(declared)) {
      const wanted = declared.map((item) => normalizeItem(item, at));
      const found = itemsOf(before).map((item) => normalizeItem(item, at));
      // The plan at apply time may not make unknown what was known, so any doubt counts as a move.
      const unsure = (item: Json) => (at.keys ? at.keys.some((key) => field(item, key) === null) : holdsNull(item));
      const allMoved = moved || (partlyUnknown && declared.some(unsure));
      const alignment = align(wanted, found, at);
      declared.forEach((item, i) =>
        visit(item, itemsOf(before)[i], itemShape(at), [...path, i], allMoved || alignment[i] !== i),
      );
    } else if (isObject(declared)) {
      for (const key of new Set([...Object.keys(declared), ...(moved ? (at.fields?.keys() ?? []) : [])])) {
        const value = field(declared, key);
        if (!isAbsent(value)) visit(value, field(before, key), fieldShape(at, key), [...path, key], moved);
        else if (moved) inherited.push([...path, key]);
      }
    }
  }

  visit(manifest, prior, shape, [], false);
  return inherited;
}

function normalizeItem(item: Json, list: Shape): Json {
  return normalize({ item }, { form: 'map', element: itemShape(list) }).item ?? null;
}

function holdsNull(value: Json): boolean {
  return typeof value === 'object' && (value === null || Object.values(value).some(holdsNull));
}
