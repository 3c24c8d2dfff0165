import type { ObjectRef } from '../../identity/id';
import { fromEntries, unlessEmpty } from '../../json/build';
import { toPointer } from '../../json/path';
import {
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
import { itemShape } from '../schema/shape';
import { findingAt, type Finding } from '../view/finding';
import { align, itemAt, nameOfItem, unaligned } from '../walk/align';
import { covers } from '../walk/covers';
import { enterField, enterItem, ignoredBy, type Place } from '../walk/place';
import { asObject, enterAttribute, isNestedBlock } from './attributes';
import type { Edit } from './edits';

/** A value that is not known yet is an object too, but no plain one. */
const isOpaque = (value: Maybe) => isObject(value) && Object.getPrototypeOf(value) !== Object.prototype;

/**
 * Carries what others hold at ignored paths from the `current` value into the `next`. It serves twice: on a resource's
 * `attributes`, so that no plan shows such a field going, and on the `object` of a write, so that none removes it.
 */
export class Keeper {
  readonly findings: Finding[] = [];
  /** The findings whose values will be Terraform's once it has written what holds them. */
  readonly fromAtomicValues: Finding[] = [];

  /** Without `edits`, what was declared last time is not known, and what Terraform wrote is always its to change. */
  constructor(
    private readonly form: 'attributes' | 'object',
    private readonly subject: ObjectRef,
    private readonly edits?: readonly Edit[],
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
    return next !== current && this.isTheirs(next, place) ? this.carried(next, current, place) : next;
  }

  private fields(next: Maybe, current: JsonObject, place: Place): Maybe {
    // Half of a struct that the user has removed may not be valid.
    const isOwnStruct = place.shape.form !== 'map' && place.owners.terraform && !place.inAtomic;
    if (isAbsent(next) && isOwnStruct && place.path.at(-1) !== 'metadata') return next;
    const changed = fieldsOf(current).flatMap(([key, value]) => {
      const at = this.form === 'attributes' ? enterAttribute(place, key) : enterField(place, key);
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
    const isHeld =
      this.isTheirs(undefined, place) ||
      (this.edits !== undefined && place.owners.terraformAlone && this.form === 'attributes');
    // In a list without keys, position alone would pair the user's item with the one that a controller added.
    const places = align(wanted, found, place.shape).map((at, index) => {
      const [item, other] = [wanted[index], itemAt(found, at)];
      const same =
        place.shape.keys ||
        (nameOfItem(item)
          ? nameOfItem(item) === nameOfItem(other)
          : !isHeld || covers(other, item, itemShape(place.shape)));
      return same ? at : undefined;
    });
    const enter = (index: number) => enterItem(place, index, found[index], found);
    const items = itemsOf(next).map((item, index) => {
      const at = places[index];
      return at === undefined ? item : (this.keep(item, current[at], enter(at)) ?? null);
    });
    for (const [index, item] of unaligned(current, places))
      if (this.isTheirs(undefined, enter(index))) items.splice(index, 0, this.carried(undefined, item, enter(index)));
    const same = items.length === wanted.length && items.every((item, index) => item === itemsOf(next)[index]);
    return same ? next : unlessEmpty(items);
  }

  private carried(next: Maybe, current: Json, place: Place): Json {
    const code = this.editAt(next, place) ? 'not-written' : 'ignored';
    const finding = findingAt(this.subject, place, code, next, current);
    this.findings.push(finding);
    if (place.inAtomic) this.fromAtomicValues.push(finding);
    return current;
  }

  private isTheirs(next: Maybe, place: Place): boolean {
    const { owners, inAtomic } = place;
    if (!ignoredBy(place)) return false;
    // A list of subjects has one owner, its last writer. So only the edits tell Terraform's items from theirs.
    if (inAtomic && this.edits) {
      const edit = this.editAt(next, place);
      if (edit?.isOwn) return false;
      if (owners.terraformAlone && this.form === 'attributes') return !edit;
    }
    if (!owners.other) return !owners.terraform && isAbsent(next);
    return !(isItem(place) && owners.terraform && !inAtomic);
  }

  private editAt(next: Maybe, place: Place): Edit | undefined {
    const removesItem = isItem(place) && isAbsent(next);
    const pointer = toPointer(place.path);
    return this.edits?.find(
      (edit) => toPointer(edit.place.path) === pointer && (edit.removesItem ?? false) === removesItem,
    );
  }
}

const isItem = ({ path }: Place) => typeof path.at(-1) === 'number';
