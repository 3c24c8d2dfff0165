import { combined, type Config } from '../config/config';
import { idOf, type ObjectRef } from '../identity/id';
import { isWarning, type Finding } from '../rewrite/view/finding';
import { ruleAt, type PathRule } from '../rewrite/intent/rules';
import type { Change } from './changes';
import { explainLine, toEntry, warningText, withCluster, type Entry } from './describe';
import type { Exposure } from './disclosure';
import { misspeltKinds, unusedRules } from './idle-rules';
import { CLASHES, type Note } from './note';
import { printable } from './safe-text';

/** tfk's own words go to stderr, behind a prefix that no line of a plan has. */
export function say(text: string): void {
  console.error('%s', `tfk: ${printable(text)}`);
}

/** Where the proxy and the bridge tell what they met. */
export interface Reporter {
  /** Says each distinct text once. */
  notice(text: string): void;
  /** A notice that something went unchecked, so that having no warning proves nothing. */
  unchecked(text: string): void;
}

/** What a run hands to reports and summaries. */
export interface Results {
  readonly command: string;
  readonly exitCode: number;
  readonly findings: readonly Entry[];
  readonly notes: readonly Note[];
  readonly changes: readonly Change[];
  /** The servers that the run's provider blocks lead to. */
  readonly clusters: readonly string[];
  /** Terraform itself has failed, so `changes` may lack some. */
  readonly hasFailed: boolean;
  /** The addresses of the resources with an error. */
  readonly failed: readonly string[];
}

/** What `--strict` fails on, and every total counts. */
export const warningsIn = ({ notes, findings }: Pick<Results, 'notes' | 'findings'>): (Entry | Note)[] =>
  [...notes, ...findings].filter(({ warning }) => warning);

/** One object, as one resource writes it. */
export interface Subject {
  readonly cluster: string;
  readonly object: ObjectRef;
  /** Two resources may share an object, each with a field manager or a type of its own. */
  readonly writer: string;
  readonly exposure: Exposure;
  readonly release?: ObjectRef;
  /** Beside those of the configuration. */
  readonly accept?: readonly PathRule[];
}

/** What a refresh, a plan or an apply has to say about a subject. */
export interface Remarks {
  readonly findings?: readonly Finding[];
  readonly notes?: readonly Note[];
}

export type Words = Pick<Note, 'summary' | 'detail' | 'warning'>;

/** An object's warnings, the accepted ones too. */
interface Warnings {
  readonly entries: readonly Entry[];
  readonly notes: readonly Note[];
}

const MOST_WARNINGS_FOR_AN_OBJECT = 10;

/** The findings and notes of one run. */
export class Report implements Reporter {
  /** What is no warning stays until the end of the run. */
  private readonly lastingEntries = new Map<string, Entry>();
  private readonly lastingNotes = new Map<string, Note>();
  private readonly warnings = new Map<string, Warnings>();
  private readonly kinds = new Set<string>();
  private readonly told = new Set<string>();
  /** Manifests went through a provider block that is not routed, so having no warning proves nothing. */
  missedManifests = false;
  readonly clusters: string[] = [];

  constructor(
    private readonly explain: boolean,
    private readonly print: (text: string) => void = say,
    private readonly config: Config = combined([]),
  ) {}

  get entries(): Entry[] {
    const ofWarnings = [...this.warnings.values()].flatMap(({ entries }) => entries);
    const distinct = new Map([...this.lastingEntries.values(), ...ofWarnings].map((each) => [keyOfEntry(each), each]));
    return sortedBy([...distinct.values()], ({ cluster, object }) => idOf(object, cluster));
  }

  get notes(): Note[] {
    const ofWarnings = [...this.warnings.values()].flatMap(({ notes }) => notes);
    const distinct = new Map([...this.lastingNotes.values(), ...ofWarnings].map((each) => [keyOfNote(each), each]));
    const all = sortedBy([...distinct.values()], keyOfNote);
    // After a rename the object exists too, but the cure is a moved block and no import.
    const clashing = new Set(all.filter(({ code }) => CLASHES.some((clash) => clash === code)).map(objectOfNote));
    return all.filter((note) => note.code !== 'exists' || !clashing.has(objectOfNote(note)));
  }

  notice(text: string): void {
    if (this.isNew(text)) this.print(text);
  }

  unchecked(text: string): void {
    this.notice(text);
    this.note({ code: 'unchecked', warning: true, summary: printable(text), detail: '' });
  }

  /** Keeps a note until the end of the run. Returns its words, unless the user has been given them before. */
  note(given: Note): Words[] {
    const note = this.judged(given);
    this.lastingNotes.set(keyOfNote(note), note);
    return this.untoldNotes([note]);
  }

  /** For a note that cannot wait for the end of Terraform's call. */
  announce(given: Note): void {
    for (const { summary, detail } of this.note(given)) this.print(`${summary}. ${detail}`);
  }

  /**
   * The warnings among these replace the subject's earlier ones. So `--strict` does not fail the apply that cures what
   * its plan warned of. Returns the words that the user has not been given yet.
   */
  tell(subject: Subject, remarks: Remarks): Words[] {
    const { entries, notes } = this.replace(subject, remarks);
    return [...this.untoldNotes(notes), ...this.untoldEntries(entries)];
  }

