import { isSecret } from '../identity/id';
import type { Path } from '../json/path';
import { isAbsent, isObject, type Maybe } from '../json/value';
import { LAST_APPLIED } from '../rewrite/intent/built-in';
import { toBase64 } from '../rewrite/intent/secret';
import { mayPrint, type Exposed } from './disclosure';
import { escape, printable, WITHHELD } from './safe-text';

/** What a message is about. `forms` are the object as it is declared or stored, or its resource's attributes. */
export interface Quotable extends Exposed {
  readonly forms: readonly Maybe[];
}

const SHORTEST_PART = 8;
/** The fields that say which object it is and how Terraform handles it, or are the server's own. */
const NO_CONTENT = /^(apiVersion|kind|type|status|id|timeouts|\w+_revision)$/;
const CONTENT_OF_METADATA = /^(labels|annotations|finalizers)$/;

function withheldTexts(subject: Exposed, value: Maybe, path: Path): string[] {
  const [first = '', second] = path.filter((step) => typeof step === 'string');
  if (NO_CONTENT.test(first) || (first === 'metadata' && second && !CONTENT_OF_METADATA.test(second))) return [];
  if (Array.isArray(value)) return value.flatMap((item, index) => withheldTexts(subject, item, [...path, index]));
  // kubectl's copy of the object has the same values, among the names of its fields.
  if (isObject(value))
    return Object.entries(value).flatMap(([key, each]) =>
      key === LAST_APPLIED ? [] : withheldTexts(subject, each, [...path, key]),
    );
  return isAbsent(value) || typeof value === 'boolean' || mayPrint(subject, path) ? [] : [String(value)];
}

function spellingsOf(text: string): string[] {
  const decoded = Buffer.from(text, 'base64').toString();
  const forms = [text, text.trim(), toBase64(text), ...(toBase64(decoded) === text ? [decoded] : [])];
  const quoted = (form: string) => JSON.stringify(form).slice(1, -1);
  // Go's JSON escapes these three too, and a message may quote that JSON once more.
  const inGo = (form: string) => quoted(form).replace(/[&<>]/g, escape);
  return forms.flatMap((form) => [form, quoted(form), inGo(form), quoted(inGo(form)), ...form.split('\n')]);
}

/** How a value that is shorter than `below` has to stand in a message. "0" and "port" are in many a field's path. */
interface Bounds {
  readonly below: number;
  readonly before: string;
  readonly after: string;
}

const ALONE: Bounds = { below: 4, before: '(?<!\\w)', after: '(?!\\w)' };
const OUTSIDE_PATHS: Bounds = {
  below: SHORTEST_PART,
  before: String.raw`(?<!\w|[\w\]]\.|\w\[(?=\d+\]))`,
  after: '(?!\\w)',
};
const IN_QUOTES: Bounds = { below: SHORTEST_PART, before: `(?<=["'])`, after: String.raw`(?=\\?["'])` };

function withoutWholes(message: string, values: readonly string[], { below, before, after }: Bounds): string {
  const longestFirst = values
    .filter((text) => text.trim() && message.includes(text))
    .toSorted((a, b) => b.length - a.length);
  const patterns = longestFirst.map((text) => {
    const literal = text.replace(/\W/g, escape);
    return text.length < below ? before + literal + after : literal;
  });
  return patterns.length > 0 ? message.replace(new RegExp(patterns.join('|'), 'g'), WITHHELD) : message;
}

/** A message may quote a word of a value, such as the password in a URL. A plain word outside quotes is the server's own. */
function withoutWords(message: string, values: readonly string[], own: readonly string[]): string {
  return message.replace(/[^\s"'`=,;:()\\]*[^\s"'`=,;:()\\.]/g, (word, at: number) => {
    const isPlain = /^[A-Za-z]+$/.test(word) && !/["'`]/.test(message[at - 1] ?? '');
    const isQuoted =
      word.length >= SHORTEST_PART && !isPlain && !own.includes(word) && values.some((value) => value.includes(word));
    return isQuoted ? WITHHELD : word;
  });
}

/** Of a Secret no part may show, not even the first line of a key, cut short. */
function withoutParts(message: string, values: readonly string[]): string {
  const partAt = (text: string, start: number) => text.slice(start, start + SHORTEST_PART);
  const parts = new Set(message.split('').map((_, start) => partAt(message, start)));
  const quoted = new Set<string>();
  for (const value of values)
    for (let start = 0; start + SHORTEST_PART <= value.length; start++)
      if (parts.has(partAt(value, start))) quoted.add(partAt(value, start));
  let [kept, end] = ['', -1];
  for (let start = 0; start < message.length; start++) {
    if (quoted.has(partAt(message, start))) {
      if (start > end) kept += WITHHELD;
      end = start + SHORTEST_PART;
    } else if (start >= end) kept += message[start];
  }
  return kept;
}

/** A server's or a provider's message, without the values that may not be printed. A policy may quote any. */
export function withoutValues(message: string, quotable: Quotable): string {
  const { object, exposure, forms } = quotable;
  const texts = forms.flatMap((form) => withheldTexts(quotable, form, []));
  // Go prints a byte string as a list of numbers.
  const text = message.replace(/\[\]byte\{[^}]*\}/g, WITHHELD);
  const names = isSecret(object) ? [] : [object.name, object.namespace];
  const values = [...new Set([...new Set(texts)].filter((each) => !names.includes(each)).flatMap(spellingsOf))];
  if (isSecret(object)) return withoutParts(withoutWholes(text, values, ALONE), values);
  if (exposure === 'clear') return withoutWholes(text, values, IN_QUOTES);
  return withoutWords(withoutWholes(text, values, OUTSIDE_PATHS), values, names);
}

/** A message without its values, as one line. */
export const redacted = (message: string, quotable: Quotable): string => printable(withoutValues(message, quotable));
