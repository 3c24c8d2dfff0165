import { groupedBy } from '../../grouped';
import { field, fieldsOf, fingerprint, isObject, isZero, textOf, type Json, type Maybe } from '../../json/value';
import { fieldShape, itemShape, type Shape } from '../schema/shape';

/** For each item of one list, the index of the same item in another list, if it is there. */
export type Alignment = (number | undefined)[];

/** Bounds the search for a similar item, which keeps aligning linear in the list's size. */
const CANDIDATES = 8;

export const nameOfItem = (item: Maybe): string => textOf(field(item, 'name'));

/** Aligns by key where the schema has one, else by name or by value. Position only pairs what is left over. */
export function align(wanted: readonly Json[], found: readonly Json[], shape: Shape, byPosition = true): Alignment {
  if (found.length === 0) return wanted.map(() => undefined);
  if (!shape.keys && wanted.length === 1 && found.length === 1) return [0];
  const alignment = alignExactly(wanted, found, (item) => identify(item, shape));
  if (shape.keys || !alignment.includes(undefined)) return alignment;

  if (wanted.length === found.length && wanted.every((item, index) => holdsAll(found[index], item))) {
    return [...wanted.keys()];
  }
  const matched = new Set(alignment);
  const [ours, theirs] = [wanted, found].map((items) => indexBy(items, (item) => [nameOfItem(item)]));
  for (const [name, [index = 0, twin]] of ours ?? []) {
    const [match, other] = theirs?.get(name) ?? [];
    const unique = name && twin === undefined && other === undefined;
    if (unique && alignment[index] === undefined && !matched.has(match)) matched.add((alignment[index] = match));
  }
  const leaves = wanted.map((item, index) => (alignment[index] === undefined ? leavesOf(item) : []));
  for (const whole of [true, false]) {
    const finder = new SimilarItems(found, matched);
    leaves.forEach((each, index) => (alignment[index] ??= finder.take(each, whole)));
  }
  if (!byPosition) return alignment;
  const leftOver = [...found.keys()].filter((index) => !matched.has(index)).values();
  return alignment.map((index) => index ?? leftOver.next().value);
}

export function alignExactly(
  wanted: readonly Json[],
  found: readonly Json[],
  name: (item: Json) => string = fingerprint,
): Alignment {
  const indexes = indexBy(found, (item) => [name(item)]);
  return wanted.map((item) => indexes.get(name(item))?.pop());
}

/** An item's key, or else its whole value. A key field that is left out has its default. */
export function identify(item: Maybe, list: Shape): string {
  if (!list.keys?.length) return fingerprint(item);
  return fingerprint(list.keys.map((key) => field(item, key) || fieldShape(itemShape(list), key).default || null));
}

/** The indexes under each name, last first, so that `pop` takes them in order. */
const indexBy = <T>(items: readonly T[], names: (item: T) => Iterable<string>): Map<string, number[]> =>
  groupedBy([...items.keys()].toReversed(), (index) => names(items[index] as T));

function leavesOf(value: Json, prefix = ''): string[] {
  if (Array.isArray(value)) return value.flatMap((item) => leavesOf(item, `${prefix}/`));
  if (isObject(value)) return fieldsOf(value).flatMap(([key, each]) => leavesOf(each, `${prefix}/${key}`));
  return isZero(value) ? [] : [`${prefix}=${String(value)}`];
}

/** By the text of each value, so `"80"` is `80`. */
export function holdsAll(found: Maybe, wanted: Json): boolean {
  const leaves = new Set(leavesOf(found ?? null));
  return leavesOf(wanted).every((leaf) => leaves.has(leaf));
}

class SimilarItems {
  private readonly leaves: Set<string>[];
  private readonly holders: Map<string, number[]>;

  constructor(
    items: readonly Json[],
    private readonly matched: Set<number | undefined>,
  ) {
    this.leaves = items.map((item, index) => new Set(matched.has(index) ? [] : leavesOf(item)));
    this.holders = indexBy(this.leaves, (leaves) => leaves);
  }

  /** Takes the item that shares the most leaves: with `whole`, only one that has them all. */
  take(leaves: string[], whole: boolean): number | undefined {
    const rarest = leaves.map((leaf) => this.freeHolders(leaf)).filter((holders) => holders.length > 0);
    const candidates = rarest.toSorted((a, b) => a.length - b.length).slice(0, CANDIDATES);
    let best: { index: number; score: number } | undefined;
    for (const index of new Set(candidates.flatMap((holders) => holders.slice(-CANDIDATES).toReversed()))) {
      const has = this.leaves[index];
      if (!has || this.matched.has(index)) continue;
      const shared = leaves.filter((leaf) => has.has(leaf)).length;
      // Of equal matches, the one with the least else in it.
      const score = shared + 1 / (has.size + 1);
      if ((!whole || shared === leaves.length) && score > (best?.score ?? 0)) best = { index, score };
    }
    if (best) this.matched.add(best.index);
    return best?.index;
  }

  private freeHolders(leaf: string): number[] {
    const holders = this.holders.get(leaf) ?? [];
    while (holders.length > 0 && this.matched.has(holders.at(-1))) holders.pop();
    return holders;
  }
}

export const itemAt = (items: readonly Json[], index: number | undefined): Maybe =>
  index === undefined ? undefined : items[index];

/** The items that nothing is aligned with, and their indexes. */
export function unaligned(items: readonly Json[], alignment: Alignment): [number, Json][] {
  const aligned = new Set(alignment);
  return [...items.entries()].filter(([index]) => !aligned.has(index));
}

/** The wanted indexes that both alignments have, in the order in which `alignment`'s list holds them. */
export function orderOf(alignment: Alignment, other: Alignment): number[] {
  const shared = [...alignment.keys()].filter((index) => alignment[index] !== undefined && other[index] !== undefined);
  return shared.toSorted((a, b) => (alignment[a] ?? 0) - (alignment[b] ?? 0));
}
