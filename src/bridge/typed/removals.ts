import { isVerdict } from '../../cluster/refusal';
import { toPointer, valueAt } from '../../json/path';
import type { Maybe } from '../../json/value';
import type { Attributes } from '../../plugin/cty';
import { askDefaults } from '../../reconcile/dry-run';
import type { Note } from '../../report/note';
import { removalsUnchecked } from '../../report/notes';
import { findingAt, type Finding } from '../../rewrite/view/finding';
import { follow } from '../../rewrite/walk/item-name';
import type { Defaults } from '../../rewrite/view/leftovers';
import type { Place } from '../../rewrite/walk/place';
import type { Found, UpdateCall } from './call';
import type { Draft } from './draft';
import type { Removal } from './mend';
import { rehearseCreate, type Rehearsal } from './rehearse';
import { isSame, rawAt } from './values';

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

export const leftBehind = (removals: readonly Removal[], found: Found): Finding[] =>
  removals.map(({ place }) => findingAt(found.object, place, 'left-behind', undefined, liveAt(place, found)));

/** An update with some of the draft's removals. */
export interface Attempt {
  readonly planned: Attributes;
  readonly rehearsal?: Rehearsal;
}

export interface Settled extends Attempt {
  readonly findings: readonly Finding[];
  readonly notes: readonly Note[];
}

const isAccepted = ({ rehearsal }: Attempt) => rehearsal?.after !== undefined && !rehearsal.update.fellBack;
/** A single value. In a list, a webhook's item may move the others. */
const isOutsideLists = ({ last, place }: Removal) =>
  typeof last !== 'object' && place.path.every((step) => typeof step === 'string');

/** The update with as many removals as the server takes. The others would fail it or need a new object, so they are warned of. */
export async function settleRemovals(
  draft: Draft,
  attempt: (removals: readonly Removal[]) => Promise<Attempt>,
  call: UpdateCall,
): Promise<Settled> {
  const all = await attempt(draft.removals);
  const found = draft.removals.length > 0 && (await call.find());
  if (!found) return { ...all, findings: [], notes: [] };
  if (isAccepted(all))
    return { ...(await withDefaultsOfCreate(all, draft, attempt, found, call)), findings: [], notes: [] };

  const answers = await askWithout(
    draft.removals.map(({ place }) => place),
    found,
    call,
  );
  const answerFor = ({ place }: Removal) => answers.get(toPointer(place.steps));
  // Without a rehearsal, nothing tells what a new object would have in place of a value that simply goes.
  const mayLackDefault = (each: Removal) =>
    !all.rehearsal && isOutsideLists(each) && !answerFor(each)?.isRefused && answerFor(each)?.restored === undefined;
  const unjudged = draft.removals.filter((removal) => !answerFor(removal) || mayLackDefault(removal));
  // What has left the code may well be the default. Nobody's apply would then clear it from this user's plans.
  const refused = draft.removals.filter((each) => answerFor(each)?.isRefused);
  const made = draft.removals.filter((each) => !refused.includes(each) && !unjudged.includes(each));
  const some = made.length < draft.removals.length ? await attempt(made) : all;
  const places = unjudged.map(({ place }) => place);
  const notes = places.length > 0 ? [removalsUnchecked(found.object, places)] : [];
  if (isAccepted(some) || made.length === 0 || !some.rehearsal || unjudged.length > 0)
    return { ...some, findings: leftBehind(refused, found), notes };

  const none = await attempt([]);
  const isEditRefused = none.rehearsal !== undefined && !isAccepted(none);
  return isEditRefused
    ? { ...some, findings: leftBehind(refused, found), notes }
    : { ...none, findings: leftBehind(draft.removals, found), notes };
}

/** The server gives some defaults only to a new object, such as an Ingress's class. */
async function withDefaultsOfCreate(
  all: Attempt,
  draft: Draft,
  attempt: (removals: readonly Removal[]) => Promise<Attempt>,
  found: Found,
  call: UpdateCall,
): Promise<Attempt> {
  const outsideLists = draft.removals.filter(isOutsideLists);
  const created = outsideLists.length > 0 && (await rehearseCreate(draft.config, found, call).catch(() => undefined));
  if (!created) return all;
  const lacking = outsideLists.filter(
    ({ path }) => rawAt(created, path) && !isSame(rawAt(created, path), rawAt(all.rehearsal?.after ?? null, path)),
  );
  if (lacking.length === 0) return all;
  const mended = await attempt(
    draft.removals.map((each) => (lacking.includes(each) ? { ...each, rest: rawAt(created, each.path) } : each)),
  );
  return mended.rehearsal && !isAccepted(mended) ? all : mended;
}
