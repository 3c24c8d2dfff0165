import type { Path } from '../../json/path';
import { equal, field, fieldsOf, isAbsent, isHollow, isObject, type Json, type Maybe } from '../../json/value';
import { enterField, enterItem, type Place } from '../walk/place';

// `kubectl patch` sets `suspend` and later sets it back. It now owns a value that the server would have defaulted
// anyway, and so does the creator of an imported object. Only the server can tell those from an edit.

/** An undeclared value that is either somebody's edit or the server's default. */
export interface PossibleDefault {
  readonly rulePath: string;
  readonly livePath: Path;
}

/** By the `rulePath` of a possible default: what the server puts in its place when it is removed. */
export type Defaults = ReadonlyMap<string, { readonly restored: Maybe; readonly isRefused?: boolean }>;

export interface Leftover {
  readonly code: 'hand-edit' | 'not-removed';
  readonly place: Place;
  readonly live: Json;
}

interface Evidence {
  /** The value is a list item or a map's value, and is reported as a whole. */
  readonly asOne: boolean;
  /** The server's answer, if it was asked. */
  readonly judged?: { readonly restored: Maybe };
  /** The value is no default, whatever the server was asked. */
  readonly certain: boolean;
}

/** The parts of an undeclared value that a person added, or that a former owner left. */
export function leftoversIn(live: Json, place: Place, { asOne, judged, certain }: Evidence): Leftover[] {
  const { owners, shape } = place;
  if (judged && equal(live, judged.restored)) return [];
  const isNew = judged !== undefined && isAbsent(judged.restored);
  // A probe that someone added is one finding, and not one for each of its defaults.
  const together =
    shape.form === 'struct' && owners.authored && (isHollow(live) || (isNew && fieldsOf(live).length > 1));
  if (isObject(live) && !asOne && !place.inAtomic && !shape.atomic && !together) {
    return fieldsOf(live).flatMap(([key, value]) =>
      leftoversIn(value, enterField(place, key), {
        asOne: false,
        judged: judged && { restored: field(judged.restored, key) },
        certain: shape.form === 'map',
      }),
    );
  }
  // The first variable that someone adds to a container goes by its name, as any later one does.
  if (Array.isArray(live) && shape.keys && owners.person && !asOne && !place.inAtomic) {
    const asItem = { asOne: true, certain: true };
    return live.flatMap((item, index) => leftoversIn(item, enterItem(place, index, item, live), asItem));
  }
  if (owners.person) return owners.terraformWhole && !asOne ? [] : [{ code: 'hand-edit', place, live }];
  // Server-side apply owns no defaults. Any other creator owns dozens.
  const noDefault = certain || judged !== undefined || owners.former?.applies;
  return owners.former && noDefault && !owners.controllerWrote ? [{ code: 'not-removed', place, live }] : [];
}
