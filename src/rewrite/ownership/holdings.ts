import { field, isAbsent, isHollow, itemsOf, type Json, type Maybe } from '../../json/value';
import { isWhole } from '../schema/shape';
import { align } from '../walk/align';
import { enterField, enterItem, type Place } from '../walk/place';
import { stepOf, type FieldSet } from './fieldset';

/** A place, with its live and its declared value. */
export interface Spot {
  readonly place: Place;
  readonly live: Maybe;
  readonly declared: Maybe;
}

/** A part of one entry's field set, laid over the object. */
export interface Holding extends Spot {
  readonly fields: FieldSet;
  /** By their members. A list item's keys are none: they stand and fall with the item. */
  readonly parts: ReadonlyMap<string, Holding>;
}

export function holdingOf(fields: FieldSet, spot: Spot, keys: readonly string[] = []): Holding {
  const parts = [...fields.members].flatMap(([member, below]): [string, Holding][] => {
    const step = stepOf(member, spot.live, spot.place.shape);
    if (step === undefined || keys.includes(String(step))) return [];
    const part =
      typeof step === 'string'
        ? holdingOf(below, fieldAt(spot, step))
        : holdingOf(below, itemAt(spot, step), spot.place.shape.keys);
    return [[member, part]];
  });
  return { ...spot, fields, parts: new Map(parts) };
}

function fieldAt({ place, live, declared }: Spot, key: string): Spot {
  return { place: enterField(place, key), live: field(live, key), declared: field(declared, key) };
}

function itemAt({ place, live, declared }: Spot, index: number): Spot {
  const [items, wanted]: [Json[], Json[]] = [itemsOf(live), itemsOf(declared)];
  const at = align(wanted, items, place.shape).indexOf(index);
  return { place: enterItem(place, index, items[index], items), live: items[index], declared: wanted[at] };
}

export const isItem = ({ place }: Spot): boolean => typeof place.path.at(-1) === 'number';

/** Whether the manager owns a value here. To own `annotations` itself is to own none of them. */
export function isValue(holding: Holding): boolean {
  const { parts, place, live } = holding;
  if (parts.size > 0 || place.path.length === 0) return false;
  return (
    isItem(holding) || isAbsent(live) || isHollow(live) || place.shape.form === 'free' || isWhole(place.shape, live)
  );
}

/** The values at and below a holding. */
export const valuesIn = (holding: Holding): Holding[] =>
  isValue(holding) ? [holding] : [...holding.parts.values()].flatMap(valuesIn);
