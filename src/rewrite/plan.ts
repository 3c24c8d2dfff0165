import { findingAt, type Finding } from './finding';
import { refOf, type Intent } from './intent';
import { equal, field, fieldsOf, isObject, itemsOf, type Json, type Maybe } from '../json/value';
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
      return declared.flatMap((item, index) =>
        dropped(item, itemsOf(kept)[index], enterItem(place, index, item, declared)),
      );
    }
    if (!isObject(kept)) return [];
    return fieldsOf(declared).flatMap(([key, value]): Finding[] => {
      const at = enterField(place, key);
      if (value === null || Object.hasOwn(kept, key)) return dropped(value, field(kept, key), at);
      return [findingAt(object, at, ignoredBy(at) ? 'ignored' : 'unknown-field')];
    });
  };
  return dropped(intent.declared, planned, rootPlace(intent, intent.declared));
}
