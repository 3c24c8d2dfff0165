import { isDeepStrictEqual } from 'node:util';
import { attributeOf, holdsUnknown, isAttributes, isUnknown, type Attributes, type Raw } from './cty';

// These functions work without types, so a list may be a set, whose items change places as they become known.

/** `later` is `first`, but for what that left unknown. */
export function fills(first: Raw, later: Raw): boolean {
  if (isUnknown(first)) return true;
  if (Array.isArray(first) && Array.isArray(later) && holdsUnknown(first))
    return first.length === later.length && !partnersOf(first, later).includes(undefined);
  if (!isAttributes(first) || !isAttributes(later)) return isDeepStrictEqual(first, later);
  return Object.keys({ ...first, ...later }).every((name) => fills(attributeOf(first, name), attributeOf(later, name)));
}

/** For each item, the index of a later one that fills it. Known items choose first, and each prefers its own place. */
function partnersOf(first: readonly Raw[], later: readonly Raw[]): (number | undefined)[] {
  const partners: (number | undefined)[] = first.map(() => undefined);
  const knownFirst = [...first.entries()].toSorted(([, a], [, b]) => Number(holdsUnknown(a)) - Number(holdsUnknown(b)));
  for (const [index, item] of knownFirst) {
    const free = [index, ...later.keys()].filter((at) => at < later.length && !partners.includes(at));
    partners[index] = free.find((at) => fills(item, later[at] ?? null));
  }
  return partners;
}

/** The `first` plan, with each unknown taken from a `fresh` one that differs from it elsewhere. What that lacks stays out. */
export function filledFrom(first: Raw, fresh: Raw): Raw {
  if (!holdsUnknown(first)) return first;
  if (fills(first, fresh)) return fresh;
  if (Array.isArray(first)) return itemsFilledFrom(first, Array.isArray(fresh) ? fresh : []);
  const parts = Object.entries(first as Attributes).map(([name, part]) => [
    name,
    filledFrom(part, attributeOf(fresh, name)),
  ]);
  return Object.fromEntries(parts) as Attributes;
}

/** Either list may have an injected item that the other lacks. So an item goes by its name, before its place. */
function itemsFilledFrom(first: readonly Raw[], fresh: readonly Raw[]): Raw[] {
  const partners = partnersOf(first, fresh);
  const unpaired = fresh.filter((_, index) => !partners.includes(index));
  return first.flatMap((item, index): Raw[] => {
    const partner = partners[index];
    if (partner !== undefined) return [fresh[partner] ?? null];
    const namesake = unpaired.findIndex((other) => fills(attributeOf(item, 'name'), attributeOf(other, 'name')));
    if (namesake < 0) return holdsUnknown(item) ? [] : [item];
    return [filledFrom(item, unpaired.splice(namesake, 1)[0] ?? null)];
  });
}
