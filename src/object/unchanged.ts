import { equal, field, fieldsOf, isAbsent, isObject, itemsOf, type JsonObject, type Maybe } from '../json/value';
import { childType, isAttributes, toJson, unwrap, type Raw, type Type, type Value } from '../plugin/cty';
import { contentOf } from '../rewrite/intent/subject';
import { fieldShape, itemShape, type Shape } from '../rewrite/schema/shape';
import { withoutStatus } from './types';

/**
 * Proves that reading `shown` leaves the state's object as it is: every value is the same, and every struct has
 * exactly the fields that the schema has today. Free-form values keep the types that the manifest gave them.
 */
export function isUnchanged(state: Value, shown: JsonObject, shape: Shape): boolean {
  return holds(state.type, state.raw, contentOf(shown), withoutStatus(shape));
}

function holds(type: Type, raw: Raw, json: Maybe, shape: Shape): boolean {
  if (type === 'dynamic' && Array.isArray(raw)) return holds(unwrap(raw).type, unwrap(raw).raw, json, shape);
  if (shape.form === 'struct') {
    const names = isAttributes(raw) ? Object.keys(raw) : [];
    return (
      isAttributes(raw) &&
      (isAbsent(json) || isObject(json)) &&
      names.length === shape.fields?.size &&
      (shape.preserves || fieldsOf(json).every(([name]) => Object.hasOwn(raw, name))) &&
      names.every((name) => shape.fields?.has(name) && holdsField(type, raw[name], name, json, shape))
    );
  }
  if (raw === null || isAbsent(json)) return raw === null && isAbsent(json);
  if (shape.form === 'list') {
    const items = itemsOf(json);
    return (
      Array.isArray(raw) &&
      raw.length === items.length &&
      raw.every((item, index) => holds(childType(type, index), item, items[index], itemShape(shape)))
    );
  }
  if (shape.form === 'map') {
    return (
      isAttributes(raw) &&
      fieldsOf(json).every(([key]) => Object.hasOwn(raw, key)) &&
      Object.keys(raw).every((key) => holdsField(type, raw[key], key, json, shape))
    );
  }
  if (shape.form === 'int-or-string') return typeof json !== 'object' && raw === String(json);
  return equal(toJson({ type, raw }), json);
}

function holdsField(type: Type, raw: Raw | undefined, key: string, json: Maybe, shape: Shape): boolean {
  return holds(childType(type, key), raw ?? null, field(json, key), fieldShape(shape, key));
}
