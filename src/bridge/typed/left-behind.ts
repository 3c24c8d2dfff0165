import { valueAt } from '../../json/path';
import { equal, isAbsent } from '../../json/value';
import type { Request, Response } from '../../plugin/protocol';
import { tryRemoving } from '../../reconcile/dry-run';
import { findingAt, type Finding } from '../../rewrite/finding';
import { refOf } from '../../rewrite/intent';
import { ignoredBy } from '../../rewrite/place';
import { placeOf, undeclaredBlocks } from '../../rewrite/typed/leftovers';
import type { RoutedBlock } from '../block';
import { jsonIn, keyOf, rootOf } from './subject';

/** The blocks that the provider once wrote, that have left the configuration, and that no apply removes. */
export async function leftBehind(
  request: Request<'plan'>,
  plan: Response<'plan'>,
  block: RoutedBlock,
): Promise<Finding[]> {
  const [prior, planned] = [jsonIn(request.prior), jsonIn(plan.state)];
  const seen = block.typedObjects.seen.get(keyOf(request.typeName, prior));
  const paths = undeclaredBlocks(jsonIn(request.config), planned).filter((path) =>
    equal(valueAt(planned, path), valueAt(prior, path)),
  );
  const root = seen && paths.length > 0 && plan.requiresReplace.length === 0 && (await rootOf(seen.live, block));
  if (!root) return [];
  const { live, path } = seen;
  const own = paths
    .map((each) => placeOf(each, prior, root))
    .filter((place) => place.owners.terraformAlone && !ignoredBy(place) && !isAbsent(valueAt(live, place.path)));
  // Whoever creates an object owns its defaults too, and those come back.
  const { result } =
    own.length > 0
      ? await tryRemoving(
          { cluster: block.clusters.typed, path },
          own.map((place) => place.path),
        )
      : {};
  const going = own.filter((place) => result && !equal(valueAt(result, place.path), valueAt(live, place.path)));
  return going.map((place) => findingAt(refOf(live), place, 'left-behind', undefined, valueAt(live, place.path)));
}
