import { valueAt, type Path } from '../json/path';
import { toText } from '../json/text';
import { field, isObject, itemsOf, textOf, type Json, type JsonObject, type Maybe } from '../json/value';
import { documentsIn } from './yaml';

// The values that a release's arguments give. `attributes` are a state's or a plan's.

/** `values = ["{}"]` gives none. Undefined if that depends on a text that tfk cannot read. */
export function givesValues(attributes: Maybe): boolean | undefined {
  if (['set', 'set_list', 'set_sensitive'].some((name) => itemsOf(field(attributes, name)).length > 0)) return true;
  const files = itemsOf(field(attributes, 'values')).map((text) => documentsIn(textOf(text)));
  if (files.some((documents) => Object.keys(documents?.[0] ?? {}).length > 0)) return true;
  return files.includes(undefined) ? undefined : false;
}

/** `db.hosts[0].a\.b`, as `helm --set` reads it. */
function pathOfName(name: string): Path {
  const steps = [...name.matchAll(/\[(\d+)\]|(?:\\.|[^.[\\])+/gs)];
  return steps.map(([text, index]) => (index === undefined ? text.replace(/\\(.)/gs, '$1') : Number(index)));
}

const escaped = (value: Json) => (typeof value === 'string' ? value.replace(/[\\,{}]/g, '\\$&') : toText(value));

/** The entry of `set_wo` that gives the value which a record's `config` has at this entry's name. Undefined if none does. */
export function entryKeeping(entry: Json, config: Maybe): JsonObject | undefined {
  const name = textOf(field(entry, 'name'));
  if (field(entry, 'type') === 'literal') {
    const literal = field(config, name);
    return literal === undefined ? undefined : { name, type: 'literal', value: toText(literal) };
  }
  const value = valueAt(config, pathOfName(name));
  if (value === undefined) return undefined;
  const items = Array.isArray(value) ? value : [value];
  const areTexts = items.every((item) => typeof item === 'string');
  if (items.length === 0 || !(areTexts || items.every(survivesAuto))) return undefined;
  const text = items.map(escaped).join();
  return { name, type: areTexts ? 'string' : 'auto', value: Array.isArray(value) ? `{${text}}` : text };
}

/** Under the type `auto`, Helm takes these words and whole numbers for what they look like, and all else for text. */
function survivesAuto(value: Json): boolean {
  if (Array.isArray(value) || isObject(value)) return false;
  const isTyped = (text: string) => /^(true|false|null|0|[-+]\d+|[1-9]\d*)$/i.test(text);
  return typeof value === 'string' ? !isTyped(value) : isTyped(toText(value));
}
