import { RULE_LISTS, type Config } from '../config/config';
import { toPointer } from '../json/path';
import { matchesWildcard } from '../rewrite/intent/rules';
import type { Entry } from './describe';
import type { Note } from './note';

// A line for each rule of `.tfk.yaml` that has done nothing in a run.

/** kubectl takes `configmap`, so people type that. `kinds` are those that the run has met. */
export function misspeltKinds(config: Config, kinds: readonly string[]): string[] {
  return RULE_LISTS.flatMap((list) =>
    config[list].flatMap(({ kind: given, source }) => {
      if (!given || kinds.some((kind) => matchesWildcard(given, kind))) return [];
      const meant = kinds.find((kind) => matchesWildcard(given.toLowerCase(), kind.toLowerCase()));
      return meant
        ? [`the ${list} rule at ${source} matches nothing, because its kind "${given}" is spelt ${meant}.`]
        : [];
    }),
  );
}

export function unusedRules(config: Config, entries: readonly Entry[], notes: readonly Note[]): string[] {
  const ofEntries = entries.flatMap(({ ignoredBy, acceptedBy, takenBy }) => [ignoredBy, acceptedBy, takenBy]);
  const used = new Set([...ofEntries, ...notes.map(({ acceptedBy, replacedBy }) => acceptedBy ?? replacedBy)]);
  return RULE_LISTS.flatMap((list) =>
    config[list]
      .filter((rule) => !used.has(rule.source))
      .map(
        ({ source, path }) =>
          `the ${list} rule at ${source}${path.length > 0 ? ` (${toPointer(path)})` : ''} matched nothing`,
      ),
  );
}

export const endedRules = ({ ended = [] }: Config): string[] =>
  ended.map(
    ({ source, until }) => `the accept rule at ${source} has ended on ${until}. Remove it, or give it a later day.`,
  );
