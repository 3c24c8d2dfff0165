import {
  field,
  fieldsOf,
  fromEntries,
  isObject,
  itemsOf,
  textOf,
  type Json,
  type JsonObject,
  type Maybe,
} from '../json/value';
import { valueAt, type Step } from '../json/path';
import { identify } from './align';
import type { Shape } from './shape';

// A field set is the `fieldsV1` of an entry in `managedFields`: `{"f:env": {"k:{\"name\":\"A\"}": {".": {}, "f:value": {}}}}`.

export const entriesOf = (object: Maybe): Json[] => itemsOf(valueAt(object, ['metadata', 'managedFields']));
export const managerOf = (entry: Maybe): string => textOf(field(entry, 'manager'));

export const membersOf = (fields: Maybe): [string, Json][] => fieldsOf(fields).filter(([key]) => key !== '.');

/** Where a member of a field set leads in a value. Undefined if the value has no such field or item. */
export function stepOf(member: string, value: Maybe, shape: Shape): Step | undefined {
  const name = member.slice(2);
  if (member.startsWith('f:')) return field(value, name) === undefined ? undefined : name;
  const identity = /^[kv]:/.test(member) && identify(JSON.parse(name) as Json, shape);
  const index = itemsOf(value).findIndex((item) => identify(item, shape) === identity);
  return index < 0 ? undefined : index;
}

export function union(a: Maybe, b: Maybe): JsonObject {
  if (!isObject(a) || !isObject(b)) return [a, b].find(isObject) ?? {};
  const keys = new Set([...Object.keys(a), ...Object.keys(b)]);
  // `{}` owns the value itself, which beside members is written ".".
  const itself = keys.size > 0 && [a, b].some((fields) => Object.keys(fields).length === 0);
  return {
    ...(itself && { '.': {} }),
    ...fromEntries([...keys].map((key) => [key, union(field(a, key), field(b, key))])),
  };
}
