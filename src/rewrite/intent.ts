import type { IgnoreRule } from './ignore';
import { field, textOf, type JsonObject, type Maybe } from './json';
import type { Shape } from './shape';

export interface ObjectRef {
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty for a cluster-wide object. */
  readonly namespace: string;
  readonly name: string;
}

/** What Terraform wants of one object. */
export interface Intent {
  readonly shape: Shape;
  /** The manifest, normalized. */
  readonly declared: JsonObject;
  /** The manifest of the last apply, normalized. A new or an imported object has none. */
  readonly prior?: JsonObject;
  readonly fieldManager: string;
  readonly computedFields: readonly string[];
  readonly ignore: readonly IgnoreRule[];
  /** What is shown may reach a data source or a computed field, and from there be written elsewhere. */
  readonly mayBeCopied?: boolean;
}

export function refOf(object: Maybe): ObjectRef {
  const metadata = field(object, 'metadata');
  return {
    apiVersion: textOf(field(object, 'apiVersion')),
    kind: textOf(field(object, 'kind')),
    namespace: textOf(field(metadata, 'namespace')),
    name: textOf(field(metadata, 'name')),
  };
}

export const isSecret = (object: ObjectRef): boolean => object.kind === 'Secret' && object.apiVersion === 'v1';
