import { align, alignExactly, identify, nameOfItem, type Alignment } from './align';
import { field, isAbsent, type Json, type JsonObject, type Maybe } from '../../json/value';
import { itemShape, type Shape } from '../schema/shape';

/**
 * For each declared item, the item of the earlier list that it continues. It does so if it keeps its key or its name,
 * or if it was edited in its place: `{port: 80}` becoming `{port: 81}`, while nothing else in the list changes.
 */
export function lineage(declared: readonly Json[], earlier: readonly Json[], shape: Shape): Alignment {
  const origins = alignExactly(declared, earlier, (item) => identify(item, shape));
  if (!origins.includes(undefined)) return origins;
  const matched = new Set(origins);
  const free = [...earlier.keys()].filter((index) => !matched.has(index));
  const byName = new Map(free.map((index) => [nameOfItem(earlier[index]), index]));
  byName.delete('');
  for (const [index, item] of declared.entries()) {
    if (origins[index] !== undefined) continue;
    matched.add((origins[index] = byName.get(nameOfItem(item))));
    byName.delete(nameOfItem(item));
  }

  const onlyOne = declared.length === earlier.length && origins.filter((at) => at === undefined).length === 1;
  const similar = shape.keys || onlyOne ? [] : align(declared, earlier, shape, false);
  const inPlace = (index: number) => !matched.has(index) && (onlyOne || similar[index] === index);
  return origins.map((origin, index) => origin ?? (inPlace(index) ? index : undefined));
}

/** The item `{name: c}` in the place of `{name: a}` may keep an allocation, but nothing that others gave to `a`. */
export function isRenamed(item: Maybe, earlier: Maybe, shape: Shape): boolean {
  return shape.keys ? identify(item, shape) !== identify(earlier, shape) : nameOfItem(item) !== nameOfItem(earlier);
}

/** What the server allocated to the item that this one continues, such as a `nodePort`, unless a sibling declares it. */
export function allocations(item: Json, origin: Maybe, siblings: readonly Json[], shape: Shape): JsonObject {
  const names = itemShape(shape).allocated ?? [];
  const kept = names.flatMap((name): [string, Json][] => {
    const value = field(origin, name);
    if (isAbsent(value) || !isAbsent(field(item, name))) return [];
    return siblings.some((other) => field(other, name) === value) ? [] : [[name, value]];
  });
  return Object.fromEntries(kept);
}
