import { groupedBy } from '../grouped';
import type { Change, ChangedPath } from './changes';

/** What changes alike in each of these objects. */
export interface Shared {
  readonly changes: readonly Change[];
  readonly paths: readonly ChangedPath[];
}

const FEWEST_SHARING = 3;
const keyOf = ({ path, before, after, diff }: ChangedPath) => JSON.stringify([path, before, after, diff]);

/** Takes out what many objects share. An object with nothing else to say leaves the `rest`. */
export function folded(all: readonly Change[]): { shared: Shared[]; rest: Change[] } {
  const isUsual = ({ outcome }: Change) => outcome === undefined || outcome === 'done';
  const uses = all.flatMap((change, index) =>
    isUsual(change) ? change.paths.filter(({ undoes }) => !undoes).map((path) => ({ change, index, path })) : [],
  );
  const common = [...groupedBy(uses, ({ path }) => [keyOf(path)]).values()].filter(
    (group) => new Set(group.map(({ index }) => index)).size >= FEWEST_SHARING,
  );
  const byObjects = groupedBy(common, (group) => [group.map(({ index }) => index).join()]);
  const shared = [...byObjects.values()].map((groups) => ({
    changes: [...new Set(groups.flat().map(({ change }) => change))],
    paths: groups.flatMap(([first]) => first?.path ?? []),
  }));

  const said = new Set(common.flat().map(({ path }) => path));
  const rest = all.flatMap((change) => {
    const paths = change.paths.filter((path) => !said.has(path));
    const isSaid = paths.length === 0 && change.paths.length > 0 && !change.restartsPods;
    return isSaid ? [] : [{ ...change, paths }];
  });
  return { shared, rest };
}
