import { equal, field, isAbsent, itemsOf, type Json, type Maybe } from '../../json/value';
import type { Shape } from '../schema/shape';
import { align, holdsAll, itemAt } from '../walk/align';
import type { Place } from '../walk/place';
import { asFields, fieldIn } from './attributes';

/** What Terraform has of one value, as `asFields` gives it. The plan shows the step from `prior` to `planned`. */
export interface Shown {
  readonly prior: Maybe;
  readonly planned: Maybe;
  readonly declared: Maybe;
}

export const shownField = ({ prior, planned, declared }: Shown, name: string): Shown => ({
  prior: fieldIn(prior, name),
  planned: fieldIn(planned, name),
  declared: fieldIn(declared, name),
});

/** A reference that comes to name another object. What others have put into it, such as a `uid`, was about the old one. */
export function isRepointed({ prior, planned }: Shown, { shape, path }: Place): boolean {
  const differs = (name: string) => field(prior, name) !== field(planned, name);
  const isReference = shape.form === 'struct' && typeof path.at(-1) === 'string' && path.at(-1) !== 'metadata';
  return isReference && Boolean(field(prior, 'name')) && ['name', 'namespace', 'kind'].some(differs);
}

/** The state has it from another's hand, and the plan only leaves it there. */
export const isCarried = ({ prior, planned, declared }: Shown): boolean =>
  isAbsent(declared) && !isAbsent(planned) && equal(prior, planned);

/** For each of an object's items, the same item in `others`. Without a key, that must have nothing that the item lacks. */
export function partnersIn(others: Maybe, items: readonly Json[], shape: Shape): Maybe[] {
  const places = align(itemsOf(others), items, shape);
  const byIndex = new Map(places.map((index, at) => [index, at]));
  return items.map((item, index) => {
    const other = itemAt(itemsOf(others), byIndex.get(index));
    return other !== undefined && (shape.keys || holdsAll(item, other)) ? other : undefined;
  });
}

/** What Terraform has of each of these items of an object. */
export function shownItems(shown: Shown, items: readonly Json[], shape: Shape): Shown[] {
  const prior = partnersIn(shown.prior, items, shape);
  const planned = partnersIn(shown.planned, items, shape);
  const declared = partnersIn(shown.declared, items, shape);
  return items.map((_, index) => ({ prior: prior[index], planned: planned[index], declared: declared[index] }));
}

/** From a resource's attributes. */
export function shownIn(prior: Maybe, planned: Maybe, declared: Maybe, shape: Shape): Shown {
  return { prior: asFields(prior, shape), planned: asFields(planned, shape), declared: asFields(declared, shape) };
}
