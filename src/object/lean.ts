import { childType, isAttributes, isUnknown, keysOf, type Raw, type Type, type Value } from '../plugin/cty';
import { fieldShape, itemShape, type Shape } from '../rewrite/schema/shape';
import { typeOf } from './types';

// Most of a state is the types of lists that are null: every field that a volume could have, for a pod without volumes.
// A lean `object` types those `dynamic`. Its values are the same.

/** Every object has the list `managedFields`, and never a value in it. */
export function isLean({ type }: Value): boolean {
  const metadata = childType(type, 'metadata');
  return keysOf(metadata).includes('managedFields') && childType(metadata, 'managedFields') === 'dynamic';
}

const isBlank = (raw: Raw) => raw === null || isUnknown(raw);
const childrenOf = (raw: Raw): Raw[] => (Array.isArray(raw) ? raw : isAttributes(raw) ? Object.values(raw) : []);

/** The items of a list share one type, so each step looks at all the `values` that have it. */
function retyped(type: Type, values: Raw[], shape: Shape | undefined): Type {
  const isCollection = shape
    ? shape.form === 'list' || shape.form === 'map'
    : typeof type !== 'string' && type[0] !== 'object';
  if (isCollection && values.every(isBlank)) return shape ? (type === 'dynamic' ? typeOf(shape) : type) : 'dynamic';
  if (typeof type === 'string' || shape?.form === 'free') return type;
  const item = shape && itemShape(shape);
  if (type[0] === 'tuple') {
    const column = (index: number) => values.map((raw) => childrenOf(raw)[index] ?? null);
    return ['tuple', type[1].map((each, index) => retyped(each, column(index), item))];
  }
  if (type[0] !== 'object') return [type[0], retyped(type[1], values.flatMap(childrenOf), item)];
  const fields = Object.keys(type[1]).map((key) => {
    const column = values.map((raw) => (isAttributes(raw) ? raw[key] : null) ?? null);
    return [key, retyped(childType(type, key), column, shape && fieldShape(shape, key))] as const;
  });
  return ['object', Object.fromEntries(fields)];
}

export const lean = ({ type, raw }: Value): Value => ({ type: retyped(type, [raw], undefined), raw });
export const full = ({ type, raw }: Value, shape: Shape): Value => ({ type: retyped(type, [raw], shape), raw });
