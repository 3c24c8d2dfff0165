import { toPointer, valueAt, type Path } from '../json/path';
import {
  equal,
  field,
  fieldsOf,
  fromEntries,
  isAbsent,
  isHollow,
  isObject,
  itemsOf,
  mapFields,
  unlessEmpty,
  withField,
  type Json,
  type JsonObject,
  type Maybe,
} from '../json/value';
import { align } from './align';
import { LAST_APPLIED } from './built-in';
import { entriesOf, managerOf, membersOf, stepOf, union } from './fieldset';
import type { Intent } from './intent';
import { enterField, enterItem, ignoredBy, withoutIgnored, type Place } from './place';
import { foldPlace } from './secret';
import { isWhole } from './shape';
import { declaresSecret, foldedManifest, rootPlace } from './subject';

/**
 * A takeover is two requests: one moves fields into Terraform's entry of `managedFields`, and the apply then removes the
 * undeclared ones. In between, the entry lists them under this field, which no object has. So if the apply never comes,
 * the next run can tell them from the defaults that plain Terraform owns.
 */
const UNDER_WAY = 'f:(taken over)';

export interface TakenField {
  readonly manager: string;
  readonly place: Place;
  readonly live: Json;
}

export interface Takeover {
  readonly fields: readonly TakenField[];
  readonly managedFields: Json[];
  /** The object as it will be once the apply has followed. */
  readonly object: JsonObject;
}

/** Whether a manager's field is to become Terraform's. Without a place: whether any of its fields may. */
export type Wanted = (manager: string, place?: Place) => boolean;

/** Undefined if there is nothing to take. */
export function takeover(intent: Intent, live: JsonObject, wanted: Wanted): Takeover | undefined {
  const secret = declaresSecret(intent);
  const place = secret ? foldPlace(rootPlace(intent, live), intent.declared) : rootPlace(intent, live);
  // kubectl's copy of the object is ignored only to keep it out of plans, and goes with kubectl's other fields.
  const root = { ...place, rules: place.rules.filter(({ rule }) => rule.source || rule.path.at(-1) !== LAST_APPLIED) };
  const sides = { live, declared: foldedManifest(intent) };
  const isOwn = (entry: Json) => managerOf(entry) === intent.fieldManager && field(entry, 'operation') === 'Apply';
  const own = entriesOf(live).find(isOwn);
  const splitter = new Splitter(wanted);

  let taken = new Splitter(() => true, splitter).split(
    intent.fieldManager,
    valueAt(own, ['fieldsV1', UNDER_WAY]) ?? {},
    sides,
    root,
  ).taken;
  const others = entriesOf(live).flatMap((entry): Json[] => {
    if (isOwn(entry)) return [];
    if (field(entry, 'subresource')) return [entry];
    const parts = splitter.split(managerOf(entry), field(entry, 'fieldsV1') ?? {}, sides, root);
    if (parts.taken) taken = union(taken, parts.taken);
    return parts.kept ? [withField(entry, 'fieldsV1', parts.kept)] : [];
  });
  if (!taken) return undefined;

  const fresh = {
    manager: intent.fieldManager,
    operation: 'Apply',
    apiVersion: live.apiVersion ?? null,
    fieldsType: 'FieldsV1',
  };
  const fieldsV1 = { ...union(unlessEmpty(union(field(own, 'fieldsV1'), undefined)), taken), [UNDER_WAY]: taken };
  const managedFields = [withField(own ?? fresh, 'fieldsV1', fieldsV1), ...others];
  const object = edited(live, [], splitter.edits) as JsonObject;
  return {
    fields: splitter.fields,
    managedFields,
    object: { ...object, metadata: withField(object.metadata, 'managedFields', managedFields) },
  };
}

export const isUnderWay = (live: Maybe): boolean =>
  entriesOf(live).some((entry) => valueAt(entry, ['fieldsV1', UNDER_WAY]));

interface Sides {
  readonly live: Maybe;
  readonly declared: Maybe;
}

/** Divides a manager's field set into what is taken and what it keeps. */
class Splitter {
  readonly fields: TakenField[];
  /** By pointer: the values that the apply will change. Undefined for one that goes. */
  readonly edits: Map<string, Maybe>;

