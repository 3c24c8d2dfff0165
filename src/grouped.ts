/** An item is in the group of each of its keys. */
export function groupedBy<Item>(items: readonly Item[], keysOf: (item: Item) => Iterable<string>): Map<string, Item[]> {
  const groups = new Map<string, Item[]>();
  for (const item of items)
    for (const key of new Set(keysOf(item))) if (!groups.get(key)?.push(item)) groups.set(key, [item]);
  return groups;
}
