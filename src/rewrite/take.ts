import { startsWith, toPointer, type Path } from '../json/path';
import {
  equal,
  field,
  isAbsent,
  isObject,
  mapFields,
  unlessEmpty,
  withField,
  type Json,
  type JsonObject,
  type Maybe,
} from '../json/value';
import { LAST_APPLIED } from './built-in';
import { entriesOf, entryWith, FieldSet, managerOf, withEntries } from './fieldset';
import { holdingOf, isItem, isValue, valuesIn, type Holding } from './holdings';
import { findingAt, type Finding } from './finding';
import { refOf, type Intent } from './intent';
import { ignoredBy, withoutIgnored, type Place } from './place';
import { foldPlace } from './secret';
import { declaresSecret, foldedManifest, rootPlace } from './subject';

// A takeover is two requests. The first moves fields into Terraform's entry of `managedFields`. The apply then gives the
// declared ones their value, and removes the others.

/** An earlier tfk listed the fields under this one between its two requests, and left it there if the second failed. */
const OLD_MARK = 'f:(taken over)';

export interface TakenField {
  readonly manager: string;
  readonly place: Place;
  readonly live: Maybe;
}

export interface Takeover {
  readonly fields: readonly TakenField[];
  /** What was wanted, and stays with its manager. */
  readonly left: readonly TakenField[];
  /** The undeclared values that go, each as a pointer. The server may refuse any of them. */
  readonly removals: readonly string[];
  /** Undefined if there is nothing to move. */
  readonly managedFields?: Json[];
  /** The object as it will be once the apply has followed. */
  readonly object: JsonObject;
}

/** Whether a manager's field is to become Terraform's. Without a place: whether any of its fields may. */
export type Wanted = (manager: string, place?: Place) => boolean;

export interface Limits {
  /** The `removals` that the server does not allow. */
  readonly refused?: ReadonlySet<string>;
  /** The manifest is not known yet, so no item can be told to be undeclared. */
  readonly listsOnly?: boolean;
}

export const isOwnEntry = (entry: Json, { fieldManager }: Intent): boolean =>
  managerOf(entry) === fieldManager && field(entry, 'operation') === 'Apply';

export const hasOldMark = (live: Maybe): boolean =>
  entriesOf(live).some((entry) => field(field(entry, 'fieldsV1'), OLD_MARK) !== undefined);

export function takeover(intent: Intent, live: JsonObject, wanted: Wanted, limits: Limits = {}): Takeover {
  const own = entriesOf(live).find((entry) => isOwnEntry(entry, intent));
  const marked = FieldSet.ofEntry(own).member(OLD_MARK);
  const ownFields = FieldSet.ofEntry(own)
    .difference(FieldSet.of(false, [[OLD_MARK, marked]]))
    .difference(marked);
  const others = entriesOf(live).filter((entry) => entry !== own);
  // The marked fields are taken anew. Their former manager is not known, so what is left of them has no owner.
  const orphans = entryWith({ manager: intent.fieldManager, operation: 'Update' }, marked);

  const root = rootOf(intent, withEntries(live, [...entryWith(own ?? {}, ownFields), ...others, ...orphans]));
  const donors = [...others, ...orphans].map((entry): Donor => {
    const holding = holdingOf(FieldSet.ofEntry(entry), { place: root, live, declared: foldedManifest(intent) });
    const manager = managerOf(entry);
    const gives = (place?: Place) =>
      orphans.includes(entry) || (!field(entry, 'subresource') && wanted(manager, place));
    return { manager, holding, gives };
  });
  const choice = new Choice(donors, limits);
  const given = donors.map((donor) => choice.takenFrom(donor, donor.holding));
  const { fields, left, removals, edits } = choice;
  if (fields.length === 0 && !hasOldMark(live)) return { fields, left, removals: [], object: live };

  const fresh = {
    manager: intent.fieldManager,
    operation: 'Apply',
    apiVersion: live.apiVersion ?? null,
    fieldsType: 'FieldsV1',
  };
  const managedFields = [
    withField(own ?? fresh, 'fieldsV1', given.reduce((all, each) => all.union(each), ownFields).toJson()),
    ...others.flatMap((entry, index) =>
      entryWith(entry, FieldSet.ofEntry(entry).difference(given[index] ?? FieldSet.EMPTY)),
    ),
  ];
  const object = withEntries(edited(live, [], edits) as JsonObject, managedFields);
  return { fields, left, removals: [...removals], managedFields, object };
}

export function notTaken(intent: Intent, taken: Takeover | undefined): Finding[] {
  const object = refOf(intent.declared);
  return (taken?.left ?? []).map(({ manager, place, live }) => ({
    ...findingAt(object, place, 'not-taken', undefined, live),
    manager,
  }));
}

function rootOf(intent: Intent, live: JsonObject): Place {
  const root = declaresSecret(intent) ? foldPlace(rootPlace(intent, live), intent.declared) : rootPlace(intent, live);
  // kubectl's copy of the object is ignored only to keep it out of plans, and goes with kubectl's other fields.
  return { ...root, rules: root.rules.filter(({ rule }) => rule.source || rule.path.at(-1) !== LAST_APPLIED) };
}

/** Another entry of `managedFields`. */
interface Donor {
  readonly manager: string;
  readonly holding: Holding;
  /** Whether this field is wanted of it. Without a place: whether any may be. */
  readonly gives: (place?: Place) => boolean;
}