  constructor(
    private readonly wanted: Wanted,
    together?: Splitter,
  ) {
    this.fields = together?.fields ?? [];
    this.edits = together?.edits ?? new Map<string, Maybe>();
  }

  split(
    manager: string,
    fields: Json,
    sides: Sides,
    place: Place,
    keys: readonly string[] = [],
  ): { taken?: JsonObject; kept?: Json } {
    // An item's key fields stand and fall with the item.
    const members = membersOf(fields).filter(([member]) => !keys.includes(member.slice(2)));
    const anchors = fieldsOf(fields).filter(([member]) => !members.some(([other]) => other === member));
    if (members.length === 0)
      return this.take(manager, anchors.length > 0, sides, place)
        ? { taken: union(fields, undefined) }
        : { kept: fields };

    const parts = members.map(
      ([member, below]) => [member, this.member(manager, member, below, sides, place)] as const,
    );
    const [taken, kept] = [
      fromEntries(parts.map(([key, part]) => [key, part.taken])),
      fromEntries(parts.map(([key, part]) => [key, part.kept])),
    ];
    if (unlessEmpty(kept) || (anchors.length > 0 && this.isShared(manager, sides.live, place)))
      return { taken: unlessEmpty(taken), kept: unlessEmpty({ ...fromEntries(anchors), ...kept }) };
    if (keys.length > 0 && isAbsent(sides.declared) && anchors.length > 0)
      this.edits.set(toPointer(place.path), undefined);
    return { taken: { ...fromEntries(anchors), ...taken } };
  }

  private member(manager: string, member: string, fields: Json, { live, declared }: Sides, place: Place) {
    const step = stepOf(member, live, place.shape);
    if (step === undefined) return { kept: fields };
    if (typeof step === 'string')
      return this.split(
        manager,
        fields,
        { live: field(live, step), declared: field(declared, step) },
        enterField(place, step),
      );
    const items = itemsOf(live);
    const sides = {
      live: items[step],
      declared: itemsOf(declared)[align(itemsOf(declared), items, place.shape).indexOf(step)],
    };
    return this.split(manager, fields, sides, enterItem(place, step, items[step], items), place.shape.keys);
  }

  private take(manager: string, isContainer: boolean, { live, declared }: Sides, place: Place): boolean {
    if (isAbsent(live) || place.path.length === 0 || ignoredBy(place) || !this.wanted(manager, place)) return false;
    const isItem = typeof place.path.at(-1) === 'number';
    // To own `annotations` itself is to own none of them.
    if (isContainer && (this.isShared(manager, live, place) || !(isItem || isHollow(live)))) return false;
    if (isAbsent(declared) && holdsIgnored(live, place)) return false;
    this.fields.push({ manager, place, live });
    const goes = isAbsent(declared) && !this.isShared(manager, live, place);
    if (goes || (!isAbsent(declared) && typeof declared !== 'object' && isWhole(place.shape, live)))
      this.edits.set(toPointer(place.path), goes ? undefined : declared);
    return true;
  }

  /** Someone whose fields stay has one here. Removing the list item or the map would remove that too. */
  private isShared(manager: string, live: Maybe, place: Place): boolean {
    return (
      holdsIgnored(live ?? null, place) ||
      place.owners.claims.some(
        (claim) =>
          claim.role !== 'terraform' && (claim.indirect || (claim.manager !== manager && !this.wanted(claim.manager))),
      )
    );
  }
}

const holdsIgnored = (live: Json, place: Place) => !equal(withoutIgnored(live, place), live);

/** A map or a list that loses its last member goes too. */
function edited(value: Json, path: Path, edits: ReadonlyMap<string, Maybe>): Maybe {
  if (edits.has(toPointer(path))) return edits.get(toPointer(path));
  if (typeof value !== 'object' || value === null || Object.keys(value).length === 0 || path[1] === 'managedFields')
    return value;
  if (isObject(value)) return unlessEmpty(mapFields(value, (each, key) => edited(each, [...path, key], edits)));
  return unlessEmpty(
    value.map((item, index) => edited(item, [...path, index], edits)).filter((item) => item !== undefined),
  );
}
