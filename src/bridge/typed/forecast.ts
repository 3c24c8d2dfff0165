import type { Path } from '../../json/path';
import { attributeOf, type Attributes, type Raw } from '../../plugin/cty';
import { blocksOf, isComputed, isSame, isTerraformsOwn, rawAt, withUnknownAt } from './values';

// The provider plans each computed value to stay. Whatever reads one that the update changes would be a run behind.

export const RESOURCE_VERSION: Path = ['metadata', 0, 'resource_version'];
const GENERATION: Path = ['metadata', 0, 'generation'];

/** The paths of the computed values that a rehearsal's `after` has otherwise. */
function changedIn(planned: Attributes, sides: Record<'config' | 'created' | 'after', Raw>, path: Path): Path[] {
  return Object.entries(planned).flatMap(([name, value]): Path[] => {
    const [config, created] = [attributeOf(sides.config, name), attributeOf(sides.created, name)];
    const after = attributeOf(sides.after, name);
    if (isComputed(config, created)) return isSame(value, after) ? [] : [[...path, name]];
    // A webhook's item may stand anywhere among the planned ones.
    if (blocksOf(value).length !== blocksOf(after).length) return [];
    return blocksOf(value).flatMap((block, index) => {
      const item = { config: rawAt(config, [index]), created: rawAt(created, [index]), after: rawAt(after, [index]) };
      return changedIn(block, item, [...path, name, index]);
    });
  });
}

/** The plan of an update that is known to change the object. */
export function withRehearsedUnknown(
  planned: Attributes,
  sides: Record<'config' | 'created' | 'after', Raw>,
): Attributes {
  return withUnknownAt(planned, [RESOURCE_VERSION, ...changedIn(planned, sides, [])]);
}

export const changesOnlyState = (planned: Attributes, prior: Attributes): boolean =>
  Object.keys(planned).every(
    (name) => isTerraformsOwn(name) || isSame(attributeOf(planned, name), attributeOf(prior, name)),
  );

/** The plan of an update that was not rehearsed. A kind that counts no generations has 0. */
export function withBookkeepingUnknown(planned: Attributes, prior: Attributes, takes: boolean): Attributes {
  if (changesOnlyState(planned, prior) && !takes) return planned;
  return withUnknownAt(planned, rawAt(prior, GENERATION) ? [RESOURCE_VERSION, GENERATION] : [RESOURCE_VERSION]);
}