  /** Like `tell`, for warnings that a later call may replace, or that Terraform would not print. `close` tells those that stand. */
  hold(subject: Subject, remarks: Remarks): void {
    const { entries } = this.replace(subject, remarks);
    this.untoldEntries(entries.filter(({ warning }) => !warning));
  }

  /** Returns all the remarks, in the form that is safe to print. */
  private replace({ cluster, object, writer, exposure, release, accept = [] }: Subject, remarks: Remarks): Warnings {
    const warnings = { entries: [] as Entry[], notes: [] as Note[] };
    this.kinds.add(object.kind);
    const rules = [...this.config.accept, ...accept];
    const entries = (remarks.findings ?? []).map((finding) => {
      const entry = { ...toEntry(cluster, finding, rules, exposure), release };
      if (isWarning(finding)) warnings.entries.push(entry);
      else this.lastingEntries.set(keyOfEntry(entry), entry);
      return entry;
    });
    const notes = (remarks.notes ?? []).map((given) => {
      const note = this.judged({ ...given, cluster: cluster || undefined, release });
      if (given.warning) warnings.notes.push(note);
      else this.lastingNotes.set(keyOfNote(note), note);
      return note;
    });
    this.warnings.set(idOf(object, cluster) + writer, warnings);
    return { entries, notes };
  }

  /** The note, as no warning if an `accept` rule covers it. */
  private judged({ aliases = [], ...note }: Note): Note {
    if (!note.warning || !note.object) return note;
    // With one nameless step, `/**` covers the whole object too.
    const rule = ruleAt(this.config.accept, note.object, aliases.length > 0 ? aliases : [['']]);
    return rule ? { ...note, warning: false, acceptedBy: rule.source, ruleReason: rule.reason } : note;
  }

  private untoldNotes(notes: readonly Note[]): Words[] {
    const untold = notes.filter((note) => this.isNew(`note ${keyOfNote(note)}`));
    for (const { summary, acceptedBy } of untold)
      if (acceptedBy && this.explain) this.print(`${summary} (accepted by: ${acceptedBy})`);
    const standing = untold.filter(({ acceptedBy }) => !acceptedBy);
    return standing.map((note) => this.naming(note, note));
  }

  private untoldEntries(entries: readonly Entry[]): Words[] {
    const worthTelling = entries.filter(({ warning }) => warning || this.explain);
    const untold = worthTelling.filter((entry) => this.isNew(`${entry.cluster} ${explainLine(entry)}`));
    if (this.explain) for (const entry of untold) this.print(withCluster(explainLine(entry), entry, this.clusters));
    const warnings = untold.filter(({ warning }) => warning);
    const words = warnings
      .slice(0, MOST_WARNINGS_FOR_AN_OBJECT)
      .map((entry) => this.naming({ ...warningText(entry), warning: true }, entry));
    const [last, more] = [words.at(-1), warnings.length - words.length];
    if (!last || more === 0) return words;
    return words.with(words.length - 1, {
      ...last,
      detail: `tfk --explain lists ${more} more for this object.\n\n${last.detail}`,
    });
  }

  /** The last lines of a run. */
  close(last: readonly Note[] = []): void {
    for (const note of last) this.lastingNotes.set(keyOfNote(note), note);
    const { entries } = this;
    const additions = entries.filter((entry) => entry.category === 'addition');
    const ofEntries = [...this.warnings.values()].flatMap((each) => this.untoldEntries(each.entries));
    for (const { summary, detail, warning } of [...this.untoldNotes(this.notes), ...ofEntries])
      for (const line of [`${warning ? 'warning' : 'note'}: ${summary}`, ...detail.split('\n').filter(Boolean)])
        this.print(line);
    for (const text of misspeltKinds(this.config, [...this.kinds])) this.print(text);
    if (this.explain) for (const text of unusedRules(this.config, entries, this.notes)) this.print(text);
    if (additions.length === 0) return;
    const objects = new Set(additions.map((entry) => idOf(entry.object, entry.cluster))).size;
    const hint = this.explain ? '' : ' Run tfk --explain plan to list them.';
    this.print(
      `hid ${count(additions.length, 'addition')} that the cluster made to ${count(objects, 'object')}.${hint}`,
    );
  }

  private naming(words: Words, about: { cluster?: string }): Words {
    return { ...words, summary: withCluster(words.summary, about, this.clusters) };
  }

  private isNew(text: string): boolean {
    if (this.told.has(text)) return false;
    this.told.add(text);
    return true;
  }
}

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`;

const keyOfEntry = ({ cluster, object, code, rulePath }: Entry) => `${idOf(object, cluster)} ${code} ${rulePath}`;
const keyOfNote = ({ cluster, summary }: Note) => `${cluster} ${summary}`;
const objectOfNote = ({ cluster = '', object }: Note) => object && idOf(object, cluster);

function sortedBy<T>(items: readonly T[], keyOfItem: (item: T) => string): T[] {
  const keyed = items.map((item) => ({ item, key: keyOfItem(item) }));
  return keyed.toSorted((a, b) => Number(a.key > b.key) - Number(a.key < b.key)).map(({ item }) => item);
}
