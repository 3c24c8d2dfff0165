import { groupedBy } from '../grouped';
import { documentsIn } from '../helm/yaml';
import { isSecret, refOf, type ObjectRef } from '../identity/id';
import { objectOfResource } from '../identity/resource';
import { mapFields } from '../json/build';
import { entriesIn, pathsBelow, valueAt, without, type Path } from '../json/path';
import { field, fieldsOf, isAbsent, isObject, scalarsIn, type Json, type Maybe } from '../json/value';
import { LAST_APPLIED } from '../rewrite/intent/built-in';

// Terraform tells no provider which values are sensitive. The state and the saved plan do.

/** One resource, as a state or a saved plan has it. */
export interface Version {
  readonly type: string;
  readonly attributes: Maybe;
  /** The paths that Terraform marks. */
  readonly sensitive: readonly Path[];
  /** A refresh has read it, so it may hold what someone has set in the cluster. Only its marks count. */
  readonly isRefreshed?: boolean;
  /** A typed resource's state, into which an earlier refresh may have saved what someone else has set. */
  readonly mayBeLive?: boolean;
}

/** What one of Terraform's calls tells of its resource. */
export interface Provenance {
  readonly type: string;
  /** Terraform has taken the marks off it. A refresh and a delete have none. */
  readonly config: () => Maybe;
  /** A release's chart, as texts. They are read only if a value is to be printed. */
  readonly charts: (() => readonly string[])[];
  /** The values of the Secrets that the call has met, which no mark covers. */
  readonly secrets: Maybe[];
}

export const provenanceOf = (type: string, config: () => Maybe = () => undefined): Provenance => ({
  type,
  config,
  charts: [],
  secrets: [],
});

/** A single value or a key, with the name of its field. One without a name may end up in any field. */
export interface Scalar {
  readonly text: string;
  readonly name?: string;
}

export interface Evidence {
  /** The texts whose words are public. Undefined if the marks cannot be read. */
  readonly unmarked?: readonly string[];
  /** Those of them that only the code can have given. */
  readonly declared?: readonly string[];
  /** What is sensitive, a Secret's or write-only. */
  readonly marked: readonly Scalar[];
  /** The keys of a marked map. They are as secret as its values, but `password` may well be a public word too. */
  readonly markedKeys: readonly string[];
  /** The configuration's other values. Those that are not public may be sensitive. */
  readonly configured: readonly Scalar[];
  /** A template makes the objects, and may compute any number. */
  readonly isRendered?: boolean;
  /** Its words are among the unmarked ones. */
  readonly hasChart?: boolean;
}

export const NO_EVIDENCE: Evidence = { marked: [], markedKeys: [], configured: [] };

/** These attributes repeat the others without their marks, as each `id` does. */
const COPIES = new Map([
  ['kubernetes_manifest', ['object']],
  ['helm_release', ['metadata', 'manifest', 'resources']],
]);
const SECRET_ATTRIBUTE = /^(set_sensitive|repository_password)$|_wo$/;
const ADDED_BY_HELM = 'app.kubernetes.io/managed-by: Helm, meta.helm.sh/release-name, release-namespace';
/** Another resource can read a marked value from a copy. A shorter one is alike by chance too often. */
const SHORTEST_COPIED = 8;

/** An object's values that are never printed, if it is a Secret. */
export const secretsIn = (object: Maybe): Maybe[] =>
  isSecret(refOf(object)) ? SECRET_PATHS.map((path) => valueAt(object, path)) : [];

export const SECRET_PATHS: readonly Path[] = [['data'], ['stringData'], ['metadata', 'annotations', LAST_APPLIED]];

/** The paths that are secret whatever Terraform marks. A Secret's keys are not. */
function secretPathsOf(type: string, attributes: Maybe): Path[] {
  const named = fieldsOf(attributes).flatMap(([name]) => (SECRET_ATTRIBUTE.test(name) ? [[name]] : []));
  const object = objectOfResource(type, attributes);
  if (!object || !isSecret(object)) return named;
  const ofData = [['data'], ['binary_data'], ...SECRET_PATHS.map((path) => ['manifest', ...path])];
  const inEach = (path: Path) => fieldsOf(valueAt(attributes, path)).map(([key]) => [...path, key]);
  return [...named, ...ofData.flatMap((path) => (isObject(valueAt(attributes, path)) ? inEach(path) : [path]))];
}

/** An item of a set goes by its own value. Where a path cannot be followed, all that it has led to counts as marked. */
function markedPathsOf({ attributes, sensitive }: Version): Path[] {
  return sensitive.map((path) => {
    const lost = path.findIndex((_, index) => valueAt(attributes, path.slice(0, index + 1)) === undefined);
    return lost < 0 ? path : path.slice(0, Math.max(lost, 1));
  });
}

interface Sorted {
  readonly unmarked: Scalar[];
  readonly marked: Scalar[];
  readonly markedKeys: string[];
}

