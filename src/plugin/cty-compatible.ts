import { childType, concrete, holdsUnknown, isUnknown, toJson, type Type, type Value } from './cty';
import { children } from './cty-edit';

/** Terraform's test of a later plan, or of a result: it may only fill in what `planned` left unknown. */
export function isCompatible(planned: Value, actual: Value): boolean {
  const [first, later] = [concrete(planned), concrete(actual)];
  if (isUnknown(first.raw) || first.raw === null)
    return conforms(later.type, first.type) && (isUnknown(first.raw) || later.raw === null);
  if (typeof first.type === 'string') return first.type === later.type && toJson(first) === toJson(later);
  if (first.type[0] !== later.type[0] || later.raw === null || isUnknown(later.raw)) return false;
  // The items of a set change places as they become known.
  if (first.type[0] === 'set' && holdsUnknown(first.raw)) return true;
  const [wanted, found] = [children(first), new Map(children(later))];
  const fits = (child: Value, other?: Value) => other !== undefined && isCompatible(child, other);
  return wanted.length === found.size && wanted.every(([step, child]) => fits(child, found.get(step)));
}

function conforms(given: Type, wanted: Type): boolean {
  if (wanted === 'dynamic' || given === wanted) return true;
  if (typeof given === 'string' || typeof wanted === 'string' || given[0] !== wanted[0]) return false;
  if (wanted[0] !== 'object' && wanted[0] !== 'tuple') return conforms(childType(given, 0), wanted[1]);
  const steps = Object.keys(wanted[1]);
  return (
    steps.length === Object.keys(given[1]).length &&
    steps.every(
      (step) => Object.hasOwn(given[1] as object, step) && conforms(childType(given, step), childType(wanted, step)),
    )
  );
}
