import { isDeepStrictEqual } from 'node:util';
import { holdsUnknown, isAttributes, isUnknown, type Raw } from './cty';

// These work without types, so a list may be a set, whose items change places as they become known.

const partOf = (value: Raw | undefined, name: string): Raw => (isAttributes(value) ? (value[name] ?? null) : null);

/** `later` is `first`, but for what that left unknown. */
export function fills(first: Raw, later: Raw): boolean {
  if (isUnknown(first)) return true;
  if (Array.isArray(first) && Array.isArray(later) && holdsUnknown(first))
    return first.length === later.length && !partnersOf(first, later).includes(undefined);
  if (!isAttributes(first) || !isAttributes(later)) return isDeepStrictEqual(first, later);
  return Object.keys({ ...first, ...later }).every((name) => fills(partOf(first, name), partOf(later, name)));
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

/**
 * A `fresh` plan, with all that the `first` plan left as it was in the state. Say an autoscaler's `replicas` were kept out
 * of the first plan: they stay out, whoever owns them by now. Any other difference remains, for Terraform to refuse.
 * `priors` are the state's values at this place, in any item of the lists on the way.
 */
export function keepingAsFirst(first: Raw, fresh: Raw, priors: readonly Raw[]): Raw {
  if (fills(first, fresh)) return fresh;
  if (isAmong(priors, first)) return first;
  if (isUnknown(fresh)) return fresh;
  if (Array.isArray(first)) return itemsAsFirst(first, Array.isArray(fresh) ? fresh : [], priors.flat());
  if (!isAttributes(first)) return fresh;
  const names = Object.keys(isAttributes(fresh) ? { ...first, ...fresh } : first);
  const parts = names.map((name): [string, Raw] => {
    const priorParts = priors.map((prior) => partOf(prior, name));
    return [name, keepingAsFirst(partOf(first, name), partOf(fresh, name), priorParts)];
  });
  return Object.fromEntries(parts.filter(([name, part]) => part !== null || Object.hasOwn(first, name)));
}

const isAmong = (values: readonly Raw[], value: Raw) => values.some((each) => isDeepStrictEqual(each, value));

function itemsAsFirst(first: readonly Raw[], fresh: readonly Raw[], priors: readonly Raw[]): Raw[] {
  const partners = partnersOf(first, fresh);
  const unpaired = fresh.filter((_, index) => !partners.includes(index));
  const namesOfFresh = unpaired.map((item) => partOf(item, 'name')).filter((name) => name !== null);
  let surplus = first.length - fresh.length;
  const items = first.flatMap((item, index): Raw[] => {
    const partner = partners[index];
    if (partner !== undefined) return [fresh[partner] ?? null];
    // An injected sidecar is in the first plan and in the state, and not in the fresh plan.
    if (surplus > 0 && isAmong(priors, item) && !isAmong(namesOfFresh, partOf(item, 'name'))) {
      surplus--;
      return [item];
    }
    const other = unpaired.shift();
    return other === undefined && holdsUnknown(item) ? [] : [keepingAsFirst(item, other ?? null, priors)];
  });
  return [...items, ...unpaired];
}
