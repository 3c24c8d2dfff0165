import type { PathRule } from './rules';
import { field, textOf, type JsonObject, type Maybe } from '../json/value';
import { scalarText } from './normalize';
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
  /** The state's object, normalized. What Terraform owns beyond it came from a write whose answer was lost. */
  readonly recorded?: JsonObject;
  readonly fieldManager: string;
  /** `force_conflicts`. */
  readonly force: boolean;
  /** `force_conflicts` is on, and was not at the last apply. */
  readonly newlyForced?: boolean;
  readonly computedFields: readonly string[];
  readonly ignore: readonly PathRule[];
  /** Patterns of more field managers whose edits are a person's. */
  readonly people?: readonly string[];
  /** What is shown may reach a data source or a computed field, and from there be written elsewhere. */
  readonly mayBeCopied?: boolean;
  /** No plan follows the refresh, so outputs are computed from what is shown. */
  readonly refreshOnly?: boolean;
}

/** The provider reads the unquoted `name: 4711` as "4711". */
export function refOf(object: Maybe): ObjectRef {
  const metadata = field(object, 'metadata');
  return {
    apiVersion: textOf(field(object, 'apiVersion')),
    kind: textOf(field(object, 'kind')),
    namespace: scalarText(field(metadata, 'namespace')),
    name: scalarText(field(metadata, 'name')),
  };
}

export const isSecret = (object: ObjectRef): boolean => object.kind === 'Secret' && object.apiVersion === 'v1';

export const groupOf = ({ apiVersion }: Pick<ObjectRef, 'apiVersion'>): string => /^(.*)\//.exec(apiVersion)?.[1] ?? '';

/** A key that is the same for every version through which an object can be seen. */
export const keyOfObject = (object: ObjectRef): string =>
  JSON.stringify([groupOf(object), object.kind, object.namespace, object.name]);
