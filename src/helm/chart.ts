import { createHash } from 'node:crypto';
import satisfies from 'semver/functions/satisfies';
import valid from 'semver/functions/valid';
import validRange from 'semver/ranges/valid';
import { existsSync } from 'node:fs';
import { resolve } from 'node:path';
import { mapFields } from '../json/build';
import { entriesIn, valueAt } from '../json/path';
import { scalarText } from '../json/scalar-text';
import {
  equal,
  field,
  fieldsOf,
  fingerprint,
  isObject,
  itemsOf,
  scalarsIn,
  textOf,
  type Json,
  type Maybe,
} from '../json/value';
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

/** Helm drops a byte order mark. YAML reads Windows' line endings as any others, but `.Files` passes them on. */
function plainText(name: string, data: Buffer): string {
  const text = data.toString('latin1').replace(/^\xef\xbb\xbf/, '');
  return TEMPLATE.test(name) || SETTINGS.test(name) ? text.replaceAll('\r\n', '\n') : text;
}

const yamlIn = (data: Buffer | undefined): Maybe => documentsIn(data?.toString() ?? '')?.[0];

/** No file can have this name. */
const READ_BY_VALUES = '/values';

/** A library chart may read the chart's files, and so may a release's own values, through `tpl`. */
export const withValues = (files: ChartFiles, values: string): ChartFiles =>
  [values, ...[...files].flatMap(([name, data]) => (TEMPLATE.test(name) ? [data] : []))].some((text) =>
    text.includes('.Files'),
  )
    ? new Map([...files, [READ_BY_VALUES, Buffer.alloc(0)]])
    : files;

/** What can change a release. A README cannot, unless a template reads the chart's files. */
function renderedFiles(files: ChartFiles): [string, Buffer][] {
  const rendered = [...files].filter(([name]) => TEMPLATE.test(name) || SETTINGS.test(name));
  const readsFiles = files.has(READ_BY_VALUES) || rendered.some(([, data]) => data.includes('.Files'));
  const all = readsFiles
    ? [...files].filter(([name]) => !WRITTEN_BY_TOOLS.test(name) && name !== READ_BY_VALUES)
    : rendered;
  return all.toSorted(([a], [b]) => Number(a > b) - Number(a < b));
}

function hashed(files: ChartFiles, contentOf: (name: string, data: Buffer) => string | Buffer): string {
  const hash = createHash('sha256');
  for (const [name, data] of renderedFiles(files)) hash.update(`\0${name}\0`).update(contentOf(name, data));
  return hash.digest('base64url');
}

const ofBytes = (files: ChartFiles) => hashed(files, (_, data) => data);
const ofMeaning = (files: ChartFiles) =>
  hashed(files, (name, data) => {
    const documents = SETTINGS.test(name) ? documentsIn(data.toString()) : undefined;
    return documents ? fingerprint(documents[0]) : plainText(name, data);
  });

/** The digest's first half is quick to compare, and its second does not mind a comment in `values.yaml`. */
export const digestOf = (files: ChartFiles): string => `${ofBytes(files)}.${ofMeaning(files)}`;

export const hasDigest = (files: ChartFiles, digest: string): boolean =>
  digest.startsWith(ofBytes(files)) || digest.endsWith(ofMeaning(files));

export interface LocalChart {
  readonly files: ChartFiles;
  /** Helm's record has these, and none of the subcharts'. */
  readonly own: ChartFiles;
  /** Without those that the provider downloads. Undefined while it has yet to copy one from a `file://` repository. */
  readonly subcharts?: ChartFiles;
}

/** `fetches` is the release's `dependency_update`. */
export function partsOf(files: ChartFiles, fetches: boolean): LocalChart {
  const only = (isWanted: (name: string) => boolean) => new Map([...files].filter(([name]) => isWanted(name)));
  const folders = [...files.keys()].flatMap((name) => /^(charts\/[^/]+\/)Chart\.yaml$/.exec(name)?.[1] ?? []);
  const foldersOf = (dependency: Json) =>
    folders.filter((folder) => field(yamlIn(files.get(`${folder}Chart.yaml`)), 'name') === field(dependency, 'name'));
  const fetched = fetches ? dependenciesOf(files) : [];
  const isRemote = (dependency: Json) => /^(?!file:\/\/)./.test(textOf(field(dependency, 'repository')));
  const downloaded = fetched
    .filter(isRemote)
    .flatMap(foldersOf)
    .filter((folder) => folder.endsWith('.tgz/'));
  const lacksOne = fetched.some((dependency) => !isRemote(dependency) && foldersOf(dependency).length === 0);
  const subcharts = only((name) => name.startsWith('charts/') && !downloaded.some((folder) => name.startsWith(folder)));
  return { files, own: only((name) => !name.startsWith('charts/')), subcharts: lacksOne ? undefined : subcharts };
}

