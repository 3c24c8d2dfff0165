import { advance, type IgnoreRule, type RuleCursor } from './ignore';
import { field, isObject, mapFields, textOf, type Json, type Maybe } from './json';
import type { Owners } from './owners';
import type { Path, Step } from './path';
import { fieldShape, isAtomic, itemShape, type Shape } from './shape';

/** A path in an object, with everything that holds there. */
export interface Place {
  readonly path: Path;
  readonly shape: Shape;
  /** Inside an atomic value, the owners of that value. */
  readonly owners: Owners;
  /** An apply replaces some ancestor as a whole. */
  readonly inAtomic: boolean;
  readonly rules: readonly RuleCursor[];
  /** What remains of each `computed_fields` path that leads here. */
  readonly computed: readonly Path[];
}

export function enterField(place: Place, key: string): Place {
  const inAtomic = place.inAtomic || place.shape.atomic === true;
  const owners = inAtomic ? place.owners : place.owners.field(key);
  return enter(place, key, [key], { shape: fieldShape(place.shape, key), owners, inAtomic });
}

export function enterItem(place: Place, index: number, item: Maybe): Place {
  const inAtomic = place.inAtomic || isAtomic(place.shape, []);
  const owners = inAtomic ? place.owners : place.owners.item(item, place.shape);
  const names = [String(index), textOf(field(item, 'name'))].filter(Boolean);
  return enter(place, index, names, { shape: itemShape(place.shape), owners, inAtomic });
}

function enter(from: Place, step: Step, names: string[], at: Pick<Place, 'shape' | 'owners' | 'inAtomic'>): Place {
  return {
    path: [...from.path, step],
    shape: at.shape,
    owners: at.owners,
    inAtomic: at.inAtomic,
    rules: advance(from.rules, names),
    computed: from.computed.filter((path) => path[0] === step).map((path) => path.slice(1)),
  };
}

export const ignoredBy = (place: Place): IgnoreRule | undefined =>
  place.rules.find(({ steps }) => steps.length === 0)?.rule;

export const isComputed = (place: Place): boolean => place.computed.some((path) => path.length === 0);

export function withoutIgnored(live: Json, place: Place, onIgnored?: (place: Place, value: Json) => void): Json {
  if (place.rules.length === 0) return live;
  const keep = (value: Json, at: Place): Maybe => {
    if (!ignoredBy(at)) return withoutIgnored(value, at, onIgnored);
    onIgnored?.(at, value);
    return undefined;
  };
  if (isObject(live)) return mapFields(live, (value, key) => keep(value, enterField(place, key)));
  if (!Array.isArray(live)) return live;
  return live.map((item, index) => keep(item, enterItem(place, index, item))).filter((item) => item !== undefined);
}
