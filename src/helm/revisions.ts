import { entriesIn, valueAt } from '../json/path';
import { equal, field, itemsOf, scalarsIn, textOf, type Json, type JsonObject, type Maybe } from '../json/value';
import type { Revision } from './record';
import { documentsIn, splitDocuments } from './yaml';

// What a release's records prove. Helm has written both sides of each comparison.

/** A revision that has been deployed is never `failed` afterwards, and one that has been pruned may have been anything. */
export const wasNeverDeployed = (revisions: readonly Revision[]): boolean =>
  revisions.length > 0 && revisions.every(({ number, status }, index) => number === index + 1 && status === 'failed');

/** The revision whose values an upgrade replaces. */
export const currentOf = (revisions: readonly Revision[]): Revision | undefined =>
  revisions.findLast(({ status }) => status === 'deployed') ?? revisions.at(-1);

export const chartNameIn = (record: JsonObject): string => textOf(valueAt(record, ['chart', 'metadata', 'name']));

export function templatesIn({ chart }: JsonObject): Map<string, string> {
  const textIn = (file: Json) => Buffer.from(textOf(field(file, 'data')), 'base64').toString();
  return new Map(itemsOf(field(chart, 'templates')).map((file) => [textOf(field(file, 'name')), textIn(file)]));
}

/** But for comments in the templates. A record has no subcharts. */
export function haveSameChart(a: JsonObject, b: JsonObject): boolean {
  // A line that begins with `#` is no comment inside a text, such as a script.
  const texts = scalarsIn([a, b].flatMap(textsIn).flatMap(contentOf)).filter((text) => text.includes('#'));
  const isComment = (line: string) => /^\s*#(?!.*\{\{)/.test(line) && !texts.some((text) => text.includes(line.trim()));
  function codeOf([name, text]: [string, string]): Json {
    const lines = text.replace(/^\{\{\/\*(?:(?!\*\/)[^])*\*\/\}\}\r?\n/gm, '').split(/\r?\n/);
    // What a helper gives may be encoded or hashed.
    return [name, /\bdefine\s/.test(text) ? lines : lines.filter((line) => !isComment(line))];
  }
  const [ofA, ofB] = [a, b].map((record) => [...templatesIn(record)].map(codeOf));
  return (
    equal(ofA, ofB) &&
    ['metadata', 'values', 'files'].every((part) => equal(field(a.chart, part), field(b.chart, part)))
  );
}

export const hasSubchartObjects = ({ manifest }: JsonObject): boolean =>
  /^# Source: [^/\n]+\/charts\//m.test(textOf(manifest));

const SHOWN = [['info', 'notes'], ...['name', 'version', 'appVersion'].map((name) => ['chart', 'metadata', name])];

/** Both records have the same objects and hooks, and the same `metadata`. A comment or a template's name does not count. */
export function renderAlike(a: JsonObject, b: JsonObject): boolean {
  if (!SHOWN.every((path) => equal(valueAt(a, path), valueAt(b, path)))) return false;
  const [ofA, ofB] = [new Set(textsIn(a)), new Set(textsIn(b))];
  const onlyIn = (own: Set<string>, other: Set<string>): Json[] =>
    [...own].filter((text) => !other.has(text)).flatMap(contentOf);
  return equal(onlyIn(ofA, ofB), onlyIn(ofB, ofA));
}

/** Whether they render alike but for the lines in which two rehearsals differ too. */
export function differOnlyByChance({
  before,
  after,
  again,
}: Record<'before' | 'after' | 'again', JsonObject>): boolean {
  const rendered = (record: JsonObject): Json => [
    SHOWN.map((path) => valueAt(record, path) ?? null),
    textsIn(record).flatMap(contentOf),
  ];
  return isAlikeOrDrawn(rendered(before), rendered(after), rendered(again));
}

function isAlikeOrDrawn(before: Maybe, after: Maybe, again: Maybe): boolean {
  if (equal(after, again)) return equal(before, after);
  const [ofBefore, ofAfter, ofAgain] = [partsIn(before), partsIn(after), partsIn(again)];
  if (ofAfter.size === 0) return before !== undefined;
  const keys = [...ofBefore.keys(), ...ofAfter.keys()];
  return [...new Set(keys)].every((key) => isAlikeOrDrawn(ofBefore.get(key), ofAfter.get(key), ofAgain.get(key)));
}

const partsIn = (value: Maybe) => new Map(entriesIn(textOf(value).includes('\n') ? textOf(value).split('\n') : value));

const contentOf = (text: string): Json[] => documentsIn(text) ?? [text];

const textsIn = ({ manifest, hooks }: JsonObject): string[] => [
  ...splitDocuments(textOf(manifest)),
  ...itemsOf(hooks).map((hook) => textOf(field(hook, 'manifest'))),
];
