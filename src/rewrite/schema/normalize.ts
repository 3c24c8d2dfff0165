import { mapFields } from '../../json/build';
import { scalarText } from '../../json/scalar-text';
import { exactInteger } from '../../json/text';
import { field, isAbsent, isObject, itemsOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import { fieldShape, isUnlisted, itemShape, type Shape } from './shape';

/**
 * A manifest as the provider would send it: without nulls and fields that the schema lacks, and with scalars coerced
 * to the schema's types. `sent` is what the provider did send. It wins, for its schema may be newer than ours.
 */
export function normalize(manifest: Maybe, shape: Shape, sent?: Maybe): JsonObject {
  return mapFields(manifest, (value, key) => {
    const sentValue = field(sent, key);
    const unknown = isUnlisted(shape, key) && !shape.preserves && sentValue === undefined;
    return value === null || unknown ? undefined : normalizeValue(value, fieldShape(shape, key), sentValue);
  });
}

export const normalizeAs = (value: Maybe, shape: Shape): Json =>
  isAbsent(value) ? null : normalizeValue(value, shape, undefined);

function normalizeValue(value: Json, shape: Shape, sent: Maybe): Json {
  if (isObject(value)) return normalize(value, shape, sent);
  if (Array.isArray(value)) {
    const present = value.filter((item) => item !== null);
    return present.map((item, index) => normalizeValue(item, itemShape(shape), itemsOf(sent)[index]));
  }
  if (!isAbsent(sent) && typeof sent !== 'object' && String(sent) === String(value)) return sent;
  return value === null ? value : coerce(value, shape);
}

function coerce(value: string | number | bigint | boolean, { form }: Shape): Json {
  if (form === 'string' || form === 'int-or-string') {
    const text = scalarText(value);
    return form === 'int-or-string' && /^[+-]?\d{1,19}$/.test(text) ? exactInteger(BigInt(text)) : text;
  }
  if (typeof value !== 'string') return value;
  if (form === 'number' && value.trim() !== '' && Number.isFinite(Number(value))) return Number(value);
  return form === 'boolean' ? (parseGoBoolean(value) ?? value) : value;
}

export function parseGoBoolean(text: string): boolean | undefined {
  if (/^(1|t|T|true|True|TRUE)$/.test(text)) return true;
  return /^(0|f|F|false|False|FALSE)$/.test(text) ? false : undefined;
}
