import { pathsBelow, valueAt, type Path, type Step } from '../json/path';
import { equal, fingerprint, isAbsent, type Maybe } from '../json/value';
import {
  childType,
  concrete,
  isAttributes,
  isUnknown,
  keysOf,
  toJson,
  UNKNOWN,
  type Type,
  type Value,
} from '../plugin/cty';
import { fromJson, objectValue, tupleValue } from '../plugin/cty-build';
import { children, leavesTypesOpen } from '../plugin/cty-edit';
import { normalizeAs } from '../rewrite/schema/normalize';

// The `object` of an open plan. Were a declared value unknown in it, Terraform would replace the resources that read it.

export const OPEN: Value = { type: 'dynamic', raw: UNKNOWN };
const NULL: Value = { type: 'dynamic', raw: null };
const SCALARS = { string: 'string', number: 'number', bool: 'boolean' } as const;

const holdsDynamic = (type: Type) => JSON.stringify(type).includes('"dynamic"');

export function childOf(value: Value | undefined, step: Step): Value | undefined {
  if (!value) return undefined;
  const { type, raw } = value;
  const child = Array.isArray(raw)
    ? raw[Number(step)]
    : isAttributes(raw) && Object.hasOwn(raw, step)
      ? raw[step]
      : undefined;
  return child === undefined ? undefined : concrete({ type: childType(type, step), raw: child });
}

/** One place in the object. */
interface Slot {
  /** The type that the place should have. */
  readonly type: Type;
  readonly declared: Value;
  /** In the state's object. */
  readonly before: Value | undefined;
  readonly declaredBefore: Maybe;
  /** What remains of each `computed_fields` path that leads here. */
  readonly computed: readonly Path[];
}

/**
 * Plans as the provider does: a declared value is known, and an undeclared one stays as the state has it. The types
 * come `fromSchema`, or else from the state. Where the manifest does not fit them, its own types stand.
 */
export function plannedObject(root: Slot, fromSchema: boolean): Value {
  // The state cannot tell a struct from a free-form value, which may change its type.
  const unknown = (type: Type, inList: boolean): Value =>
    (fromSchema || inList || typeof type === 'string') && !holdsDynamic(type) ? { type, raw: UNKNOWN } : OPEN;

  function undeclared(sides: Slot, inList: boolean): Value {
    const { type, before, declaredBefore } = sides;
    if (fromSchema && type[0] === 'object') return struct(sides, inList);
    if (!before || !isAbsent(declaredBefore)) return unknown(type, inList);
    return holdsDynamic(type) ? before : { type, raw: fromJson(type, toJson(before)) };
  }

  function struct(sides: Slot, inList: boolean): Value {
    const keys = new Set([...keysOf(sides.type), ...children(sides.declared).map(([key]) => String(key))]);
    return objectValue([...keys].map((key) => [key, planned(enter(sides, key), inList)]));
  }

  function list(sides: Slot): Value {
    const items = children(sides.declared).map(([index, item]) => {
      const below = enter(sides, index);
      // Without a schema nothing tells whether an edited item is still the one that stood in this place.
      const stays = fromSchema || equal(toJson(item), below.declaredBefore);
      return planned(stays ? below : { ...below, before: undefined }, sides.type[0] === 'list');
    });
    const tuple = tupleValue(items);
    if (sides.type[0] !== 'list' || !areAlike(items)) return tuple;
    return { type: ['list', items[0]?.type ?? childType(sides.type, 0)], raw: tuple.raw };
  }

  function map(sides: Slot): Value {
    const keys = children(sides.declared).map(([key]) => String(key));
    const values = keys.map((key) => planned(enter(sides, key), true));
    const object = objectValue(values.map((value, index) => [keys[index] ?? '', value]));
    return areAlike(values) ? { type: ['map', values[0]?.type ?? childType(sides.type, '')], raw: object.raw } : object;
  }

  function planned(sides: Slot, inList: boolean): Value {
    const { type, declared, declaredBefore } = sides;
    if (isUnknown(declared.raw)) return unknown(type, inList);
    if (declared.raw === null) return undeclared(sides, inList);
    if (sides.computed.some((path) => path.length === 0)) {
      const isEdited = !equal(toJson(declared), declaredBefore);
      return isEdited ? unknown(type, inList) : undeclared({ ...sides, declaredBefore: undefined }, inList);
    }
    if (Array.isArray(declared.raw)) return list(type[0] === 'list' || type[0] === 'tuple' ? sides : asDeclared(sides));
    if (!isAttributes(declared.raw)) return scalar(type, declared);
    const fitting = type[0] === 'object' || type[0] === 'map' ? sides : asDeclared(sides);
    return fitting.type[0] === 'map' ? map(fitting) : struct(fitting, inList);
  }

  return planned(root, false);
}

const asDeclared = (sides: Slot): Slot => ({ ...sides, type: sides.declared.type });

function enter({ type, declared, before, declaredBefore, computed }: Slot, step: Step): Slot {
  // A schema's list of free-form items is a tuple of one.
  const typeStep = type[0] === 'tuple' && type[1]?.length === 1 ? 0 : step;
  return {
    type: childType(type, typeStep),
    declared: childOf(declared, step) ?? NULL,
    before: childOf(before, step),
    declaredBefore: valueAt(declaredBefore, [step]),
    computed: pathsBelow(computed, step),
  };
}

/** Whether the values have one type, and so can share a list or a map. */
function areAlike(values: readonly Value[]): boolean {
  const types = new Set(values.map(({ type }) => fingerprint(type)));
  return types.size <= 1 && !values.some(leavesTypesOpen);
}

function scalar(type: Type, declared: Value): Value {
  if (typeof type !== 'string' || type === 'dynamic') return declared;
  const raw = fromJson(type, normalizeAs(toJson(declared), { form: SCALARS[type] }));
  return raw === null ? declared : { type, raw };
}

/**
 * With neither a schema nor a state, nothing says which fields the object will have, and Terraform knows no value with
 * some fields known and others yet to come. So it gets the fields on the paths that the configuration `reads`. A
 * declared text is known there. A number is not, for the schema may want it as text.
 */
export function objectAsRead(declared: Value | undefined, reads: readonly Path[]): Value {
  if (!declared || reads.length === 0 || isUnknown(declared.raw) || declared.raw === null) return OPEN;
  if (declared.type === 'string' || declared.type === 'bool') return declared;
  const parts = children(declared);
  if (reads.some((path) => path.length === 0)) {
    const isTexts = Array.isArray(declared.raw) && parts.length > 0 && parts.every(([, { type }]) => type === 'string');
    return isTexts ? { type: ['list', 'string'], raw: declared.raw } : OPEN;
  }
  const isList = Array.isArray(declared.raw);
  const steps = new Set([...parts.map(([step]) => step), ...(isList ? [] : reads.map(([step]) => String(step)))]);
  const planned = [...steps].map((step): [string, Value] => {
    const below = reads.filter((path) => String(path[0]) === String(step)).map((path) => path.slice(1));
    return [String(step), objectAsRead(childOf(declared, step), below)];
  });
  if (planned.every(([, value]) => value === OPEN)) return OPEN;
  return isList ? tupleValue(planned.map(([, value]) => value)) : objectValue(planned);
}
