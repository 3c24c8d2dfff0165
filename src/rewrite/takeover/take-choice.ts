import { startsWith, toPointer } from '../../json/path';
import { equal, isAbsent, type Maybe } from '../../json/value';
import { FieldSet } from '../ownership/fieldset';
import { isItem, isValue, valuesIn, type Holding } from '../ownership/holdings';
import { ignoredBy, withoutIgnored, type Place } from '../walk/place';

export interface TakenField {
  readonly manager: string;
  readonly place: Place;
  readonly live: Maybe;
}

export interface Limits {
  /** The `removals` that the server does not allow. */
  readonly refused?: ReadonlySet<string>;
  /** The manifest is not known yet, so no item can be told to be undeclared. */
  readonly listsOnly?: boolean;
}

/** Another entry of `managedFields`. */
export interface Donor {
  readonly manager: string;
  readonly holding: Holding;
  /** Whether this field is wanted of it. Without one: whether any may be. */
  readonly gives: (value?: Holding) => boolean;
}

/** Where a holding lies. */
interface Within {
  /** The outermost undeclared value that goes as one, as a pointer. */
  readonly removal?: string;
  /** The nearest undeclared list item stays, so none of its own fields may go. */
  readonly itemStays?: boolean;
}

/** Chooses what is taken from each donor. */
export class Choice {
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
      !donor.gives() || !valuesIn(own).every((value) => donor.gives(value));
    return holdsIgnored(holding) || this.holdersOf(holding).some(keepsSome);
  }
}

const holdsIgnored = ({ live = null, place }: Holding) => !equal(withoutIgnored(live, place), live);

function isWantedOf(donor: Donor, value: Holding): boolean {
  if (ignoredBy(value.place) || (isAbsent(value.declared) && holdsIgnored(value))) return false;
  return donor.gives(value);
}