/** Sorts a resource's arguments by whether one of these paths covers them. */
function sorted(type: string, attributes: Maybe, paths: readonly Path[]): Sorted {
  const all: Sorted = { unmarked: [], marked: [], markedKeys: [] };
  const isRelease = type === 'helm_release';
  function visit(value: Maybe, path: Path, below: readonly Path[], wasMarked: boolean): void {
    const isMarked = wasMarked || below.some(({ length }) => length === 0);
    const name = path.findLast((step) => typeof step === 'string');
    if (isAbsent(value)) return;
    if (typeof value === 'object') {
      for (const [step, part] of entriesIn(value)) {
        if (typeof step === 'string' && isMarked) all.markedKeys.push(step);
        else if (typeof step === 'string') all.unmarked.push({ text: step, name: step });
        visit(part, [...path, step], pathsBelow(below, step), isMarked);
      }
      return;
    }
    const scalar = { text: String(value), name: isRelease && name !== 'repository_password' ? undefined : name };
    const isFile = isRelease && path[0] === 'values' && path.length === 2;
    const documents = isFile ? documentsIn(scalar.text) : undefined;
    const isOfEntry = isRelease && path.length === 3 && (name === 'name' || name === 'type');
    if (!isMarked) all.unmarked.push(scalar);
    else if (isOfEntry) all.markedKeys.push(scalar.text);
    else if (!documents) all.marked.push(scalar);
    if (documents) visit(documents, path, [], isMarked);
  }
  const copies = ['id', ...(COPIES.get(type) ?? [])];
  const given = mapFields(attributes, (value, name) => (copies.includes(name) ? undefined : value));
  visit(given, [], [...paths, ...secretPathsOf(type, attributes)], false);
  return all;
}

const textsOf = (scalars: readonly Scalar[]) => scalars.map(({ text }) => text);

/** A manifest's `object` is unknown in its computed fields, which by default are the labels and annotations. */
function printedPartOf(config: Maybe): Maybe {
  if (!config || !isAbsent(field(config, 'computed_fields'))) return undefined;
  return ['labels', 'annotations'].reduce<Json>((rest, map) => without(rest, ['manifest', 'metadata', map]), config);
}

const keyOf = (type: string, name = '') => `${type} ${name}`;

/** What the states and the saved plan prove. Resources of one type and name count as one, for a call has no address. */
export class Sensitivity {
  private readonly byName: Map<string, Version[]>;
  private copied?: Scalar[];

  /** Without `versions`, the marks cannot be read. Without `mayMark`, nothing in the code can mark a new value. */
  constructor(
    private readonly versions: readonly Version[] | undefined,
    private readonly mayMark = true,
    /** By type, what the code spells out. */
    private readonly literals = new Map<string, string[]>(),
  ) {
    this.byName = groupedBy(versions ?? [], ({ type, attributes }) => [
      keyOf(type, objectOfResource(type, attributes)?.name),
    ]);
  }

  /** `resource` is its object or its release. With `isPrinted`, Terraform prints the configuration in the same place. */
  evidenceOn(provenance: Provenance, resource: ObjectRef | undefined, isPrinted = false): Evidence {
    const { type } = provenance;
    const config = provenance.config();
    // The plan of a replacement has the new name, and is about the old object too.
    const names = new Set([objectOfResource(type, config)?.name || resource?.name, resource?.name]);
    const versions = [...names].flatMap((name) => this.byName.get(keyOf(type, name)) ?? []);
    // Terraform masks a value on both sides of a change, if either marks it.
    const paths = versions.flatMap(markedPathsOf);
    const known = versions.map((each) => ({ ...each, ...sorted(type, each.attributes, paths) }));
    const configured = sorted(type, config, paths);
    const isRendered = type === 'helm_release';
    const printed = isPrinted ? sorted(type, printedPartOf(config), paths).unmarked : [];
    const sources = known.filter(({ isRefreshed }) => !isRefreshed);
    const ofCharts = provenance.charts.flatMap((read) => read());
    const declared = [
      ...textsOf(sources.flatMap((each) => (each.mayBeLive ? [] : each.unmarked))),
      ...textsOf(this.mayMark ? printed : configured.unmarked),
      ...(this.literals.get(type) ?? []),
      ...ofCharts,
      ...(isRendered ? [ADDED_BY_HELM] : []),
    ];
    const stored = textsOf(sources.flatMap((each) => (each.mayBeLive ? each.unmarked : [])));
    const secrets = provenance.secrets.flatMap(scalarsIn).map((text) => ({ text }));
    return {
      unmarked: this.versions && [...declared, ...stored],
      declared: this.versions && stored.length > 0 ? declared : undefined,
      marked: [...[...known, configured].flatMap(({ marked }) => marked), ...secrets, ...this.copiedValues()],
      markedKeys: [...known, configured].flatMap(({ markedKeys }) => markedKeys),
      configured: configured.unmarked,
      isRendered,
      hasChart: this.versions && ofCharts.length > 0,
    };
  }

  private copiedValues(): Scalar[] {
    return (this.copied ??= (this.versions ?? [])
      .filter(({ type }) => COPIES.has(type))
      .flatMap((each) => this.markedIn(each))
      .flatMap(({ text }) => (text.length >= SHORTEST_COPIED ? [{ text, name: '' }] : [])));
  }

  private markedIn(version: Version): Scalar[] {
    const { type, attributes, sensitive } = version;
    const mayHaveSome = sensitive.length > 0 || secretPathsOf(type, attributes).length > 0;
    return mayHaveSome ? sorted(type, attributes, markedPathsOf(version)).marked : [];
  }
}
