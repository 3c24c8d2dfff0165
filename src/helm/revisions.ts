import { valueAt } from '../json/path';
import { equal, field, itemsOf, textOf, type Json, type JsonObject } from '../json/value';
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

/** A record has no subcharts. */
export const haveSameChart = (a: JsonObject, b: JsonObject): boolean =>
  ['metadata', 'values', 'templates', 'files'].every((part) => equal(field(a.chart, part), field(b.chart, part)));

const SHOWN = [['info', 'notes'], ...['name', 'version', 'appVersion'].map((name) => ['chart', 'metadata', name])];

/** The same objects and hooks, and the same `metadata` for the state. A comment or a template's name does not count. */
export function renderAlike(a: JsonObject, b: JsonObject): boolean {
  if (!SHOWN.every((path) => equal(valueAt(a, path), valueAt(b, path)))) return false;
  const [ofA, ofB] = [textsIn(a), textsIn(b)];
  const onlyIn = (own: Set<string>, other: Set<string>): Json[] =>
    [...own].filter((text) => !other.has(text)).flatMap((text): Json[] => documentsIn(text) ?? [text]);
  return equal(onlyIn(ofA, ofB), onlyIn(ofB, ofA));
}

function textsIn({ manifest, hooks }: JsonObject): Set<string> {
  return new Set([
    ...splitDocuments(textOf(manifest)),
    ...itemsOf(hooks).map((hook) => textOf(field(hook, 'manifest'))),
  ]);
}
