import { field, fieldsOf, isAbsent, itemsOf, type Maybe } from '../json/value';
import { childType, wrap, type Raw, type Type, type Value } from './cty';

// Terraform's values, made from JSON.

/** The value that the provider makes of free-form JSON. */
export function infer(json: Maybe): Value {
  if (isAbsent(json)) return { type: 'dynamic', raw: null };
  if (typeof json === 'string') return { type: 'string', raw: json };
  if (typeof json === 'boolean') return { type: 'bool', raw: json };
  if (typeof json !== 'object') return { type: 'number', raw: json };
  return Array.isArray(json)
    ? tupleValue(json.map(infer))
    : objectValue(Object.entries(json).map(([key, each]) => [key, infer(each)]));
}

export const tupleValue = (items: Value[]): Value => ({
  type: ['tuple', items.map(({ type }) => type)],
  raw: items.map(({ raw }) => raw),
});

export const objectValue = (entries: [string, Value][]): Value => ({
  type: ['object', Object.fromEntries(entries.map(([key, { type }]) => [key, type]))],
  raw: Object.fromEntries(entries.map(([key, { raw }]) => [key, raw])),
});

/** JSON as a value of a given type, the way the provider converts it. What does not fit the type is null. */
export function fromJson(type: Type, json: Maybe): Raw {
  if (type === 'dynamic') return wrap(infer(json));
  if (type[0] === 'object' && typeof type !== 'string') {
    return Object.fromEntries(
      Object.keys(type[1]).map((key) => [key, fromJson(childType(type, key), field(json, key))]),
    );
  }
  if (isAbsent(json)) return null;
  if (type === 'string') return typeof json === 'object' ? null : String(json);
  if (type === 'number') return typeof json === 'number' || typeof json === 'bigint' ? json : null;
  if (type === 'bool') return typeof json === 'boolean' ? json : null;
  // The elements of a map or a list must share one type, which free-form ones need not.
  if (type[0] !== 'tuple' && Object.keys(json).length > 1 && JSON.stringify(type[1]).includes('"dynamic"')) return null;
  if (type[0] === 'map') {
    return Object.fromEntries(fieldsOf(json).map(([key, each]) => [key, fromJson(type[1], each)]));
  }
  if (type[0] === 'tuple' && type[1].length !== itemsOf(json).length) return null;
  return itemsOf(json).map((item, index) => fromJson(childType(type, index), item));
}
