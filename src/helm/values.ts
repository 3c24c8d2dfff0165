import { entriesIn, overlap, startsWith, valueAt, type Path } from '../json/path';
import { toText } from '../json/text';
import { equal, field, isObject, itemsOf, textOf, type Json, type JsonObject, type Maybe } from '../json/value';
import { documentsIn } from './yaml';

// The values that a release's arguments give. `attributes` are a state's or a plan's.

const setsIn = (attributes: Maybe) =>
  ['set', 'set_list', 'set_sensitive'].flatMap((name) => itemsOf(field(attributes, name)));

/** `values = ["{}"]` gives none. Undefined if that depends on a text that tfk cannot read. */
export function givesValues(attributes: Maybe): boolean | undefined {
  if (setsIn(attributes).length > 0) return true;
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

const isLiteral = (entry: Json) => field(entry, 'type') === 'literal';
const pathOfEntry = (entry: Json): Path =>
  isLiteral(entry) ? [textOf(field(entry, 'name'))] : pathOfName(textOf(field(entry, 'name')));

/** Whether each value of a record's `config` has an argument that may have given it. */
export function givesAll(attributes: Maybe, config: Maybe): boolean {
  const files = itemsOf(field(attributes, 'values')).map((text) => documentsIn(textOf(text))?.[0]);
  const isGiven = (value: Maybe, path: Path): boolean => {
    if (setsIn(attributes).some((entry) => startsWith(path, pathOfEntry(entry)))) return true;
    const parts = entriesIn(value);
    if (parts.length > 0 || path.length === 0) return parts.every(([step, part]) => isGiven(part, [...path, step]));
    return files.some((file) => valueAt(file, path) !== undefined);
  };
  return isGiven(config, []);
}

/** What a record's `config` has at the name of this entry of `set_wo`. */
export const valueOfEntry = (entry: Json, config: Maybe): Maybe => valueAt(config, pathOfEntry(entry));

/** Whether the name leads through a list's item that the other arguments change. `users[0]` may then be someone else. */
export function mayHaveMoved(entry: Json, prior: Maybe, planned: Maybe): boolean {
  const path = pathOfEntry(entry);
  const end = path.findIndex((step) => typeof step === 'number');
  if (end < 0) return false;
  const item = path.slice(0, end + 1);
  const givenIn = (attributes: Maybe): Json[] => [
    ...itemsOf(field(attributes, 'values')).flatMap((text) => valueAt(documentsIn(textOf(text))?.[0], item) ?? []),
    ...setsIn(attributes).filter((each) => overlap(pathOfEntry(each), item)),
  ];
  return !equal(givenIn(prior), givenIn(planned));
}

/** The entry of `set_wo` that gives the value which a record's `config` has at this entry's name. Undefined if none does. */
export function entryKeeping(entry: Json, config: Maybe): JsonObject | undefined {
  const [name, value] = [textOf(field(entry, 'name')), valueOfEntry(entry, config)];
  if (value === undefined) return undefined;
  if (isLiteral(entry)) return { name, type: 'literal', value: toText(value) };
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
