import { LAST_APPLIED } from '../rewrite/built-in';
import type { Finding } from '../rewrite/finding';
import { isSecret, refOf, type ObjectRef } from '../rewrite/intent';
import { toBase64 } from '../rewrite/secret';
import { field, isAbsent, isObject, mapFields, type Maybe } from '../json/value';
import type { Path } from '../json/path';

const LONGEST_VALUE = 200;
const SHORTEST_PART = 8;
const SECRET_NAME = /pass(word|wd|phrase)|secret|token|credential|private|api.?key|access.?key/i;
const WITHHELD = '(withheld)';

const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that neither a terminal nor a CI runner takes for a command, even after Terraform has wrapped it. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]|(?<=(?:^|\s):):|(?<=##)\[/gu, escape);
}

/**
 * Terraform does not tell a provider which values are sensitive. So besides all of a Secret, this withholds the places
 * where people put credentials.
 */
export function isWithheld({ object, path }: Pick<Finding, 'object' | 'path'>): boolean {
  const names = path.filter((step) => typeof step === 'string');
  const last = names.at(-1) ?? '';
  const free = last === 'value' || last === 'args' || last === 'command' || last === LAST_APPLIED;
  return isSecret(object) || free || names.some((name) => SECRET_NAME.test(name));
}

/** An item of a set goes by its own text, which may be a credential. Then it keeps its index. */
export function safeSteps(finding: Finding): Path {
  const { path, steps = path, live, declared } = finding;
  const isOwnText = typeof path.at(-1) === 'number' && [live, declared].includes(steps.at(-1));
  return isOwnText && isWithheld(finding) ? [...steps.slice(0, -1), path.at(-1) ?? 0] : steps;
}

/** The only way from a finding's value to text. Of an object or a list it gives the outline alone. */
export function showValue(finding: Finding, value: Maybe, withholdsAll = false): string | undefined {
  if (isAbsent(value)) return undefined;
  if (withholdsAll || isWithheld(finding)) return WITHHELD;
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (isObject(value)) {
    const name = field(value, 'name');
    return clip(
      typeof name === 'string' ? `{name: ${JSON.stringify(name)}, ...}` : `{${Object.keys(value).join(', ')}}`,
    );
  }
  if (typeof value !== 'string') return String(value);
  // Several lines are a file, which may hold anything.
  if (value.includes('\n')) return `a text of ${value.length} characters`;
  return clip(JSON.stringify(value.replace(/(?<=:\/\/)\S*@/g, `${WITHHELD}@`)));
}

const clip = (text: string) => (text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text);

function spellingsIn(object: Maybe): string[] {
  return withheldTexts(refOf(object), object, []).flatMap((text) => {
    const decoded = Buffer.from(text, 'base64').toString();
    const forms = [text, toBase64(text), ...(toBase64(decoded) === text ? [decoded] : [])];
    return forms.flatMap((form) => [form, JSON.stringify(form).slice(1, -1), ...form.split('\n')]);
  });
}

/** A message may quote a part of a value: the password in a URL, or the first line of a key, cut short. */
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

/** A server's message about an object, without the values that a finding would withhold. A policy may quote any. */
export function redacted(message: string, ...objects: Maybe[]): string {
  const spellings = objects.flatMap(spellingsIn);
  const longestFirst = [...new Set(spellings)]
    .filter((text) => text.trim() && message.includes(text))
    .toSorted((a, b) => b.length - a.length);
  // The value "a" is withheld where it stands alone, and not in every word.
  const patterns = longestFirst.map((text) => {
    const literal = text.replace(/\W/g, escape);
    return text.length < 4 ? `(?<!\\w)${literal}(?!\\w)` : literal;
  });
  const hidden = patterns.length > 0 ? message.replace(new RegExp(patterns.join('|'), 'g'), WITHHELD) : message;
  const secrets = objects.filter((each) => isSecret(refOf(each))).flatMap(spellingsIn);
  // Go prints a byte string as a list of numbers.
  return printable(withoutParts(hidden, secrets).replace(/\[\]byte\{[^}]*\}/g, WITHHELD));
}

/** For `redacted`, where any value may be sensitive: all of an object that does not identify it. */
export const asSecret = (object: Maybe): Maybe => ({
  apiVersion: 'v1',
  kind: 'Secret',
  data: mapFields(object, (value, key) =>
    key === 'metadata'
      ? [field(value, 'labels') ?? null, field(value, 'annotations') ?? null]
      : key === 'kind' || key === 'apiVersion'
        ? undefined
        : value,
  ),
});

function withheldTexts(object: ObjectRef, value: Maybe, path: Path): string[] {
  if (Array.isArray(value)) return value.flatMap((item, index) => withheldTexts(object, item, [...path, index]));
  if (isObject(value))
    return Object.entries(value).flatMap(([key, each]) => withheldTexts(object, each, [...path, key]));
  // A reference to a Secret by its name is what a message is about.
  const withheld = isSecret(object)
    ? path[0] === 'data' || path[0] === 'stringData'
    : isWithheld({ object, path }) && !/name$/i.test(String(path.at(-1)));
  return withheld && !isAbsent(value) ? [String(value)] : [];
}