/** Where a holding lies. */
interface Within {
  /** The outermost undeclared value that goes as one, as a pointer. */
  readonly removal?: string;
  /** The nearest undeclared list item stays, so none of its own fields may go. */
  readonly itemStays?: boolean;
}

/** Chooses what is taken from each donor. */
class Choice {
  readonly fields: TakenField[] = [];
  readonly left: TakenField[] = [];
  readonly removals = new Set<string>();
  /** By pointer: the values that the apply will change. Undefined for one that goes. */
  readonly edits = new Map<string, Maybe>();

  constructor(
    private readonly donors: readonly Donor[],
    private readonly limits: Limits,
  ) {}

  takenFrom(donor: Donor, holding: Holding, outer: Within = {}): FieldSet {
    if (!donor.gives()) return FieldSet.EMPTY;
    const { place, declared } = holding;
    const isUndeclared = isAbsent(declared) && !this.limits.listsOnly;
    let within = outer;
    if (isUndeclared && isItem(holding)) {
      const whole = this.itemGoes(holding);
      // A person's container holds a controller's variable. Without its image it would be invalid, so all of it stays.
      if (!whole && this.isMadeByDonor(holding)) return this.leave(donor, holding);
      within = { ...outer, itemStays: !whole };
    }
    const goesAsOne = isValue(holding) || isItem(holding) || place.shape.form === 'struct';
    if (isUndeclared && goesAsOne && !within.itemStays)
      within = { ...within, removal: outer.removal ?? toPointer(place.steps) };
    if (within.removal && this.limits.refused?.has(within.removal)) return this.leave(donor, holding);
    if (isValue(holding)) return within.itemStays ? this.leave(donor, holding) : this.take(donor, holding, within);

    const parts = [...holding.parts].map(([member, part]) => [member, this.takenFrom(donor, part, within)] as const);
    const allTaken = parts.every(([member, taken]) => holding.fields.member(member).difference(taken).isEmpty);
    if (parts.length === 0 || !allTaken || within.itemStays || this.isShared(holding)) return FieldSet.of(false, parts);
    if (isAbsent(declared) && isItem(holding)) this.edits.set(toPointer(place.path), undefined);
    return holding.fields;
  }

  private take(donor: Donor, holding: Holding, { removal }: Within): FieldSet {
    if (!isWantedOf(donor, holding)) return FieldSet.EMPTY;
    const { place, live, declared } = holding;
    this.fields.push({ manager: donor.manager, place, live });
    if (isAbsent(declared) && !isAbsent(live) && !this.isShared(holding)) {
      this.edits.set(toPointer(place.path), undefined);
      if (removal) this.removals.add(removal);
    } else if (!isAbsent(declared) && typeof declared !== 'object') this.edits.set(toPointer(place.path), declared);
    return holding.fields;
  }

  private leave(donor: Donor, holding: Holding): FieldSet {
    const { place, live } = holding;
    if (valuesIn(holding).some((value) => isWantedOf(donor, value)))
      this.left.push({ manager: donor.manager, place, live });
    return FieldSet.EMPTY;
  }

  /** Each donor's holding at the same place. */
  private holdersOf({ place }: Holding): [Donor, Holding][] {
    const find = (holding: Holding): Holding | undefined => {
      if (holding.place.path.length === place.path.length) return holding;
      const part = [...holding.parts.values()].find((each) => startsWith(place.path, each.place.path));
      return part && find(part);
    };
    return this.donors.flatMap((donor): [Donor, Holding][] => {
      const holding = find(donor.holding);
      return holding ? [[donor, holding]] : [];
    });
  }

  private isMadeByDonor(item: Holding): boolean {
    return this.holdersOf(item).some(([donor, { fields }]) => fields.itself && donor.gives());
  }

  /** A webhook's sidecar has no owner, and so stays whoever has edited it. */
  private itemGoes(item: Holding): boolean {
    return (this.isMadeByDonor(item) || item.place.owners.terraform) && !this.isShared(item);
  }

  /** A value here is ignored, or stays with some manager. Removing the list item or the map would remove that too. */
  private isShared(holding: Holding): boolean {
    const keepsSome = ([donor, own]: [Donor, Holding]) =>
      !donor.gives() || !valuesIn(own).every((value) => donor.gives(value.place));
    return holdsIgnored(holding) || this.holdersOf(holding).some(keepsSome);
  }
}

const holdsIgnored = ({ live = null, place }: Holding) => !equal(withoutIgnored(live, place), live);

function isWantedOf(donor: Donor, value: Holding): boolean {
  if (ignoredBy(value.place) || (isAbsent(value.declared) && holdsIgnored(value))) return false;
  return donor.gives(value.place);
}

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

/** The entries that undo the first request, with whatever others have come to own since. */
export function entriesRestored(intent: Intent, before: JsonObject, now: JsonObject): Json[] {
  const nameOf = (entry: Json) =>
    JSON.stringify(['manager', 'operation', 'subresource', 'apiVersion'].map((key) => field(entry, key)));
  const current = new Map(
    entriesOf(now)
      .filter((entry) => !isOwnEntry(entry, intent))
      .map((entry) => [nameOf(entry), entry]),
  );
  const restored = entriesOf(before).flatMap((entry) => {
    const later = current.get(nameOf(entry));
    current.delete(nameOf(entry));
    return later ? entryWith(later, FieldSet.ofEntry(later).union(FieldSet.ofEntry(entry))) : [entry];
  });
  return [...restored, ...current.values()];
}
