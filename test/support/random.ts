/** A seeded generator (mulberry32), with the choices that the tests make. */
export function seeded(seed: number) {
  const next = () => {
    seed = (seed + 0x6d2b79f5) | 0;
    let mixed = Math.imul(seed ^ (seed >>> 15), seed | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (limit: number) => Math.floor(next() * limit);
  return {
    below,
    pick: <T>(options: readonly T[]) => options[below(options.length)],
    maybe: <T>(value: T) => (next() < 0.5 ? value : undefined),
    some: <T>(options: readonly T[]): T[] =>
      options
        .map((each) => [next(), each] as const)
        .filter(([key]) => key < 0.6)
        .toSorted(([a], [b]) => a - b)
        .map(([, each]) => each),
  };
}

export type Random = ReturnType<typeof seeded>;
