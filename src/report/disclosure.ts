import type { Config } from '../config/config';
import { groupedBy } from '../grouped';
import { isSecret, type ObjectRef } from '../identity/id';
import { mapFields } from '../json/build';
import { overlap, toPointer, type Path } from '../json/path';
import { equal, fieldsOf, isAbsent, isObject, scalarsIn, type Json, type JsonObject, type Maybe } from '../json/value';
import { contentOf } from '../rewrite/intent/subject';
import type { Owners } from '../rewrite/ownership/owners';
import { fieldShape, FREE, itemShape, type Shape } from '../rewrite/schema/shape';
import type { Finding } from '../rewrite/view/finding';
import type { StepValues } from '../rewrite/walk/place';
import {
  NO_EVIDENCE,
  SECRET_PATHS,
  secretsIn,
  Sensitivity,
  type Evidence,
  type Provenance,
  type Scalar,
} from './evidence';
import { HELM_WORDS } from './helm-words';
import { withoutNames, withoutValues, withProvenWords } from './redact';
import { printable, WITHHELD } from './safe-text';
import { changedLines, inOneLine } from './value-text';

declare const proven: unique symbol;
/** A text that may hold a value. Only a `Disclosure` makes one. */
export type Disclosed = string & { readonly [proven]: true };

/** A place in an object. */
export type At = Pick<Finding, 'object' | 'path' | 'steps' | 'stepValues' | 'shape' | 'manager'> & {
  readonly owners?: Owners;
};

/** Someone's message about an object. `forms` are that object as it is declared or stored. */
export interface Quote {
  readonly message: string;
  readonly object: ObjectRef;
  readonly forms: readonly Maybe[];
  /** Helm has rendered no object, so nothing tells which of its words are values. */
  readonly isOfTemplate?: boolean;
}

/** Stands for a key that is withheld. A rule reads it as any key. */
const ANY_KEY = '*';
/** "1" stands in many a version and address. */
const [SHORTEST_PART, SHORTEST_WORD] = [4, 8];
const WORD = /[\p{L}\p{N}]+/gu;
const wordsIn = (text: string): string[] => text.toLowerCase().match(WORD) ?? [];
const spaced = (text: string) => ` ${wordsIn(text).join(' ')} `;
/** `cluster_ips` is `clusterIPs`. */
const stemOf = (name: string) => name.toLowerCase().replace(/_|e?s$/g, '');

/** An object's texts, without those that say which object it is, or are the server's own. */
function contentIn(form: Maybe): string[] {
  const content = mapFields(isObject(form) ? contentOf(form) : {}, (value, name) =>
    /^(apiVersion|kind)$/.test(name) ? undefined : value,
  );
  return scalarsIn(isObject(form) ? content : form);
}

/** The judge of what may be printed about one resource. A line is public if each of its words is, and it holds no marked value. */
export class Disclosure {
  static readonly NOTHING = new Disclosure(NO_EVIDENCE);

  private readonly words: ReadonlySet<string>;
  /** Each line of a marked value, by its first word. */
  private readonly marked: ReadonlyMap<string, readonly string[]>;
  /** What is marked, or is new and may be. */
  private readonly doubted: readonly Scalar[];
  private readonly doubtedWords: ReadonlySet<string>;

  private forOthers?: Disclosure;

  constructor(private readonly evidence: Evidence) {
    const { unmarked = [], marked, markedKeys, configured } = evidence;
    this.words = new Set(unmarked.flatMap(wordsIn));
    const wordless = configured.filter(({ text }) => wordsIn(text).length === 0 && !unmarked.includes(text));
    const lines = [...marked, ...wordless].flatMap(({ text }) => text.split('\n').map((line) => line.trim()));
    this.marked = groupedBy([...new Set(lines)].filter(Boolean), (line) => [wordsIn(line)[0] ?? '']);
    this.doubted = [...marked, ...configured.filter(({ text }) => !this.hasPublicWords(text))];
    const words = [...this.doubted.map(({ text }) => text), ...markedKeys].flatMap(wordsIn);
    this.doubtedWords = new Set(words.filter((word) => !this.words.has(word)));
  }

  /** A step that comes from the code is a value. Without `isDeclared`, one that Terraform does not own is a name. */
  path(at: At, isDeclared: boolean): Disclosed {
    const steps = (at.steps ?? at.path).map((step, index) => {
      if (this.showsStep(at, index, isDeclared)) return step;
      return typeof at.path[index] === 'number' ? at.path[index] : ANY_KEY;
    });
    return toPointer(steps) as Disclosed;
  }

  /** The value in one line. `isLive`: the cluster has it, and the code has given nothing there that is withheld. */
  value(at: At, value: Json, isLive: boolean): Disclosed {
    return inOneLine(this.masked(at, value, isLive)) as Disclosed;
  }

