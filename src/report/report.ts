import { toPointer } from '../json/path';
import type { Finding } from '../rewrite/finding';
import { combined, RULE_LISTS, type Config } from '../config/config';
import { ruleAt, type PathRule } from '../rewrite/rules';
import { groupOf, type ObjectRef } from '../rewrite/intent';
import { explainLine, toEntry, type Entry } from './describe';
import type { Exposure } from './disclosure';
import type { Note } from './note';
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
}

/** The findings of one run. */
export class Report implements Reporter {
  private readonly byObject = new Map<string, Map<string, Entry>>();
  private readonly noted = new Map<string, Note>();
  private readonly deferred: Note[] = [];
  private readonly told = new Set<string>();
  /** Manifests went through a provider block that is not routed, so having no warning proves nothing. */
  missedManifests = false;

  constructor(
    private readonly explain: boolean,
    private readonly print: (text: string) => void = say,
    private readonly config: Config = combined([]),
  ) {}

  get entries(): Entry[] {
    const objects = [...this.byObject].toSorted(([a], [b]) => (a < b ? -1 : 1));
    return objects.flatMap(([, entries]) => [...entries.values()]);
  }

  get notes(): Note[] {
    return [...this.noted].toSorted(([a], [b]) => (a < b ? -1 : 1)).map(([, note]) => note);
  }

  notice(text: string): void {
    if (this.isNew(text)) this.print(text);
  }

  unchecked(text: string): void {
    this.notice(text);
    this.note({ rule: 'unchecked', warning: true, summary: printable(text), detail: '' });
  }

  /** Returns it, unless the user has been given it before. */
  note(given: Note | undefined): Note[] {
    if (!given) return [];
    const { aliases = [], ...note } = given;
    const key = `${note.cluster} ${note.summary}`;
    // With one nameless step, `/**` covers the whole object too.
    const rule =
      note.warning && note.object && ruleAt(this.config.accept, note.object, aliases.length > 0 ? aliases : [['']]);
    this.noted.set(key, rule ? { ...note, warning: false, acceptedBy: rule.source, ruleReason: rule.reason } : note);
    if (!this.isNew(`note ${key}`)) return [];
    if (rule && this.explain) this.print(`${note.summary} (accepted by: ${rule.source})`);
    return rule ? [] : [note];
  }

  /** For a note that cannot wait for the end of Terraform's call. */
  announce(given: Note): void {
    for (const { summary, detail } of this.note(given)) this.print(`${summary}. ${detail}`);
  }

  /** For a note that may be retracted in a moment, or that Terraform would not print. The end of the run tells it. */
  defer(note: Note): void {
    this.deferred.push(...this.note(note));
  }

  /** Returns the warnings that the user has not been given yet. */
  record(
    cluster: string,
    findings: readonly Finding[],
    accepted: readonly PathRule[] = [],
    exposure: Exposure = 'clear',
  ): Entry[] {
    const accept = [...this.config.accept, ...accepted];
    return findings.flatMap((finding) => {
      const entry = toEntry(cluster, finding, accept, exposure);
      const key = keyOf(cluster, entry.object);
      const entries = this.byObject.get(key) ?? new Map<string, Entry>();
      this.byObject.set(key, entries.set(`${entry.rule} ${entry.rulePath}`, entry));
      const line = explainLine(entry);
      if (!(entry.warning || this.explain) || !this.isNew(`${cluster} ${line}`)) return [];
      if (this.explain) this.print(line);
      return entry.warning ? [entry] : [];
    });
  }

  /** Takes back warnings that this run is curing, so that `--strict` does not fail the run with the fix. */
  retract(cluster: string, object: ObjectRef, cured: (warning: { rule: string }) => boolean): void {
    const entries = this.byObject.get(keyOf(cluster, object));
    for (const [key, entry] of entries ?? []) if (warned(entry) && cured(entry)) entries?.delete(key);
    for (const [key, note] of this.noted) {
      const same = note.object && keyOf(note.cluster ?? '', note.object) === keyOf(cluster, object);
      if (same && warned(note) && cured(note)) this.noted.delete(key);
    }
  }

  /** The last lines of a run. */
  close(): void {
    const { entries } = this;
    const additions = entries.filter((entry) => entry.category === 'addition');
    for (const { summary, detail } of this.deferred.filter((note) => this.notes.includes(note)))
      for (const line of [`warning: ${summary}`, ...detail.split('\n').filter(Boolean)]) this.print(line);
    if (this.explain) this.tellUnusedRules();
    if (additions.length === 0) return;
    const objects = new Set(additions.map((entry) => keyOf(entry.cluster, entry.object))).size;
    const hint = this.explain ? '' : ' Run tfk --explain plan to list them.';
    this.print(
      `hid ${count(additions.length, 'addition')} that the cluster made to ${count(objects, 'object')}.${hint}`,
    );
  }

  private tellUnusedRules(): void {
    const ofEntries = this.entries.flatMap(({ ignoredBy, acceptedBy, takenBy }) => [ignoredBy, acceptedBy, takenBy]);
    const used = new Set([...ofEntries, ...this.notes.map(({ acceptedBy, replacedBy }) => acceptedBy ?? replacedBy)]);
    for (const list of RULE_LISTS) {
      for (const { source, path } of this.config[list].filter((rule) => !used.has(rule.source)))
        this.print(`the ${list} rule at ${source}${path.length > 0 ? ` (${toPointer(path)})` : ''} matched nothing`);
    }
  }

  private isNew(text: string): boolean {
    return this.told.size < this.told.add(text).size;
  }
}

const warned = ({ warning, acceptedBy }: Entry | Note) => warning || acceptedBy !== undefined;

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`;

const keyOf = (cluster: string, object: ObjectRef) =>
  JSON.stringify([cluster, object.kind, object.namespace, object.name, groupOf(object)]);
