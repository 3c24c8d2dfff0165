import { fromEntries, withField } from '../../json/build';
import { valueAt, type Step } from '../../json/path';
import { field, fieldsOf, itemsOf, textOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import type { Shape } from '../schema/shape';
import { identify } from '../walk/align';

export const entriesOf = (object: Maybe): Json[] => itemsOf(valueAt(object, ['metadata', 'managedFields']));
export const managerOf = (entry: Maybe): string => textOf(field(entry, 'manager'));

export const withEntries = (object: JsonObject, entries: Json[]): JsonObject => ({
  ...object,
  metadata: withField(object.metadata, 'managedFields', entries),
});

const ITEM = /^[kv]:/;

/** Where a member of a field set leads in a value. Undefined if a list has no such item. */
export function stepOf(member: string, value: Maybe, shape: Shape): Step | undefined {
  const name = member.slice(2);
  if (member.startsWith('f:')) return name;
  const identity = ITEM.test(member) && identify(JSON.parse(name) as Json, shape);
  const index = itemsOf(value).findIndex((item) => identify(item, shape) === identity);
  return index < 0 ? undefined : index;
}

/**
 * A set of field paths, as a tree. The `fieldsV1` of an entry in `managedFields` spells one like this:
 * `{"f:env": {"k:{\"name\":\"A\"}": {".": {}, "f:value": {}}}}`.
 */
export class FieldSet {
  static readonly EMPTY = new FieldSet(false, new Map());
  static readonly ITSELF = new FieldSet(true, new Map());

  private constructor(
    /** The path that leads here is in the set. */
    readonly itself: boolean,
    readonly members: ReadonlyMap<string, FieldSet>,
  ) {}

  static ofEntry(entry: Maybe): FieldSet {
    return FieldSet.of(false, FieldSet.parse(field(entry, 'fieldsV1')).members);
  }

  static of(itself: boolean, members: Iterable<readonly [string, FieldSet]>): FieldSet {
    return new FieldSet(itself, new Map([...members].filter(([, below]) => !below.isEmpty)));
  }

  private static parse(json: Maybe): FieldSet {
    const members = fieldsOf(json).filter(([key]) => key !== '.');
    if (members.length === 0) return FieldSet.ITSELF;
    return new FieldSet(
      field(json, '.') !== undefined,
      new Map(members.map(([key, each]) => [key, FieldSet.parse(each)])),
    );
  }

  get isEmpty(): boolean {
    return !this.itself && this.members.size === 0;
  }

  /** The path is in the set as one piece, with nothing below it. */
  get isLeaf(): boolean {
    return this.itself && this.members.size === 0;
  }

  /** Of a list: each item by its keys, or by its value if the list is a set. */
  get items(): [Json, FieldSet][] {
    const items = [...this.members].filter(([member]) => ITEM.test(member));
    return items.map(([member, below]) => [JSON.parse(member.slice(2)) as Json, below]);
  }

  field(name: string): FieldSet {
    return this.member(`f:${name}`);
  }

  member(key: string): FieldSet {
    return this.members.get(key) ?? FieldSet.EMPTY;
  }

  union(other: FieldSet): FieldSet {
    const keys = new Set([...this.members.keys(), ...other.members.keys()]);
    const members = [...keys].map((key) => [key, this.member(key).union(other.member(key))] as const);
    return FieldSet.of(this.itself || other.itself, members);
  }

  difference(other: FieldSet): FieldSet {
    if (other.isEmpty) return this;
    const members = [...this.members].map(([key, below]) => [key, below.difference(other.member(key))] as const);
    return FieldSet.of(this.itself && !other.itself, members);
  }

  toJson(): JsonObject {
    const members = fromEntries([...this.members].map(([key, below]) => [key, below.toJson()]));
    return this.itself && this.members.size > 0 ? { '.': {}, ...members } : members;
  }
}

/** The entry with these fields, or none if it would be empty. */
export const entryWith = (entry: Json, fields: FieldSet): Json[] =>
  fields.isEmpty ? [] : [withField(entry, 'fieldsV1', fields.toJson())];
