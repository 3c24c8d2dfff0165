import { valueAt } from '../../json/path';
import { equal, isAbsent, type Maybe } from '../../json/value';
import { dryRunRemoval } from '../../reconcile/dry-run';
import { findingAt, type Finding } from '../../rewrite/finding';
import { refOf } from '../../rewrite/intent';
import { ignoredBy } from '../../rewrite/place';
import { placeOf, undeclaredNestedBlocks } from '../../rewrite/typed/leftovers';
import type { Seen } from '../objects';
import { rootOf, type FindsSchemas } from './subject';

/** The nested blocks that the provider once wrote, that have left the configuration, and that no apply removes. */
export async function leftoversOf(
  { prior, config, planned }: Record<'prior' | 'config' | 'planned', Maybe>,
  { live, path }: Seen,
  block: FindsSchemas,
): Promise<Finding[]> {
  const undeclared = undeclaredNestedBlocks(config, planned);
  const paths = undeclared.filter((each) => equal(valueAt(planned, each), valueAt(prior, each)));
  const root = paths.length > 0 && (await rootOf(live, block));
  if (!root) return [];
  const own = paths
    .map((each) => placeOf(each, prior, root))
    .filter((place) => place.owners.terraformAlone && !ignoredBy(place) && !isAbsent(valueAt(live, place.path)));
  if (own.length === 0) return [];
  // Whoever creates an object owns its defaults too, and those come back.
  const removals = own.map((place) => place.path);
  const { result } = await dryRunRemoval({ cluster: block.clusters.typed, path }, removals);
  const going = own.filter((place) => result && !equal(valueAt(result, place.path), valueAt(live, place.path)));
  return going.map((place) => findingAt(refOf(live), place, 'left-behind', undefined, valueAt(live, place.path)));
}
