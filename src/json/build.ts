import { fieldsOf, type Json, type JsonObject, type Maybe } from './value';

/** Builds an object, leaving out the entries that have no value. */
export function fromEntries(entries: (readonly [string, Maybe])[]): JsonObject {
  return Object.fromEntries(entries.filter((entry): entry is [string, Json] => entry[1] !== undefined));
}

export function mapFields(value: Maybe, change: (value: Json, key: string) => Maybe): JsonObject {
  return fromEntries(fieldsOf(value).map(([key, each]) => [key, change(each, key)]));
}

export function withField(object: Maybe, key: string, value: Maybe): JsonObject {
  return fromEntries([...fieldsOf(object).filter(([name]) => name !== key), [key, value]]);
}

export const unlessEmpty = <T extends JsonObject | Json[]>(value: T): T | undefined =>
  Object.keys(value).length > 0 ? value : undefined;
