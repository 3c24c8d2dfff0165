import type { Maybe } from '../json/value';

/**
 * A schema, reduced to what the provider and server-side apply make of it.
 * The provider keeps what a server adds to a `struct`. It takes the keys of a `map`, and all of a `free` value, from
 * the manifest, so there an addition is a diff.
 */
export interface Shape {
  readonly form: 'struct' | 'map' | 'list' | 'free' | 'string' | 'number' | 'boolean' | 'int-or-string';
  readonly fields?: ReadonlyMap<string, Shape>;
  /** A list's items or a map's values. */
  readonly element?: Shape;
  /** An apply replaces the value as a whole. */
  readonly atomic?: boolean;
  /** The fields that identify a list's items. Empty for a set, whose items identify themselves. */
  readonly keys?: readonly string[];
  readonly default?: Maybe;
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
export const itemShape = (shape: Shape): Shape => shape.element ?? FREE;

/** A scalar or an atomic value: it has one set of owners, and an apply replaces all of it. */
export function isWhole(shape: Shape, value: Maybe): boolean {
  return Array.isArray(value) ? !shape.keys : typeof value !== 'object' || shape.atomic === true;
}
