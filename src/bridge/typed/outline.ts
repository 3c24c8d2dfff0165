import { createHash } from 'node:crypto';
import { fromEntries, mapFields } from '../../json/build';
import type { Path } from '../../json/path';
import { toText } from '../../json/text';
import { fieldsOf, isObject, textOf, type Json, type JsonObject, type Maybe } from '../../json/value';
import { isAttributes, isUnknown, plainJson, type Attributes, type Raw } from '../../plugin/cty';
import { isWriteOnly } from '../../rewrite/typed/attributes';

/** No name is longer. */
const LONGEST_TEXT = 253;
const NOT_KNOWN = '(unknown)';

/** What is set in a configuration or a state, without write-only values. Long texts, and those of `data`, are digests. */
export function outlineOf(attributes: Attributes): JsonObject {
  return mapFields(outline(attributes), (value, name) => {
    if (isWriteOnly(name)) return undefined;
    return name.endsWith('data') && isObject(value) ? mapFields(value, (each) => each && digest(textOf(each))) : value;
  });
}

function outline(raw: Raw): Maybe {
  if (isUnknown(raw)) return NOT_KNOWN;
  if (Array.isArray(raw)) return raw.length > 0 ? raw.map((item) => outline(item) ?? null) : undefined;
  if (isAttributes(raw)) return fromEntries(Object.entries(raw).map(([name, each]) => [name, outline(each)]));
  return typeof raw === 'string' && raw.length > LONGEST_TEXT ? digest(raw) : (plainJson(raw) ?? undefined);
}

const digest = (text: string) => createHash('sha256').update(text).digest('base64url').slice(0, 22);

const SEALED = 'digest:';
const sealed = (value: Json) => SEALED + digest(toText(value));

/** Changes each key, text and number. A zero or a boolean gives nothing away. */
function mapValues(value: Json, change: (each: string | number | bigint) => Json): Json {
  if (Array.isArray(value)) return value.map((item) => mapValues(item, change));
  if (isObject(value))
    return fromEntries(fieldsOf(value).map(([key, each]) => [textOf(change(key)), mapValues(each, change)]));
  return value && value !== true ? change(value) : value;
}

function valuesIn(versions: readonly Attributes[]): Set<Json> {
  const values = new Set<Json>();
  for (const each of versions)
    mapValues(outlineOf(each), (value) => {
      values.add(value);
      return value;
    });
  return values;
}

/** What changes the keys and values of an outline, and the keys in a path of it. */
export interface Recoding {
  readonly outline: (value: JsonObject) => JsonObject;
  readonly path: (path: Path) => Path;
}

const recoding = (change: (each: string | number | bigint) => Json): Recoding => ({
  outline: (value) => mapValues(value, change) as JsonObject,
  path: (path) => path.map((step) => (typeof step === 'number' ? step : textOf(change(step)))),
});

/** Gives a digest for each value that this state lacks. */
export function sealing(state: Attributes): Recoding {
  const held = valuesIn([state]).add(NOT_KNOWN);
  return recoding((value) => (held.has(value) || textOf(value).startsWith(SEALED) ? value : sealed(value)));
}

/** Gives back each value that one of these has. Any other stays a digest, which equals none of theirs. */
export function unsealing(versions: readonly Attributes[]): Recoding {
  let byDigest: Map<string, Json> | undefined;
  return recoding((value) => {
    if (!textOf(value).startsWith(SEALED)) return value;
    byDigest ??= new Map([...valuesIn(versions)].map((each) => [sealed(each), each]));
    return byDigest.get(textOf(value)) ?? value;
  });
}