  /** For the value that the cluster has at this place. If someone else has set it, a state that has it too proves nothing. */
  ofLive({ manager, owners }: At): Disclosure {
    const { declared } = this.evidence;
    if (!declared || !(manager ?? owners?.other)) return this;
    return (this.forOthers ??= new Disclosure({ ...this.evidence, unmarked: declared, declared: undefined }));
  }

  /** Two values that the server has given. Where one line cannot show them, `diff` has the lines that differ. */
  change(at: At, before: Maybe, after: Maybe): Partial<Record<'before' | 'after' | 'diff', Disclosed>> {
    const side = (value: Maybe, judge: Disclosure) =>
      isAbsent(value) ? undefined : { value, masked: judge.masked(at, value, !this.evidence.isRendered) };
    const [old, anew] = [side(before, this.ofLive(at)), side(after, this)];
    const texts = { before: old && inOneLine(old.masked), after: anew && inOneLine(anew.masked) };
    return { ...texts, diff: changedLines(old, anew) } as Record<string, Disclosed | undefined>;
  }

  shows(at: At, value: Maybe, isLive = false): boolean {
    return isAbsent(value) || equal(this.masked(at, value, isLive), value);
  }

  /** A name is public, unless it is made of a marked value. In one that a chart has made, a long word that nothing gave it reads `*`. */
  object(object: ObjectRef): ObjectRef {
    const shown = (name: string) => (this.isSecretName(name) ? WITHHELD : name);
    const { isRendered, hasChart, configured } = this.evidence;
    const isGiven = (word: string) =>
      word.length < SHORTEST_WORD ||
      this.words.has(word.toLowerCase()) ||
      configured.some(({ text }) => text.includes(word)) ||
      // Charts cut a name off at 63 characters.
      (object.name.endsWith(word) && [...this.words].some((each) => each.startsWith(word)));
    const masks = isRendered && hasChart && object.kind !== 'Release' && !this.isSecretName(object.name);
    const name = masks ? object.name.replace(WORD, (word) => (isGiven(word) ? word : ANY_KEY)) : shown(object.name);
    return { ...object, name, namespace: shown(object.namespace) };
  }

  /** tfk's own words, with this object's names as they may be printed. */
  about(object: ObjectRef, text: string): string {
    const hidden = [object.name, object.namespace].filter((each) => this.isSecretName(each));
    return withoutNames(text, hidden).replaceAll(object.name, () => this.object(object).name);
  }

  /** Someone's message in a note of tfk's, without any value of its object that is not public. */
  quote({ message, object, forms, isOfTemplate }: Quote): Disclosed {
    const secrets = forms.flatMap(secretsIn).flatMap(scalarsIn);
    const values = [...forms.flatMap(contentIn), ...this.evidence.configured.map(({ text }) => text)];
    const unproven = values.filter((text) => !text.split('\n').every((line) => this.isPublic(line)));
    // Unlike an error, a note is not printed without tfk. So a value that reads like prose goes too.
    const rest = this.without(
      message,
      object,
      [...secrets, ...unproven.filter((text) => text.length >= SHORTEST_WORD && !/\s/.test(text))],
      unproven,
    );
    const names = [object.name, object.namespace].filter((name) => !this.isSecretName(name)).flatMap(wordsIn);
    const isKnown = (word: string) => HELM_WORDS.has(word) || names.includes(word) || this.isPublic(word);
    return printable(isOfTemplate ? withProvenWords(rest, (text) => wordsIn(text).every(isKnown)) : rest) as Disclosed;
  }

  /** A provider's error, which plain Terraform prints whole. It loses what is marked, and a new value that may be. */
  error(message: string, object: ObjectRef): Disclosed {
    return this.without(
      message,
      object,
      [],
      this.doubted.map(({ text }) => text),
    ) as Disclosed;
  }

  private without(message: string, object: ObjectRef, secrets: readonly string[], unproven: readonly string[]): string {
    const { marked, markedKeys } = this.evidence;
    return withoutValues(message, {
      secrets: [...secrets, ...marked.map(({ text }) => text)],
      unproven: [...unproven, ...markedKeys.filter((key) => !this.hasPublicWords(key))],
      names: [object.name, object.namespace].filter((name) => name && !this.isSecretName(name)),
      isPublic: (word) => this.isPublic(word),
    });
  }

