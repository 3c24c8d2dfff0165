import { refOf, type ObjectRef } from '../../identity/id';
import { mapFields, unlessEmpty, withField } from '../../json/build';
import { toPointer, type Path } from '../../json/path';
import { field, isAbsent, isObject, type Json, type JsonObject, type Maybe } from '../../json/value';
import { LAST_APPLIED, RESTARTER } from '../intent/built-in';
import type { Intent } from '../intent/intent';
import { rulesFor, matchesAny, selects, type PathRule } from '../intent/rules';
import { foldPlace } from '../intent/secret';
import { declaresSecret, foldedManifest, rootPlace } from '../intent/subject';
import { entriesOf, entryWith, FieldSet, managerOf, withEntries } from '../ownership/fieldset';
import { holdingOf, type Holding } from '../ownership/holdings';
import { findingAt, ruleFor, type Finding } from '../view/finding';
import type { Place } from '../walk/place';
import { Choice, type Donor, type Limits, type TakenField } from './take-choice';

// A takeover is two requests. The first moves fields into Terraform's entry of `managedFields`. The apply then gives the
// declared ones their value, and removes the others.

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

/**
 * Whether a manager's field is to become Terraform's. Without a place: whether any of its fields may. `isDeclared` is
 * undefined while the manifest is not known.
 */
export type Wanted = (manager: string, place?: Place, isDeclared?: boolean) => boolean;

/** The first of these rules that takes a manager's field. Without a place: any of its fields. */
export function takeRuleOver(
  rules: readonly PathRule[],
  object: ObjectRef,
  manager: string,
  place?: Place,
): PathRule | undefined {
  const named = rules.filter((rule) => selects(rule, object) && matchesAny(rule.managers, manager));
  return place ? ruleFor(named, { object, ...place }) : named[0];
}

/**
 * A plan shows a declared field, and tfk warns of what a person or a former owner has left. Of any other addition
 * nobody has been told, so it goes only for a rule that spells out its manager. The time of a restart never does.
 */
export function wantedUnder(rules: readonly PathRule[], object: ObjectRef, accept: readonly PathRule[] = []): Wanted {
  const accepting = rulesFor(accept, 'hand-edit', 'not-removed');
  return (manager, place, isDeclared) => {
    const isLeftover = place?.owners.claims.some((claim) => claim.manager === manager && claim.role !== 'other');
    const isWarnedOf = place && isLeftover && !ruleFor(accepting, { object, ...place });
    if (!place || isDeclared || isWarnedOf) return takeRuleOver(rules, object, manager, place) !== undefined;
    const applying = isDeclared === false ? rules.filter(({ managers }) => managers?.includes(manager)) : rules;
    return manager !== RESTARTER && takeRuleOver(applying, object, manager, place) !== undefined;
  };
}

export const isOwnEntry = (entry: Json, { fieldManager }: Intent): boolean =>
  managerOf(entry) === fieldManager && field(entry, 'operation') === 'Apply';

export function takeover(intent: Intent, live: JsonObject, wanted: Wanted, limits: Limits = {}): Takeover {
  const own = entriesOf(live).find((entry) => isOwnEntry(entry, intent));
  const others = entriesOf(live).filter((entry) => entry !== own);
  const root = rootOf(intent, live);
  const donors = others.map((entry): Donor => {
    const holding = holdingOf(FieldSet.ofEntry(entry), { place: root, live, declared: foldedManifest(intent) });
    const manager = managerOf(entry);
    const gives = (value?: Holding) => {
      const isDeclared = limits.listsOnly ? undefined : !isAbsent(value?.declared);
      return !field(entry, 'subresource') && wanted(manager, value?.place, isDeclared);
    };
    return { manager, holding, gives };
  });
  const choice = new Choice(donors, limits);
  const given = donors.map((donor) => choice.takenFrom(donor, donor.holding));
  const { fields, left, removals, edits } = choice;
  if (fields.length === 0) return { fields, left, removals: [], object: live };

  const managedFields = [
    withField(
      own ?? freshEntry(intent, live),
      'fieldsV1',
      given.reduce((all, each) => all.union(each), FieldSet.ofEntry(own)).toJson(),
    ),
    ...others.flatMap((entry, index) =>
      entryWith(entry, FieldSet.ofEntry(entry).difference(given[index] ?? FieldSet.EMPTY)),
    ),
  ];
  const object = withEntries(edited(live, [], edits) as JsonObject, managedFields);
  return { fields, left, removals: [...removals], managedFields, object };
}

const freshEntry = ({ fieldManager }: Intent, live: JsonObject): JsonObject => ({
  manager: fieldManager,
  operation: 'Apply',
  apiVersion: live.apiVersion ?? null,
  fieldsType: 'FieldsV1',
});

/** The entries under which Terraform alone owns the values at these paths, which lead through no list. */
export function entriesOwning(paths: readonly (readonly string[])[], intent: Intent, live: JsonObject): Json[] {
  const setAt = (path: readonly string[], below: FieldSet) =>
    path.reduceRight((inner, name) => FieldSet.of(false, [[`f:${name}`, inner]]), below);
  const partOf = (fields: FieldSet, path: readonly string[]) =>
    setAt(
      path,
      path.reduce((at, name) => at.field(name), fields),
    );
  const own = entriesOf(live).find((entry) => isOwnEntry(entry, intent));
  const others = entriesOf(live)
    .filter((entry) => entry !== own)
    .flatMap((entry) =>
      entryWith(
        entry,
        paths.reduce((rest, path) => rest.difference(partOf(rest, path)), FieldSet.ofEntry(entry)),
      ),
    );
  const owned = paths.reduce((all, path) => all.union(setAt(path, FieldSet.ITSELF)), FieldSet.ofEntry(own));
  return [...entryWith(own ?? freshEntry(intent, live), owned), ...others];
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