const dependenciesOf = (files: ChartFiles) =>
  ['Chart.yaml', 'requirements.yaml'].flatMap((name) => itemsOf(field(yamlIn(files.get(name)), 'dependencies')));

export const hasDefinitions = (files: ChartFiles): boolean =>
  [...files.keys()].some((name) => /(^|\/)crds\//.test(name));

export interface StaleDependency {
  readonly name: string;
  readonly wanted: string;
  readonly found: readonly string[];
}

/** Helm checks only that `charts/` has a chart of each name, and then installs whichever version that is. */
export function staleDependencies(files: ChartFiles): StaleDependency[] {
  if (![...files.keys()].some((name) => name.startsWith('charts/'))) return [];
  const subcharts = [...files].flatMap(([name, data]) =>
    /^charts\/[^/]+\/Chart\.yaml$/.test(name) ? [yamlIn(data)] : [],
  );
  return dependenciesOf(files).flatMap((dependency) => {
    const [name, wanted] = [textOf(field(dependency, 'name')), scalarText(field(dependency, 'version'))];
    const found = subcharts
      .filter((each) => field(each, 'name') === name)
      .map((each) => scalarText(field(each, 'version')));
    const range = validRange(wanted.replaceAll(',', ' '));
    const isMissed = (version: string) =>
      valid(version) && range && !satisfies(version, range, { includePrerelease: true });
    return found.length > 0 && found.every(isMissed) ? { name, wanted, found } : [];
  });
}

function recordedFiles(chart: Maybe): ChartFiles {
  const recorded = [...itemsOf(field(chart, 'templates')), ...itemsOf(field(chart, 'files'))];
  return new Map(
    recorded.map((file) => [textOf(field(file, 'name')), Buffer.from(textOf(field(file, 'data')), 'base64')]),
  );
}

/** Whether a file differs that Helm's record keeps byte for byte. That proves an edit. */
export function filesDiffer(own: ChartFiles, chart: Maybe): boolean {
  const texts = new Map([...recordedFiles(chart)].map(([name, data]) => [name, plainText(name, data)]));
  const kept = renderedFiles(own).filter(([name]) => name !== 'values.schema.json' && !SETTINGS.test(name));
  const isEdited = kept.some(([name, data]) => texts.get(name) !== plainText(name, data));
  const isRemoved = [...texts.keys()].some((name) => name.startsWith('templates/') && !own.has(name));
  return isEdited || isRemoved;
}

/** What `Chart.yaml` gives a release's `metadata`, under the names that it has there. */
export function labelsOf(own: ChartFiles): Record<string, string> {
  const text = (name: string) => scalarText(field(yamlIn(own.get('Chart.yaml')), name));
  return { chart: text('name'), version: text('version'), app_version: text('appVersion') };
}

/** Helm records `Chart.yaml` and `values.yaml` only as it has read them. So a difference here proves nothing. */
export function settingsMayDiffer(own: ChartFiles, chart: Maybe): boolean {
  const labels = ['name', 'version', 'appVersion'].map((name) => textOf(valueAt(chart, ['metadata', name])));
  const values = documentsIn(own.get('values.yaml')?.toString() ?? '');
  if (!values || !equal(Object.values(labelsOf(own)), labels)) return true;
  const [given, kept] = [asFloats(values[0] ?? {}), asFloats(field(chart, 'values') ?? {})];
  // Helm merges the subcharts' values into those that it records.
  return dependenciesOf(own).length > 0 ? !holds(kept, given) : !equal(kept, given);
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

/** A chart may share its folder with Terraform's own files, which are none of its words. */
export const textsOfFiles = (files: ChartFiles): string[] =>
  [...files].flatMap(([name, data]) =>
    /\.(tf|tofu)\w*(\.|$)|(^|\/)\.terraform/.test(name) ? [] : [name, data.toString()],
  );

/** Of the chart in a record, which has no subcharts. */
export function textsOfChart(chart: Maybe): string[] {
  const keysAndValues = (value: Maybe): string[] => [
    ...fieldsOf(value).map(([key]) => key),
    ...(entriesIn(value).length > 0 ? entriesIn(value).flatMap(([, part]) => keysAndValues(part)) : scalarsIn(value)),
  ];
  return [
    ...textsOfFiles(recordedFiles(chart)),
    ...['metadata', 'lock', 'values'].flatMap((part) => keysAndValues(field(chart, part))),
  ];
}
