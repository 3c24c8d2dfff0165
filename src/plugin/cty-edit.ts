import { valueAt, type Forecast, type Path, type Step } from '../json/path';
import { field, itemsOf, type Maybe } from '../json/value';
import { childType, concrete, isAttributes, isUnknown, UNKNOWN, unwrap, wrap, type Raw, type Value } from './cty';
import { fromJson, infer, objectValue, tupleValue } from './cty-build';

export function children({ type, raw }: Value): [Step, Value][] {
  const entries = Array.isArray(raw) ? [...raw.entries()] : isAttributes(raw) ? Object.entries(raw) : [];
  return entries.map(([step, each]) => [step, { type: childType(type, step), raw: each }]);
}

function mapChildren(value: Value, change: (child: Value, step: Step) => Raw): Raw {
  if (value.type === 'dynamic' && Array.isArray(value.raw)) {
    const inner = unwrap(value.raw);
    return wrap({ type: inner.type, raw: mapChildren(inner, change) });
  }
  if (Array.isArray(value.raw)) return children(value).map(([step, child]) => change(child, step));
  if (!isAttributes(value.raw)) return value.raw;
  return Object.fromEntries(children(value).map(([step, child]) => [step, change(child, step)]));
}

/** The plan, with each unknown taken from `actual`. Terraform accepts such a result by construction. */
export function fillUnknowns(planned: Value, actual: Maybe): Raw {
  if (isUnknown(planned.raw)) return fromJson(planned.type, actual);
  const nulls = planned.type !== 'dynamic' && Array.isArray(planned.raw) ? nullItems(planned.raw, actual) : undefined;
  let next = 0;
  return mapChildren(planned, (child, step) => {
    if (typeof step === 'string') return fillUnknowns(child, field(actual, step));
    return fillUnknowns(child, nulls?.has(step) ? undefined : itemsOf(actual)[next++]);
  });
}

/** Like `fillUnknowns`, for a plan that may have left types open. The types come from `withTypes`, which holds `actual`. */
export function completed(planned: Value, actual: Maybe, withTypes: () => Value | undefined): Value {
  if (planned.type === 'dynamic' && isUnknown(planned.raw)) return withTypes() ?? infer(actual);
  const isObject = planned.type[0] === 'object';
  const isTuple = planned.type[0] === 'tuple' && children(planned).length === itemsOf(actual).length;
  if (!(isObject || isTuple) || !leavesTypesOpen(planned))
    return { type: planned.type, raw: fillUnknowns(planned, actual) };
  const whole = withTypes();
  const partsWithTypes = new Map(whole && children(concrete(whole)));
  const parts = children(planned).map(([step, child]): [string, Value] => [
    String(step),
    completed(child, valueAt(actual, [step]), () => partsWithTypes.get(step)),
  ]);
  return isObject ? objectValue(parts) : tupleValue(parts.map(([, part]) => part));
}

/** Whether it holds an unknown value whose type is not known either. */
export function leavesTypesOpen(value: Value): boolean {
  if (value.type === 'dynamic') return isUnknown(value.raw);
  return children(value).some(([, child]) => leavesTypesOpen(child));
}

/** A null in a declared list is planned as an unknown item and never sent, so the items after it move up. */
function nullItems(planned: Raw[], actual: Maybe): Set<number> | undefined {
  if (planned.length <= itemsOf(actual).length) return undefined;
  return new Set([...planned.keys()].filter((index) => planned[index] === null || isUnknown(planned[index])));
}

export function unknownsIn(value: Value): Path[] {
  const container = concrete(value);
  if (isUnknown(container.raw)) return [[]];
  return children(container).flatMap(([step, child]) => unknownsIn(child).map((path) => [step, ...path]));
}

/** Of two forecasts for one path, the later counts. */
export function withForecasts(value: Value, forecasts: readonly Forecast[]): Raw {
  if (forecasts.length === 0) return value.raw;
  const own = forecasts.findLast(({ path }) => path.length === 0);
  if (own) return own.value === undefined ? UNKNOWN : fromJson(value.type, own.value);
  const below = new Map<Step | undefined, Forecast[]>();
  for (const { path, value: known } of forecasts) {
    const rest = { path: path.slice(1), value: known };
    if (!below.get(path[0])?.push(rest)) below.set(path[0], [rest]);
  }
  return mapChildren(value, (child, step) => withForecasts(child, below.get(step) ?? []));
}

/** Sets or removes one field or item. Only the containers on the way to it change their type. */
export function withJsonAt(value: Value, [step, ...rest]: Path, json: Maybe): Value {
  const container = concrete(value);
  const edited = new Map(children(container));
  const child = step === undefined ? undefined : edited.get(step);
  if (step === undefined || (rest.length > 0 && !child)) return value;
  if (child && rest.length > 0) edited.set(step, withJsonAt(child, rest, json));
  else if (json === undefined) edited.delete(step);
  else edited.set(step, infer(json));
  if (Array.isArray(container.raw)) return tupleValue([...edited.values()]);
  return objectValue([...edited].map(([key, each]) => [String(key), each]));
}
