import {
  field,
  fieldsOf,
  fromEntries,
  isAbsent,
  isObject,
  isZero,
  itemsOf,
  unlessEmpty,
  type Json,
  type JsonObject,
  type Maybe,
} from '../../json/value';
import { valueAt } from '../../json/path';
import { align, itemAt, nameOfItem, unaligned } from '../align';
import { covers } from '../covers';
import { findingAt, type Finding } from '../finding';
import type { ObjectRef } from '../intent';
import { scalarText } from '../normalize';
import { enterField, enterItem, ignoredBy, type Place } from '../place';
import { toBase64 } from '../secret';
import { itemShape } from '../shape';
import { asObject, fieldFor, isNestedBlock } from './attributes';

/** A value that is not known yet is an object too, but no plain one. */
const isOpaque = (value: Maybe) => isObject(value) && Object.getPrototypeOf(value) !== Object.prototype;

/**
 * Carries what others hold at ignored paths from the `current` value into the `next`. It serves twice: on a resource's
 * `attributes`, so that no plan shows such a field going, and on the `object` of a write, so that none removes it.
 */
export class Keeper {
  readonly findings: Finding[] = [];

  constructor(
    private readonly form: 'attributes' | 'object',
    private readonly subject: ObjectRef,
  ) {}

  /** Returns `next` itself if there is nothing to carry. */
  keep(next: Maybe, current: Maybe, place: Place): Maybe {
    if (
      place.rules.length === 0 ||
      isAbsent(current) ||
      isOpaque(next) ||
      (this.form === 'attributes' && isZero(current))
    )
      return next;
    if (this.form === 'attributes' && isNestedBlock(current, place.shape)) {
      const [block] = itemsOf(next);
      const kept = this.keep(block, itemsOf(current)[0], place);
      return kept === block ? next : [kept ?? null];
    }
    if (Array.isArray(current)) return this.list(next, current, place);
    if (isObject(current)) return this.fields(next, current, place);
    return next !== current && isTheirs(next, place) ? this.carried(next, current, place) : next;
  }

  private fields(next: Maybe, current: JsonObject, place: Place): Maybe {
    // Half of a struct that the user has removed may not be valid.
    if (
      isAbsent(next) &&
      place.shape.form !== 'map' &&
      place.owners.terraform &&
      !place.inAtomic &&
      place.path.at(-1) !== 'metadata'
    )
      return next;
    const changed = fieldsOf(current).flatMap(([key, value]) => {
      const at = enterField(place, this.form === 'attributes' ? fieldFor(key, place.shape) : key);
      const kept = this.keep(field(next, key), value, at);
      return kept === field(next, key) ? [] : [[key, kept] as const];
    });
    if (changed.length === 0) return next;
    const isBlank = isAbsent(next) && this.form === 'attributes' && place.shape.form !== 'map';
    const blank = isBlank
      ? fieldsOf(current).map(([key, value]) => [key, Array.isArray(value) ? [] : null] as [string, Json])
      : [];
    return fromEntries([...blank, ...fieldsOf(next), ...changed]);
  }

  private list(next: Maybe, current: Json[], place: Place): Maybe {
    const inApi = (items: Json[]) =>
      this.form === 'object' ? items : items.map((item) => asObject(item, itemShape(place.shape)) ?? null);
    const [wanted, found] = [inApi(itemsOf(next)), inApi(current)];
    // In a list without keys, position alone would pair the user's item with the one that a controller added.
    const places = align(wanted, found, place.shape).map((at, index) => {
      const [item, other] = [wanted[index], itemAt(found, at)];
      const same =
        place.shape.keys ||
        (nameOfItem(item)
          ? nameOfItem(item) === nameOfItem(other)
          : !isHeld(place) || covers(other, item, itemShape(place.shape)));
      return same ? at : undefined;
    });
    const enter = (index: number) => enterItem(place, index, found[index], found);
    const items = itemsOf(next).map((item, index) => {
      const at = places[index];
      return at === undefined ? item : (this.keep(item, current[at], enter(at)) ?? null);
    });
    for (const [index, item] of unaligned(current, places))
      if (isTheirs(undefined, enter(index))) items.splice(index, 0, this.carried(undefined, item, enter(index)));
    const same = items.length === wanted.length && items.every((item, index) => item === itemsOf(next)[index]);
    return same ? next : unlessEmpty(items);
  }

  private carried(next: Maybe, current: Json, place: Place): Json {
    this.findings.push(findingAt(this.subject, place, 'ignored', next, current));
    return current;
  }
}

/** The kept values in whose place the write had neither the state's value nor the live one. The plan showed those as edits. */
export function editsAmong(kept: readonly Finding[], recorded: Maybe): Finding[] {
  const isEdit = ({ path, declared, live }: Finding) => {
    const others = [valueAt(recorded, path) ?? 0, live].map((value) => scalarText(value));
    // A Secret's state has the text, and its object has base64.
    return (
      !isAbsent(declared) &&
      !others.includes(scalarText(declared)) &&
      !others.map(toBase64).includes(scalarText(declared))
    );
  };
  return kept.filter(isEdit).map((finding) => ({ ...finding, code: 'not-written' }));
}

const isHeld = (place: Place) => isTheirs(undefined, place);

/** A typed resource has no earlier configuration to tell an edit by. So what Terraform itself wrote is always its to change. */
function isTheirs(next: Maybe, place: Place): boolean {
  const { owners } = place;
  if (!ignoredBy(place)) return false;
  const isItem = typeof place.path.at(-1) === 'number';
  return owners.other ? !(isItem && owners.terraform && !place.inAtomic) : !owners.terraform && isAbsent(next);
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
