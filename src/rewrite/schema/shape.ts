import type { Path } from '../../json/path';
import { fieldsOf, itemsOf, type Json, type Maybe } from '../../json/value';

/**
 * A schema, reduced to what the provider and server-side apply make of it.
 * The provider keeps what a server adds to a `struct`. It takes the keys of a `map`, and all of a `free` value, from
 * the manifest, so there an addition is a diff.
 */
export interface Shape {
  readonly form: 'struct' | 'map' | 'list' | 'free' | 'string' | 'number' | 'boolean' | 'int-or-string';
  readonly fields?: ReadonlyMap<string, Shape>;
  /** The server also stores fields that this struct does not list. The provider's `object` has no place for them. */
  readonly preserves?: boolean;
  /** A list's items or a map's values. */
  readonly element?: Shape;
  /** An apply replaces the value as a whole. */
  readonly atomic?: boolean;
  /** The fields that identify a list's items. Empty for a set, whose items identify themselves. */
  readonly keys?: readonly string[];
  readonly default?: Maybe;
  /** The schema's `enum`. */
  readonly choices?: readonly Json[];
  /** The value may be stored in another spelling. */
  readonly spelling?: 'quantity' | 'duration';
  /** The fields of a list item that the server allocates once, and that users rely on to stay. */
  readonly allocated?: readonly string[];
  /** At the root: a definition, and no Go type, says what is stored. */
  readonly custom?: boolean;
  /** At the root: the kind has no namespaces. */
  readonly clusterWide?: boolean;
}

export const FREE: Shape = { form: 'free' };

export const fieldShape = (shape: Shape, key: string): Shape => shape.fields?.get(key) ?? shape.element ?? FREE;
export const isUnlisted = (shape: Shape, key: string): boolean => shape.form === 'struct' && !shape.fields?.has(key);
export const itemShape = (shape: Shape): Shape => shape.element ?? FREE;

/** A scalar or an atomic value: it has one set of owners, and an apply replaces all of it. */
export function isWhole(shape: Shape, value: Maybe): boolean {
  return Array.isArray(value) ? !shape.keys : typeof value !== 'object' || shape.atomic === true;
}

/** The fields of a value that its schema does not list, and whether the server stores each all the same. */
export function unlistedFields(value: Maybe, shape: Shape, path: Path = []): { path: Path; isPreserved: boolean }[] {
  if (shape.form === 'free') return [];
  const inItems = itemsOf(value).flatMap((item, index) => unlistedFields(item, itemShape(shape), [...path, index]));
  const inFields = fieldsOf(value).flatMap(([key, each]) =>
    isUnlisted(shape, key)
      ? [{ path: [...path, key], isPreserved: shape.preserves === true }]
      : unlistedFields(each, fieldShape(shape, key), [...path, key]),
  );
  return [...inItems, ...inFields];
}
