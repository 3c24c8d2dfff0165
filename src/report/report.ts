import { combined, type Config } from '../config/config';
import { groupedBy } from '../grouped';
import { idOf, type ObjectRef } from '../identity/id';
import { fingerprint } from '../json/value';
import type { PathRule } from '../rewrite/intent/rules';
import { rulePathOf, type Finding } from '../rewrite/view/finding';
import type { Change, OtherChange } from './changes';
import { acceptanceOfNote, classOfNote, type WarningClass } from './classes';
import { acceptanceOf, explainLine, toEntry, warningText, withCluster, type Entry } from './describe';
import { Disclosure, type Discloses } from './disclosure';
import { provenanceOf, type Provenance } from './evidence';
import { endedRules, misspeltKinds, unusedRules } from './idle-rules';
import { disclosedNote, type Note, type Remark } from './note';
import { CLASHES } from './note-code';
import { printable } from './safe-text';
import { say } from './say';

/** Where the proxy and the bridge tell what they met. */
export interface Reporter {
  /** Says each distinct text once. */
  notice(text: string): void;
  /** A notice that something went unchecked, so that having no warning proves nothing. */
  unchecked(text: string): void;
}

/** Which run it is. */
export interface Run {
  readonly command: string;
  readonly folder: string;
  readonly workspace: string;
}

/** What a run hands to reports and summaries. */
export interface Results extends Run, Found {
  readonly exitCode: number;
}

export interface Found {
  readonly findings: readonly Entry[];
  readonly notes: readonly Note[];
  readonly changes: readonly Change[];
  /** The hooks that an upgrade renders otherwise. */
  readonly hooks: readonly Change[];
  readonly others: readonly OtherChange[];
  readonly refreshesOnly: boolean;
  /** The servers that the run's provider blocks lead to. */
  readonly clusters: readonly string[];
  /** Terraform itself has failed, so `changes` may lack some. */
  readonly hasFailed: boolean;
  /** Its only errors are the gate's. */
  readonly wasStopped: boolean;
  /** The addresses of the resources with an error. */
  readonly failed: readonly string[];
}

/** What `--strict` fails on, and every total counts. */
export const warningsIn = ({ notes, findings }: Pick<Results, 'notes' | 'findings'>): (Entry | Note)[] =>
  [...notes, ...findings].filter(({ warning }) => warning);

/** What a gate on these classes fails on. */
export const failing = <Each extends Remark>(remarks: readonly Each[], classes: readonly WarningClass[] = []): Each[] =>
  remarks.filter((each) => each.class && classes.includes(each.class) && each.acceptedBy === undefined);

/** One object, as one resource writes it. */
export interface Subject {
  readonly object: ObjectRef;
  /** Two resources may share an object, each with a field manager or a type of its own. */
  readonly writer: string;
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

/** The call in which something was found. */
export interface Source {
  readonly cluster: string;
  readonly provenance: Provenance;
}

/** A finding or a note, with its values. What may be printed of those is known only later, and best once the plan is saved. */
export interface Kept {
  readonly key: string;
  /** With no value in it. */
  readonly bare: Entry | Note;
  readonly provenance: Provenance;
  /** Tells one finding at a path from another that has other values. */
  readonly values?: string;
  readonly worded: (disclosure: Disclosure) => Entry | Note;
}

const NO_CALL: Source = { cluster: '', provenance: provenanceOf('') };
const MOST_WARNINGS_FOR_AN_OBJECT = 10;

export const isNote = (remark: Entry | Note): remark is Note => 'summary' in remark;
const worded = (kept: Kept, disclose: Discloses) =>
  kept.worded(disclose(kept.provenance, kept.bare.release ?? kept.bare.object));
const objectOf = ({ bare: { cluster = '', object } }: Kept) => (object ? idOf(object, cluster) : '');

/** The findings and notes of one run. */
export class Report implements Reporter {
  /** What is no warning stays until the end of the run. */
  private readonly lasting = new Map<string, Kept>();
  /** By subject, the accepted ones too. */
  private readonly warnings = new Map<string, Kept[]>();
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

