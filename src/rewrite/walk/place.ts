import { mapFields } from '../../json/build';
import { pathsBelow, type Path, type Step } from '../../json/path';
import { isObject, type Json, type Maybe } from '../../json/value';
import { advance, type Aliases, type PathRule, type RuleCursor } from '../intent/rules';
import type { Owners } from '../ownership/owners';
import { fieldShape, itemShape, type Shape } from '../schema/shape';
import { lastingStep, stepsTo, valuesInStep } from './item-name';

/** What one step of a path gives away. A field of the schema and an index give no value. */
export interface StepValues {
  readonly values: readonly string[];
  /** Terraform owns nothing there, so someone may have added it in the cluster. */
  readonly isAdded?: boolean;
}

/** A path in an object, with everything that holds there. */
export interface Place {
  readonly path: Path;
  /** The same path, with each list item by its name or its key. */
  readonly steps: readonly string[];
  readonly aliases: Aliases;
  readonly stepValues: readonly StepValues[];
  readonly shape: Shape;
  /** Inside an atomic value, the owners of that value. */
  readonly owners: Owners;
  /** An apply replaces some ancestor as a whole. */
  readonly inAtomic: boolean;
  readonly rules: readonly RuleCursor[];
  /** What remains of each `computed_fields` path that leads here. */
  readonly computed: readonly Path[];
}

/** The top of an object, with no rules. */
export function placeAtRoot(shape: Shape, owners: Owners): Place {
  return { path: [], steps: [], aliases: [], stepValues: [], shape, owners, inAtomic: false, rules: [], computed: [] };
}

export function enterField(place: Place, key: string): Place {
  const inAtomic = place.inAtomic || place.shape.atomic === true;
  const owners = inAtomic ? place.owners : place.owners.field(key);
  const values = place.shape.fields?.has(key) ? [] : [key];
  return enter(
    place,
    key,
    { names: [key], name: key, values },
    { shape: fieldShape(place.shape, key), owners, inAtomic },
  );
}

export function enterItem(place: Place, index: number, item: Maybe, siblings: readonly Json[]): Place {
  const inAtomic = place.inAtomic || !place.shape.keys;
  const owners = inAtomic ? place.owners : place.owners.item(item, place.shape);
  const names = stepsTo(index, item, place.shape);
  const name = lastingStep(names, siblings, place.shape);
  const values = valuesInStep(name, item, place.shape);
  return enter(place, index, { names, name, values }, { shape: itemShape(place.shape), owners, inAtomic });
}

type Holds = Pick<Place, 'shape' | 'owners' | 'inAtomic'>;

interface Spelling {
  readonly names: string[];
  readonly name: string;
  readonly values: string[];
}

function enter(from: Place, step: Step, { names, name, values }: Spelling, holds: Holds): Place {
  return {
    ...holds,
    path: [...from.path, step],
    steps: [...from.steps, name],
    aliases: [...from.aliases, names],
    stepValues: [...from.stepValues, { values, isAdded: !holds.owners.terraform }],
    rules: advance(from.rules, names),
    computed: pathsBelow(from.computed, step),
  };
}

export const ignoredBy = ({ rules, owners, path }: Place): PathRule | undefined =>
  rules.find(
    ({ steps, rule }) =>
      steps.length === 0 && (!rule.managers || owners.isHeldBy(rule.managers, typeof path.at(-1) === 'number')),
  )?.rule;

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
  return live
    .map((item, index) => keep(item, enterItem(place, index, item, live)))
    .filter((item) => item !== undefined);
}
