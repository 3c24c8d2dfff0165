import type { Maybe } from './json';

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
}

export const FREE: Shape = { form: 'free' };

export const fieldShape = (shape: Shape, key: string): Shape => shape.fields?.get(key) ?? shape.element ?? FREE;
export const itemShape = (shape: Shape): Shape => shape.element ?? FREE;

export function isAtomic(shape: Shape, value: Maybe): boolean {
  return Array.isArray(value) ? !shape.keys : shape.atomic === true;
}