  /** All that stands. Without `disclose`, it has no value and is not meant for people, as its names may be sensitive. */
  remarks(disclose?: Discloses): Pick<Results, 'findings' | 'notes'> {
    const all = this.standing().map((kept) => (disclose ? worded(kept, disclose) : kept.bare));
    return { findings: all.filter((each): each is Entry => !isNote(each)), notes: all.filter(isNote) };
  }

  notice(text: string): void {
    if (this.isNew(text)) this.print(text);
  }

  unchecked(text: string): void {
    this.notice(text);
    this.note({ code: 'unchecked', warning: true, summary: printable(text), detail: '' });
  }

  /** Keeps a note until the end of the run. Returns it, unless the user has been told before. */
  note(given: Note, source = NO_CALL): Kept[] {
    return this.keep([this.keptNote(given, source)]);
  }

  /** For a note that cannot wait for the end of Terraform's call. */
  announce(given: Note, source = NO_CALL, disclosure = Disclosure.NOTHING): void {
    for (const { summary, detail } of this.wordsOf(this.note(given, source), () => disclosure))
      this.print(`${summary}. ${detail}`);
  }

  /**
   * The warnings among these replace the subject's earlier ones. So `--strict` does not fail the apply that cures what
   * its plan warned of. Returns what the user has not been told yet. With `later`, that is left to `close`, for a later
   * call may replace it, or Terraform would not print it.
   */
  tell(subject: Subject, remarks: Remarks, source: Source, later = false): Kept[] {
    const { object, writer } = subject;
    const all = this.assess(subject, remarks, source);
    const isWarned = ({ bare }: Kept) => bare.warning || bare.acceptedBy !== undefined;
    this.kinds.add(object.kind);
    for (const kept of all) if (!isWarned(kept)) this.lasting.set(kept.key, kept);
    this.warnings.set(idOf(object, source.cluster) + writer, all.filter(isWarned));
    return this.untold(later ? all.filter(({ bare }) => !isNote(bare) && !bare.warning) : all);
  }

  /** Each remark with its class and the rule that accepts it. Nothing is kept. */
  assess({ release, accept = [] }: Subject, remarks: Remarks, source: Source): Kept[] {
    const rules = [...this.config.accept, ...accept];
    const notes = (remarks.notes ?? []).map((note) => this.keptNote({ release, ...note }, source));
    const findings = (remarks.findings ?? []).map((each) =>
      keptFinding(each, acceptanceOf(each, rules), release, source),
    );
    return [...notes, ...findings];
  }

  /** This call has warned of a failure that no rule accepts. */
  foreseesFailure(provenance: Provenance): boolean {
    const isFailure = (kept: Kept) =>
      kept.provenance === provenance && kept.bare.warning && kept.bare.class === 'failure';
    return [...this.warnings.values()].some((all) => all.some(isFailure));
  }

  /** Keeps these until the end of the run, and returns what the user has not been told yet. */
  keep(all: readonly Kept[]): Kept[] {
    for (const kept of all) this.lasting.set(kept.key, kept);
    return this.untold(all);
  }

  /** The words of the warnings and the notes among these. With `--explain`, each also gets a line at once. */
  wordsOf(untold: readonly Kept[], disclose: Discloses): Words[] {
    const naming = (words: Words, about: Entry | Note) => ({
      ...words,
      summary: withCluster(words.summary, about, this.clusters),
    });
    return [...groupedBy(untold, (kept) => [objectOf(kept)]).values()].flatMap((ofObject) => {
      const all = ofObject.map((kept) => worded(kept, disclose));
      for (const each of this.explain ? all : []) {
        if (!isNote(each)) this.print(withCluster(explainLine(each), each, this.clusters));
        else if (each.acceptedBy) this.print(`${each.summary} (accepted by: ${each.acceptedBy})`);
      }
      const notes = all.filter(isNote).filter(({ acceptedBy }) => !acceptedBy);
      const warnings = all.filter((each): each is Entry => !isNote(each) && each.warning);
      const more = warnings.length - MOST_WARNINGS_FOR_AN_OBJECT;
      const ofFindings = warnings.slice(0, MOST_WARNINGS_FOR_AN_OBJECT).map((entry, index) => {
        const { summary, detail } = warningText(entry);
        const isLast = more > 0 && index === MOST_WARNINGS_FOR_AN_OBJECT - 1;
        const hint = isLast ? `tfk --explain lists ${more} more for this object.\n\n` : '';
        return naming({ summary, detail: hint + detail, warning: true }, entry);
      });
      return [...notes.map((note) => naming(note, note)), ...ofFindings];
    });
  }

