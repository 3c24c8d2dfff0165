import type { Path } from '../json/path';
import { field, fieldsOf, isAbsent, isObject, type JsonObject, type Maybe } from '../json/value';
import type { Type, Value } from '../plugin/cty';
import { fromJson, infer, objectValue, tupleValue } from '../plugin/cty-build';
import { contentOf } from '../rewrite/intent/subject';
import { fieldShape, itemShape, type Shape } from '../rewrite/schema/shape';

// The types that the provider gives `object`.

const types = new WeakMap<Shape, { type: Type; holdsFree: boolean }>();

function describe(shape: Shape): { type: Type; holdsFree: boolean } {
  let known = types.get(shape);
  if (!known) {
    const type = deriveType(shape);
    const inner = shape.form === 'struct' ? [...(shape.fields?.values() ?? [])] : shape.element ? [shape.element] : [];
    types.set(shape, (known = { type, holdsFree: type === 'dynamic' || inner.some(holdsFree) }));
  }
  return known;
}

export const typeOf = (shape: Shape): Type => describe(shape).type;
const holdsFree = (shape: Shape): boolean => describe(shape).holdsFree;

function deriveType(shape: Shape): Type {
  const element = itemShape(shape);
  switch (shape.form) {
    case 'struct':
      return ['object', Object.fromEntries([...(shape.fields ?? [])].map(([name, each]) => [name, typeOf(each)]))];
    case 'list':
      return holdsFree(element) ? ['tuple', [typeOf(element)]] : ['list', typeOf(element)];
    case 'map':
      return ['map', typeOf(element)];
    default:
      return (
        { free: 'dynamic', number: 'number', boolean: 'bool', string: 'string', 'int-or-string': 'string' } as const
      )[shape.form];
  }
}

function withTypes(shape: Shape, json: Maybe): Value {
  const type = typeOf(shape);
  if (shape.form === 'free') return infer(json);
  if (shape.form === 'struct')
    return objectValue([...(shape.fields ?? [])].map(([name, each]) => [name, withTypes(each, field(json, name))]));
  if (shape.form === 'list' && Array.isArray(json)) {
    const items = tupleValue(json.map((item) => withTypes(itemShape(shape), item)));
    return holdsFree(shape) ? items : { type, raw: items.raw };
  }
  if (shape.form === 'map' && isObject(json)) {
    const entries = fieldsOf(json).map(([key, each]): [string, Value] => [key, withTypes(itemShape(shape), each)]);
    const [values, first] = [objectValue(entries), entries[0]?.[1].type];
    const alike = !holdsFree(shape) || new Set(entries.map(([, each]) => JSON.stringify(each.type))).size <= 1;
    return alike ? { type: first ? ['map', first] : type, raw: values.raw } : values;
  }
  return { type, raw: typeof type === 'string' ? fromJson(type, json) : null };
}

export const withoutStatus = (shape: Shape): Shape => ({
  ...shape,
  fields: shape.fields && new Map([...shape.fields].filter(([name]) => name !== 'status')),
});

export const objectType = (shape: Shape): Type => typeOf(withoutStatus(shape));
export const objectWithTypes = (shape: Shape, object: JsonObject): Value =>
  withTypes(withoutStatus(shape), contentOf(object));

/** The maps whose values differ in the shape of their free-form parts. The provider gives all values of a map one type, and fails or crashes on these. */
export function untypableMaps(shape: Shape, json: Maybe, path: Path = []): Path[] {
  if (isAbsent(json) || typeof json !== 'object' || shape.form === 'free' || !holdsFree(shape)) return [];
  if (shape.form === 'map' && withTypes(shape, json).type[0] === 'object') return [path];
  if (Array.isArray(json))
    return json.flatMap((item, index) => untypableMaps(itemShape(shape), item, [...path, index]));
  return fieldsOf(json).flatMap(([key, each]) => untypableMaps(fieldShape(shape, key), each, [...path, key]));
}
