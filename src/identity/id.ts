import { scalarText } from '../json/scalar-text';
import { field, textOf, type Maybe } from '../json/value';

export interface ObjectRef {
  readonly apiVersion: string;
  readonly kind: string;
  /** Empty for a cluster-wide object. */
  readonly namespace: string;
  readonly name: string;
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

/**
 * The only key of an object. It is the same through every version and every resource type. The cluster is left out
 * in a map that is about one cluster, and for a state, which names none.
 */
export const idOf = (object: ObjectRef, cluster = ''): string =>
  JSON.stringify([cluster, object.kind, object.namespace, object.name, groupOf(object)]);
