import { isVerdict } from '../../cluster/refusal';
import { toPointer, valueAt } from '../../json/path';
import type { Maybe } from '../../json/value';
import { dynamicValue } from '../../plugin/cty';
import { askDefaults } from '../../reconcile/dry-run';
import { findingAt, type Finding } from '../../rewrite/finding';
import { follow } from '../../rewrite/item-name';
import type { Defaults } from '../../rewrite/leftovers';
import type { Place } from '../../rewrite/place';
import type { Found, UpdateCall } from './call';
import type { Draft } from './draft';
import type { Removal } from './mend';
import { withUnknownAt } from './values';

/** By the `rulePath` of each place: what the server makes of the object without it. */
export function askWithout(places: readonly Place[], { live, path, root }: Found, call: UpdateCall): Promise<Defaults> {
  const asked = places.flatMap(({ steps }) => {
    const livePath = follow(steps, live, root.shape);
    return livePath ? [{ rulePath: toPointer(steps), livePath }] : [];
  });
  return askDefaults({ cluster: call.block.clusters.typed, path }, asked, isVerdict);
}

export function liveAt({ steps }: Place, { live, root }: Found): Maybe {
  const path = follow(steps, live, root.shape);
  return path && valueAt(live, path);
}

/** The removals that an update can make. The others would fail it or need a new object, so they are warned of. */
export async function judgeRemovals(draft: Draft, call: UpdateCall): Promise<{ made: Removal[]; findings: Finding[] }> {
  const found = draft.removals.length > 0 && (await call.find());
  if (!found) return { made: [], findings: [] };
  const answers = await askWithout(
    draft.removals.map(({ place }) => place),
    found,
    call,
  );
  const answerFor = ({ place }: Removal) => answers.get(toPointer(place.steps));
  const unjudged = draft.removals.filter((removal) => !answerFor(removal));
  const areForbidden = unjudged.length > 0 && (await wouldReplace(unjudged, draft, call));
  const refused = draft.removals.filter((removal) => answerFor(removal)?.isRefused ?? areForbidden);
  return {
    made: draft.removals.filter((removal) => !refused.includes(removal)),
    findings: refused.map(({ place }) =>
      findingAt(found.object, place, 'left-behind', undefined, liveAt(place, found)),
    ),
  };
}

/** Where the server may not be asked, the provider tells what it takes for immutable. */
async function wouldReplace(
  removals: readonly Removal[],
  { config, planned }: Draft,
  call: UpdateCall,
): Promise<boolean> {
  const paths = removals.map(({ path }) => path);
  const [changed, proposed] = [config, planned].map((value) => dynamicValue(withUnknownAt(value, paths)));
  const plan = await call.block.provider.call('plan', { ...call.request, config: changed, proposed });
  return plan.requiresReplace.length > 0;
}
