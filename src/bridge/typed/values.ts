import type { Path } from '../../json/path';
import type { Json } from '../../json/value';
import { attributeOf, isAttributes, isUnknown, plainJson, UNKNOWN, type Attributes, type Raw } from '../../plugin/cty';

// A typed resource's values, which need no types: a nested block is a list of objects.

export const blocksOf = (value: Raw | undefined): Attributes[] =>
  Array.isArray(value) && value.every(isAttributes) ? value : [];

export const rawAt = (value: Raw, path: Path): Raw =>
  path.reduce((at, step) => (Array.isArray(at) ? (at[Number(step)] ?? null) : attributeOf(at, String(step))), value);

export const mapAttributes = (value: Attributes, change: (each: Raw, name: string) => Raw): Attributes =>
  Object.fromEntries(Object.entries(value).map(([name, each]) => [name, change(each, name)]));

export function withRawAt<Value extends Raw>(value: Value, [step, ...rest]: Path, part: Raw): Value {
  const below = (each: Raw) => (rest.length > 0 ? withRawAt(each, rest, part) : part);
  if (Array.isArray(value)) return value.map((item, index) => (index === step ? below(item) : item)) as Value;
  const block: Raw = value;
  if (!isAttributes(block) || typeof step !== 'string') return value;
  return { ...block, [step]: below(attributeOf(block, step)) } as Value;
}

export const withUnknownAt = (value: Attributes, paths: readonly Path[]): Attributes =>
  paths.reduce((all, path) => withRawAt(all, path, UNKNOWN), value);

/** Null, zero, or a collection without members. */
export function isEmpty(value: Raw): boolean {
  return Array.isArray(value) || isAttributes(value) ? Object.keys(value).length === 0 : !value;
}

/** The provider's state holds zeros for all that the object lacks. */
export function isBlank(value: Raw): boolean {
  return Array.isArray(value)
    ? value.every((item) => isAttributes(item) && Object.values(item).every(isBlank))
    : isEmpty(value);
}

/** Equal, but for how each spells that something is not there. */
export function isSame(a: Raw, b: Raw): boolean {
  if (isBlank(a) || isBlank(b)) return isBlank(a) && isBlank(b);
  if (Array.isArray(a) && Array.isArray(b))
    return a.length === b.length && a.every((item, index) => isSame(item, b[index] ?? null));
  if (!isAttributes(a) || !isAttributes(b)) return a === b && !isUnknown(a);
  return Object.keys({ ...a, ...b }).every((name) => isSame(attributeOf(a, name), attributeOf(b, name)));
}

/** The configuration leaves it to the cluster. `created` is what the provider plans for it in a create. */
export const isComputed = (config: Raw, created: Raw): boolean => isEmpty(config) && isUnknown(created);

/** The attribute never reaches the object, as `wait_for_rollout` does not. */
export const isTerraformsOwn = (attribute: string): boolean =>
  /^(wait_|timeouts$|target_state$|auto_approve$)/.test(attribute);

/** A revision that is not known yet is one all the same. */
export const forPitfalls = (config: Attributes): Json =>
  plainJson(mapAttributes(config, (value) => (isUnknown(value) ? '(unknown)' : value)));
