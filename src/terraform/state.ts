import { idOf } from '../identity/id';
import { objectOfResource } from '../identity/resource';
import { withField } from '../json/build';
import { valueAt, type Path, type Step } from '../json/path';
import { toText } from '../json/text';
import { field, itemsOf, textOf, type Json, type Maybe } from '../json/value';

/** One resource instance of a state. */
export interface Instance {
  readonly address: string;
  readonly type: string;
  readonly attributes: Maybe;
  /** The paths that Terraform marks. */
  readonly sensitive: readonly Path[];
  /** As of the last apply. The addresses have no instance keys. */
  readonly dependencies?: readonly string[];
  readonly createsFirst?: boolean;
  readonly isTainted?: boolean;
}

/** An attribute has its name as its `value`, and an index has that once more, beside its type. */
function stepIn(step: Json): Step {
  const value = valueAt(step, ['value', 'value']) ?? field(step, 'value');
  return typeof value === 'number' ? value : textOf(value);
}

export function instancesIn(state: Maybe): Instance[] {
  const resources = itemsOf(field(state, 'resources')).filter((each) => field(each, 'mode') === 'managed');
  return resources.flatMap((resource) => {
    const [module, type = '', name] = ['module', 'type', 'name'].map((key) => textOf(field(resource, key)));
    return itemsOf(field(resource, 'instances')).map((instance) => {
      const key = field(instance, 'index_key');
      const address = [module, type, name].filter(Boolean).join('.') + (key === undefined ? '' : `[${toText(key)}]`);
      const dependencies = itemsOf(field(instance, 'dependencies')).map(textOf);
      const createsFirst = field(instance, 'create_before_destroy') === true;
      const isTainted = field(instance, 'status') === 'tainted';
      const sensitive = itemsOf(field(instance, 'sensitive_attributes')).map((path) => itemsOf(path).map(stepIn));
      return {
        address,
        type,
        attributes: field(instance, 'attributes'),
        sensitive,
        dependencies,
        createsFirst,
        isTainted,
      };
    });
  });
}

/** The id of each object that it may stand for. A manifest may give a cluster-wide object a namespace. */
export function idsOf({ type, attributes }: Pick<Instance, 'type' | 'attributes'>): string[] {
  const objects = [attributes, withField(attributes, 'manifest', undefined)].map((each) =>
    objectOfResource(type, each),
  );
  return [...new Set(objects.flatMap((object) => (object?.name ? [idOf(object)] : [])))];
}
