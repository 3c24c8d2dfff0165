import {
  fieldsOf,
  fromEntries,
  isObject,
  isZero,
  itemsOf,
  unlessEmpty,
  type JsonObject,
  type Maybe,
} from '../../json/value';
import { refOf } from '../intent';
import { Owners } from '../owners';
import type { Place } from '../place';
import { cursorsFor, type PathRule } from '../rules';
import { fieldShape, itemShape, type Shape } from '../shape';

/** The field manager of the provider's typed resources. */
export const TYPED_MANAGER = 'HashiCorp';

/** The field that an attribute stands for: `clusterIP` for `cluster_ip`, and `containers` for `container`. */
export function fieldFor(attribute: string, shape: Shape): string {
  if (shape.form === 'map') return attribute;
  const stem = attribute.replaceAll('_', '').toLowerCase();
  const names = [...(shape.fields?.keys() ?? [])];
  const found = [stem, `${stem}s`, `${stem}es`, stem.replace(/y$/, 'ies')].flatMap((form) =>
    names.filter((name) => name.toLowerCase() === form),
  );
  return found[0] ?? attribute;
}

/** A block is a list of one, even where the API has a struct. */
export const isNestedBlock = (value: Maybe, shape: Shape): boolean => Array.isArray(value) && shape.form === 'struct';

/** A typed resource's attributes under the API's names. The provider's state cannot tell zero from absent. */
export function asObject(value: Maybe, shape: Shape): Maybe {
  if (isNestedBlock(value, shape)) return asObject(itemsOf(value)[0], shape);
  if (Array.isArray(value)) return unlessEmpty(value.map((item) => asObject(item, itemShape(shape)) ?? null));
  if (!isObject(value)) return isZero(value) ? undefined : value;
  const entries = fieldsOf(value).map(([attribute, each]) => {
    const name = fieldFor(attribute, shape);
    return [name, shape.form === 'map' ? each : asObject(each, fieldShape(shape, name))] as const;
  });
  return unlessEmpty(fromEntries(entries));
}

export function typedPlace(
  live: JsonObject,
  shape: Shape,
  config: { ignore: readonly PathRule[]; people: readonly string[] },
): Place {
  const rules = cursorsFor(
    refOf(live),
    config.ignore.filter(({ typed }) => typed),
  );
  const owners = Owners.of(live, TYPED_MANAGER, config.people, 'Update');
  return { path: [], steps: [], aliases: [], shape, owners, inAtomic: false, rules, computed: [] };
}
