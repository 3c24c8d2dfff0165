/** An integer beyond 2^53 is a bigint, so that an int64 survives. */
export type Json = null | string | number | bigint | boolean | Json[] | JsonObject;
export interface JsonObject {
  [key: string]: Json;
}

/** A value that may be absent. Kubernetes makes no difference between absent and null, and neither does tfk. */
export type Maybe = Json | undefined;

export function isObject(value: unknown): value is JsonObject {
  return typeof value === 'object' && value !== null && !Array.isArray(value);
}

export function isAbsent(value: Maybe): value is null | undefined {
  return value === null || value === undefined;
}

/** Own keys only: `constructor` is a valid ConfigMap key. */
export function field(value: Maybe, key: string): Maybe {
  return isObject(value) && Object.hasOwn(value, key) ? value[key] : undefined;
}

export const fieldsOf = (value: Maybe): [string, Json][] => (isObject(value) ? Object.entries(value) : []);
export const itemsOf = (value: Maybe): Json[] => (Array.isArray(value) ? value : []);
export const textOf = (value: Maybe): string => (typeof value === 'string' ? value : '');

export function equal(a: Maybe, b: Maybe): boolean {
  if (a === b) return true;
  if (Array.isArray(a)) return Array.isArray(b) && a.length === b.length && a.every((item, i) => equal(item, b[i]));
  if (!isObject(a)) return isAbsent(a) && isAbsent(b);
  return (
    isObject(b) &&
    Object.keys(a).every((key) => equal(a[key], field(b, key))) &&
    Object.keys(b).every((key) => Object.hasOwn(a, key) || b[key] === null)
  );
}

/** The same text for values that are `equal`. */
export function fingerprint(value: Maybe): string {
  if (Array.isArray(value)) return `[${value.map(fingerprint).join()}]`;
  if (!isObject(value)) return typeof value === 'string' ? JSON.stringify(value) : String(value ?? null);
  const keys = Object.keys(value).filter((key) => value[key] !== null);
  const entries = keys.toSorted().map((key) => `${JSON.stringify(key)}:${fingerprint(value[key])}`);
  return `{${entries.join()}}`;
}

/** What Go's `omitempty` may leave out. */
export function isZero(value: Maybe): boolean {
  if (Array.isArray(value)) return value.length === 0;
  return isObject(value) ? Object.values(value).every(isZero) : !value;
}

/** Null, or objects that hold nothing else. */
export function isHollow(value: Maybe): boolean {
  return isObject(value) ? Object.values(value).every(isHollow) : isAbsent(value);
}

export function scalarsIn(value: Maybe): string[] {
  if (isAbsent(value)) return [];
  return typeof value === 'object' ? Object.values(value).flatMap(scalarsIn) : [String(value)];
}