  /** The last lines of a run. `disclosing` is called only if something is left to tell. */
  async close(last: readonly Note[], disclosing: () => Promise<Discloses>): Promise<void> {
    for (const kept of last.map((note) => this.keptNote(note, NO_CALL))) this.lasting.set(kept.key, kept);
    const untold = this.untold(this.standing());
    const disclose = untold.some(objectOf) ? await disclosing() : () => Disclosure.NOTHING;
    for (const { summary, detail, warning } of this.wordsOf(untold, disclose))
      for (const line of [`${warning ? 'warning' : 'note'}: ${summary}`, ...detail.split('\n').filter(Boolean)])
        this.print(line);
    const { findings, notes } = this.remarks();
    for (const text of misspeltKinds(this.config, [...this.kinds])) this.print(text);
    for (const text of endedRules(this.config)) this.print(text);
    if (this.explain) for (const text of unusedRules(this.config, findings, notes)) this.print(text);
    const additions = findings.filter((entry) => entry.category === 'addition');
    if (additions.length === 0) return;
    const objects = new Set(additions.map((entry) => idOf(entry.object, entry.cluster))).size;
    const hint = this.explain ? '' : ' Run tfk --explain plan to list them.';
    this.print(
      `hid ${count(additions.length, 'addition')} that the cluster made to ${count(objects, 'object')}.${hint}`,
    );
  }

  private standing(): Kept[] {
    const distinct = new Map(
      [...this.lasting.values(), ...[...this.warnings.values()].flat()].map((each) => [each.key, each]),
    );
    const order = (kept: Kept) => (isNote(kept.bare) ? kept.key : objectOf(kept));
    const all = [...distinct.values()].toSorted((a, b) => Number(order(a) > order(b)) - Number(order(a) < order(b)));
    // After a rename the object exists too, but the cure is a moved block and no import.
    const clashing = new Set(all.filter(({ bare }) => CLASHES.some((clash) => clash === bare.code)).map(objectOf));
    return all.filter((kept) => kept.bare.code !== 'exists' || !clashing.has(objectOf(kept)));
  }

  /** It is no warning if an `accept` rule covers it. */
  private keptNote(given: Note, { cluster, provenance }: Source): Kept {
    const rule = acceptanceOfNote(given, this.config.accept);
    const accepted = rule && { warning: false, acceptedBy: rule.source, ruleReason: rule.reason };
    const bare: Note = { ...given, class: classOfNote(given.code), cluster: cluster || given.cluster, ...accepted };
    return {
      key: `${bare.cluster} ${bare.summary}`,
      bare,
      provenance,
      worded: (disclosure) => disclosedNote(bare, disclosure),
    };
  }

  private untold(all: readonly Kept[]): Kept[] {
    const isWorthTelling = ({ bare }: Kept) => bare.warning || this.explain || (isNote(bare) && !bare.acceptedBy);
    return all.filter((kept) => isWorthTelling(kept) && this.isNew(`remark ${kept.key} ${kept.values}`));
  }

  private isNew(text: string): boolean {
    if (this.told.has(text)) return false;
    this.told.add(text);
    return true;
  }
}

function keptFinding(
  finding: Finding,
  accepted: PathRule | undefined,
  release: ObjectRef | undefined,
  source: Source,
): Kept {
  const { cluster, provenance } = source;
  const toWords = (disclosure: Disclosure): Entry => ({
    ...toEntry(cluster, finding, accepted, disclosure),
    release: release && disclosure.object(release),
  });
  const key = `${idOf(finding.object, cluster)} ${finding.code} ${rulePathOf(finding)}`;
  const values = fingerprint([finding.declared ?? null, finding.live ?? null, finding.manager ?? null]);
  return { key, values, provenance, bare: toWords(Disclosure.NOTHING), worded: toWords };
}

export const count = (n: number, noun: string): string => `${n} ${noun}${n === 1 ? '' : 's'}`;
