import { fromEntries, unlessEmpty } from '../../json/build';
import {
  equal,
  field,
  fieldsOf,
  isAbsent,
  isObject,
  isZero,
  itemsOf,
  type Json,
  type JsonObject,
  type Maybe,
} from '../../json/value';
import { isWhole } from '../schema/shape';
import { align, itemAt, unaligned } from '../walk/align';
import { enterField, enterItem, type Place } from '../walk/place';
import { holdsStrangeAttribute, isUnset } from './attributes';
import { isCarried, isRepointed, partnersIn, shownField, shownItems, type Shown } from './shown';

/**
 * The provider replaces a Deployment's whole `spec`. That drops `hostUsers`, for which it has no attribute, and sets
 * `runAsNonRoot: false`, which nobody asked for. So where the plan has no value, the provider's write has no say.
 */
export class Amender {
  /** What the plan shows going, and the provider would have left. */
  readonly removed: Place[] = [];

  constructor(private readonly removes: boolean) {}

  /** `next` is the `live` object after the provider's write. */
  object(next: JsonObject, live: JsonObject, shown: Shown, place: Place): JsonObject {
    const isDoubtful =
      isRepointed(shown, place) ||
      holdsStrangeAttribute(shown.prior, place) ||
      holdsStrangeAttribute(shown.planned, place);
    const names = new Set([...Object.keys(next), ...Object.keys(live)]);
    const fields = [...names].map((name): [string, Maybe] => {
      const [sent, below, at] = [field(next, name), shownField(shown, name), enterField(place, name)];
      if (at.path.join() === 'status') return [name, sent];
      if (!isUnset(below.planned, place.shape)) return [name, this.planned(sent, field(live, name), below, at)];
      if (isDoubtful) return [name, sent];
      return [name, this.unplanned(sent, field(live, name), below, at, isUnset(below.prior, place.shape))];
    });
    return fromEntries(fields);
  }

  private planned(next: Maybe, live: Maybe, shown: Shown, place: Place): Maybe {
    // Someone has written this since the refresh, as when an autoscaler has scaled, and the provider sends the old value.
    const isStale = place.owners.other && !place.inAtomic && equal(shown.prior, shown.planned);
    if (isStale && !isAbsent(next) && !isAbsent(live) && isWhole(place.shape, live)) return live;
    if (isAbsent(live) && !isAbsent(shown.prior)) return this.gone(next, shown, place);
    if (isObject(next) && isObject(live)) return this.object(next, live, shown, place);
    return Array.isArray(next) && Array.isArray(live) ? this.list(next, live, shown, place) : next;
  }

  /** Someone has removed the value since the refresh, and only what the code declares comes back. */
  private gone(next: Maybe, shown: Shown, place: Place): Maybe {
    if (isCarried(shown)) return undefined;
    if (isObject(next) && place.shape.form === 'map') return unlessEmpty(this.object(next, {}, shown, place));
    return Array.isArray(next) ? unlessEmpty(this.list(next, [], shown, place)) : next;
  }

  private unplanned(next: Maybe, live: Maybe, shown: Shown, place: Place, wasUnset: boolean): Maybe {
    // A map that the plan lacks may still have keys that the state lacks too, or write-only ones.
    if (place.shape.form === 'map' && isObject(live))
      return unlessEmpty(this.object(isObject(next) ? next : {}, live, shown, place));
    if (!isAbsent(shown.declared) && (wasUnset || shown.declared)) return next ?? (shown.declared ? live : undefined);
    if (!wasUnset) return this.going(next, live, place);
    if (isAbsent(live)) return isZero(next) ? undefined : next;
    // Terraform owns the server's defaults too, and those may follow from a value that it now changes.
    return place.owners.terraformAlone && !place.inAtomic ? next : live;
  }

  private going(next: Maybe, live: Maybe, place: Place): Maybe {
    // For a Job's deadline that has gone, the provider sends 0, which ends the Job at once.
    if (next === 0 && place.path.at(-1) === 'activeDeadlineSeconds') return undefined;
    if (!this.removes || isAbsent(live) || !equal(next, live)) return next;
    this.removed.push(place);
    return undefined;
  }

  private list(next: Json[], live: Json[], shown: Shown, place: Place): Json[] {
    const { shape } = place;
    const [wanted, inLive] = [shownItems(shown, next, shape), align(next, live, shape)];
    const recorded = partnersIn(shown.prior, live, shape);
    const enter = (index: number) => enterItem(place, index, live[index], live);
    const items = next.flatMap((item, index): Json[] => {
      const [at, itemShown] = [inLive[index], wanted[index]];
      if (at === undefined && itemShown && isCarried(itemShown)) return [];
      if (at === undefined || !itemShown?.planned) return [item];
      // Without a key, only an item that has not changed is known to be the live one.
      const prior = recorded[at];
      if (!shape.keys && !equal(prior, itemShown.planned)) return [item];
      return [this.planned(item, itemAt(live, at), { ...itemShown, prior }, enter(at)) ?? item];
    });
    // An item that someone has added since the plan.
    const unseen = shape.keys && align(live, itemsOf(shown.prior), shape);
    for (const [index, item] of unseen ? unaligned(live, inLive) : [])
      if (unseen?.[index] === undefined && !enter(index).owners.terraform) items.splice(index, 0, item);
    return items;
  }
}

/**
 * The provider's PUT has no finalizers and no owner references, and its writes drop the labels and annotations that it
 * keeps out of the state. No plan shows any of that going. `known` is the metadata in the state.
 */
export function withUnseenMetadata(next: JsonObject, live: JsonObject, known: Maybe): JsonObject {
  const lost = (value: Maybe, key: string) => isAbsent(field(value, key));
  const lists = ['finalizers', 'ownerReferences']
    .filter((key) => lost(next.metadata, key))
    .map((key) => [key, field(live.metadata, key)] as const);
  const maps = ['labels', 'annotations'].flatMap((map) => {
    const unseen = fieldsOf(field(live.metadata, map)).filter(
      ([key]) => lost(field(next.metadata, map), key) && lost(field(known, map), key),
    );
    return unseen.length > 0 ? [[map, fromEntries([...unseen, ...fieldsOf(field(next.metadata, map))])] as const] : [];
  });
  const added = fromEntries([...lists, ...maps]);
  return unlessEmpty(added)
    ? { ...next, metadata: fromEntries([...fieldsOf(next.metadata), ...fieldsOf(added)]) }
    : next;
}
