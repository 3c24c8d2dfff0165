// `__proto__` is a valid key in a ConfigMap, and parsers refuse it or drop it. So it goes through them under another name.

export const PROTO = '__proto__';
const ESCAPED = `\0${PROTO}`;

export const escapeKey = (key: string): string => (key === PROTO ? ESCAPED : key);

export function withKeysRestored(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withKeysRestored);
  if (typeof value !== 'object' || value === null || Object.getPrototypeOf(value) !== Object.prototype) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, each]) => [key === ESCAPED ? PROTO : key, withKeysRestored(each)]),
  );
}