  private masked(at: At, value: Json, isLive: boolean): Json {
    const isOfSecret = isSecret(at.object) && SECRET_PATHS.some((path) => overlap(path, at.path));
    if (isOfSecret) return WITHHELD;
    const last = at.path.length - 1;
    // An item's name is in its path already.
    const name = isLive && this.showsStep(at, last, false) ? at.steps?.[last] : undefined;
    const visit = (part: Json, path: Path, shape: Shape): Json => {
      if (part === null || (part === name && path.at(-1) === 'name')) return part;
      if (Array.isArray(part)) return part.map((item, index) => visit(item, [...path, index], itemShape(shape)));
      if (!isObject(part)) return this.isPlain(part, path, shape, isLive) ? part : this.publicLinesOf(part);
      const entries = fieldsOf(part).map(([key, each], index) => [
        shape.fields?.has(key) || this.isPublic(key) ? key : `${WITHHELD} ${index + 1}`,
        visit(each, [...path, key], fieldShape(shape, key)),
      ]);
      return Object.fromEntries(entries) as JsonObject;
    };
    return visit(value, at.path, at.shape ?? FREE);
  }

  private publicLinesOf(scalar: Exclude<Json, object | null>): Json {
    const lines = String(scalar).split('\n');
    const kept = lines.map((line) => (this.isPublic(line) ? line : WITHHELD));
    return equal(kept, lines) ? scalar : kept.join('\n');
  }

  /** A live number, boolean, quantity, enum or image, in a field for which nothing is marked. */
  private isPlain(value: Exclude<Json, object | null>, path: Path, shape: Shape, isLive: boolean): boolean {
    const names = path.filter((step) => typeof step === 'string');
    const isOfSchema = typeof value === 'boolean' || value === shape.default || shape.choices?.includes(value);
    const isImage = /(^|\/)(\w+C|c)ontainers\/image$/.test(names.join('/'));
    const isAmount = typeof value !== 'string' || shape.spelling === 'quantity';
    if (!this.evidence.unmarked || !(isOfSchema || isImage || (isLive && isAmount))) return false;
    const stem = stemOf(names.at(-1) ?? '');
    const isMarkedHere = this.doubted.some(({ name }) => name === undefined || (name !== '' && stemOf(name) === stem));
    return !isMarkedHere && !this.isDoubted(String(value));
  }

  private showsStep({ path, steps, stepValues }: At, index: number, isDeclared: boolean): boolean {
    const byDefault: StepValues = { values: index > 0 ? [String((steps ?? path)[index])] : [] };
    const { values = [], isAdded = false } = (stepValues ? stepValues[index] : byDefault) ?? {};
    return values.every((text) => this.isPublic(text) || (isAdded && !isDeclared && !this.isDoubted(text)));
  }

  private isPublic(line: string): boolean {
    if (line.trim() === '') return true;
    const { unmarked } = this.evidence;
    // A line of signs alone counts as one word.
    const isFound =
      wordsIn(line).length > 0 ? this.hasPublicWords(line) : unmarked?.some((text) => text.includes(line.trim()));
    return unmarked !== undefined && isFound === true && !this.holdsMarked(line);
  }

  private hasPublicWords(text: string): boolean {
    return wordsIn(text).every((word) => this.words.has(word));
  }

  private isDoubted(text: string): boolean {
    return this.holdsMarked(text) || wordsIn(text).some((word) => this.doubtedWords.has(word));
  }

  private isSecretName(name: string): boolean {
    const hasMarked = this.evidence.marked.some(
      ({ text }) => text.length >= SHORTEST_PART && name.includes(text.toLowerCase()),
    );
    return (hasMarked || this.holdsMarked(name)) && !this.hasPublicWords(name);
  }

  private holdsMarked(line: string): boolean {
    const candidates = ['', ...new Set(wordsIn(line))].flatMap((word) => this.marked.get(word) ?? []);
    return candidates.some((value) => {
      if (value.length < SHORTEST_PART) return line.split(/[\s"'=,;:()[\]{}]+/).includes(value) || line === value;
      return wordsIn(value).length === 0 ? line.includes(value) : spaced(line).includes(spaced(value));
    });
  }
}

export type Discloses = (provenance: Provenance, resource: ObjectRef | undefined) => Disclosure;

/** For what travels further than the log. A call's provenance has one resource. */
export function everywhere(sensitivity: Sensitivity): Discloses {
  const known = new Map<Provenance, Disclosure>();
  return (provenance, resource) => {
    const disclosure = known.get(provenance) ?? new Disclosure(sensitivity.evidenceOn(provenance, resource));
    if (provenance.type) known.set(provenance, disclosure);
    return disclosure;
  };
}

/** There Terraform prints each new value of a manifest in its `object`, marked or not. */
export const inLog =
  (sensitivity: Sensitivity, { object }: Pick<Config, 'object'>): Discloses =>
  (provenance, resource) =>
    new Disclosure(
      sensitivity.evidenceOn(provenance, resource, provenance.type === 'kubernetes_manifest' && object !== 'hidden'),
    );
