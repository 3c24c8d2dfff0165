import { createHash } from 'node:crypto';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { valueAt } from '../json/path';
import {
  equal,
  field,
  fieldsOf,
  fingerprint,
  isObject,
  itemsOf,
  mapFields,
  textOf,
  type Json,
  type Maybe,
} from '../json/value';
import { scalarText } from '../rewrite/normalize';
import type { ChartFiles } from './chart-files';
import { documentsIn } from './yaml';

/** Where the provider finds a chart on this machine. Undefined for one that it downloads. */
export function localChartPath(chart: string, repository: string, cwd: string): string | undefined {
  if (!chart.trim() || /^\w+:\/\//.test(repository)) return undefined;
  const path = resolve(cwd, chart.includes('/') ? '' : repository, chart.trim());
  return existsSync(path) ? path : undefined;
}

const IN_ANY_CHART = String.raw`^(charts/[^/_.][^/]*/)*`;
const TEMPLATE = new RegExp(`${IN_ANY_CHART}templates/`);
const SETTINGS = new RegExp(`${IN_ANY_CHART}(Chart|values|requirements)\\.yaml$`);

/** A chart may share its folder with Terraform's own files. */
const WRITTEN_BY_TOOLS = /(^|\/)((Chart|requirements)\.lock$|\.terraform|[^/]*\.tfstate)/;

/** A checkout on Windows is the same chart. */
const plainText = (data: Buffer) =>
  data
    .toString('latin1')
    .replace(/^\xef\xbb\xbf/, '')
    .replaceAll('\r\n', '\n');
const yamlIn = (data: Buffer | undefined): Maybe => documentsIn(data?.toString() ?? '')?.[0];

/** What can change a release. A README cannot, unless a template reads the chart's files. */
function renderedFiles(files: ChartFiles): [string, Buffer][] {
  const rendered = [...files].filter(([name]) => TEMPLATE.test(name) || SETTINGS.test(name));
  const readsFiles = rendered.some(([, data]) => data.includes('.Files'));
  const all = readsFiles ? [...files].filter(([name]) => !WRITTEN_BY_TOOLS.test(name)) : rendered;
  return all.toSorted(([a], [b]) => Number(a > b) - Number(a < b));
}

function hashed(files: ChartFiles, contentOf: (name: string, data: Buffer) => string | Buffer): string {
  const hash = createHash('sha256');
  for (const [name, data] of renderedFiles(files)) hash.update(`\0${name}\0`).update(contentOf(name, data));
  return hash.digest('base64url');
}

const ofBytes = (files: ChartFiles) => hashed(files, (_, data) => data);
const ofMeaning = (files: ChartFiles) =>
  hashed(files, (name, data) => (SETTINGS.test(name) ? fingerprint(yamlIn(data)) : plainText(data)));

/** Its first half is quick to compare, and its second does not mind a comment in `values.yaml`. */
export const digestOf = (files: ChartFiles): string => `${ofBytes(files)}.${ofMeaning(files)}`;

export const hasDigest = (files: ChartFiles, digest: string): boolean =>
  digest.startsWith(ofBytes(files)) || digest.endsWith(ofMeaning(files));

/** Helm's record has the chart's own files, and none of its subcharts'. */
export function partsOf(files: ChartFiles): { own: ChartFiles; subcharts?: ChartFiles } {
  const part = (isWanted: boolean) => new Map([...files].filter(([name]) => name.startsWith('charts/') === isWanted));
  // `dependency_update` has not fetched them yet.
  const areMissing = dependenciesOf(files).length > 0 && part(true).size === 0;
  return { own: part(false), subcharts: areMissing ? undefined : part(true) };
}

const dependenciesOf = (files: ChartFiles) =>
  ['Chart.yaml', 'requirements.yaml'].flatMap((name) => itemsOf(field(yamlIn(files.get(name)), 'dependencies')));

/** Whether the chart is not the one in a release's record. That has no subcharts. */
export function differsFromRecord(files: ChartFiles, chart: Maybe): boolean {
  const recorded = [...itemsOf(field(chart, 'templates')), ...itemsOf(field(chart, 'files'))];
  const texts = new Map(
    recorded.map((file) => [
      textOf(field(file, 'name')),
      plainText(Buffer.from(textOf(field(file, 'data')), 'base64')),
    ]),
  );
  const own = renderedFiles(files).filter(
    ([name]) => !/^(charts\/|values\.schema\.json$)/.test(name) && !SETTINGS.test(name),
  );
  const isEdited = own.some(([name, data]) => texts.get(name) !== plainText(data));
  const isRemoved = [...texts.keys()].some((name) => name.startsWith('templates/') && !files.has(name));
  const appVersion = field(yamlIn(files.get('Chart.yaml')), 'appVersion');
  // Helm keeps `1.10` as it reads it, which need not be as YAML does.
  const isOtherApp =
    typeof appVersion !== 'number' && scalarText(appVersion) !== textOf(valueAt(chart, ['metadata', 'appVersion']));
  const [values, kept] = [yamlIn(files.get('values.yaml')) ?? {}, asFloats(field(chart, 'values') ?? {})];
  // Helm merges the subcharts' values into those that it records.
  const hasOtherValues = dependenciesOf(files).length > 0 ? !holds(kept, values) : !equal(kept, values);
  return isEdited || isRemoved || isOtherApp || hasOtherValues;
}

function holds(whole: Maybe, part: Maybe): boolean {
  if (!isObject(part)) return part === null || equal(whole, part);
  return fieldsOf(part).every(([key, value]) => holds(field(whole, key), value));
}

/** Helm reads each number of `values.yaml` as a float. */
function asFloats(value: Json): Json {
  if (typeof value === 'bigint') return Number(value);
  return Array.isArray(value) ? value.map(asFloats) : isObject(value) ? mapFields(value, asFloats) : value;
}
