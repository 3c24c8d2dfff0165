import type { Path } from '../../json/path';
import { scalarText } from '../../json/scalar-text';
import { field, isAbsent, isObject, itemsOf, textOf, type Json, type Maybe } from '../../json/value';
import { fieldShape, itemShape, type Shape } from '../schema/shape';
import { nameOfItem } from './align';

/** `port=53,protocol=UDP` for an item with keys, and its own text for an item of a set. */
function keyOf(item: Maybe, list: Shape): string {
  if (!list.keys) return textOf(field(item, 'key')) && `key=${textOf(field(item, 'key'))}`;
  if (!isObject(item)) return textOf(item);
  const parts = list.keys.map((key) => [key, field(item, key) ?? fieldShape(itemShape(list), key).default] as const);
  return parts.flatMap(([key, value]) => (value && typeof value !== 'object' ? [`${key}=${value}`] : [])).join();
}

/** Every step by which a rule can name a list item. */
export function stepsTo(index: number, item: Maybe, list: Shape): string[] {
  return [nameOfItem(item), keyOf(item, list).replace(/^\d+$/, ''), String(index)].filter(Boolean);
}

/** The values that this step to an item spells: `53` for `port=53,protocol=TCP`, whose protocol is the default. */
export function valuesInStep(step: string, item: Maybe, list: Shape): string[] {
  if (/^\d+$/.test(step)) return [];
  if (!isObject(item) || step === nameOfItem(item)) return [step];
  const given = (list.keys ?? ['key']).filter((key) => field(item, key) !== fieldShape(itemShape(list), key).default);
  return given.map((key) => scalarText(field(item, key)));
}

const counted = new WeakMap<readonly Json[], Map<string, number>>();

/** The step that still means this item when others come and go. Only an item without a name or a key has its index. */
export function lastingStep(steps: readonly string[], siblings: readonly Json[], list: Shape): string {
  let counts = counted.get(siblings);
  if (!counts) {
    counted.set(siblings, (counts = new Map<string, number>()));
    for (const step of siblings.flatMap((item, index) => stepsTo(index, item, list)))
      counts.set(step, (counts.get(step) ?? 0) + 1);
  }
  return steps.find((step) => !/^\d+$/.test(step) && (counts.get(step) ?? 0) <= 1) ?? steps.at(-1) ?? '';
}

/** The path to which these steps lead in a value, if they lead anywhere. */
export function follow([step, ...rest]: readonly string[], value: Maybe, shape: Shape): Path | undefined {
  if (step === undefined) return isAbsent(value) ? undefined : [];
  const index = itemsOf(value).findIndex((item, at) => stepsTo(at, item, shape).includes(step));
  const below =
    index >= 0
      ? follow(rest, itemsOf(value)[index], itemShape(shape))
      : follow(rest, field(value, step), fieldShape(shape, step));
  return below && [index >= 0 ? index : step, ...below];
}
