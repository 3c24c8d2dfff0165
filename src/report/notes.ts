import { groupedBy } from '../grouped';
import { idOf, refOf, type ObjectRef } from '../identity/id';
import type { JsonObject } from '../json/value';
import type { PathRule } from '../rewrite/intent/rules';
import type { Place } from '../rewrite/walk/place';
import { ruleToPaste } from './advice';
import type { Change } from './changes';
import { acceptanceOfNote } from './classes';
import { nameOf } from './describe';
import { Disclosure, type At, type Quote } from './disclosure';
import { holdups } from './holdups';
import { disclosedNote, quoting, type Note } from './note';
import type { Clash, NoteCode } from './note-code';
import { count } from './report';
import { printable } from './safe-text';
import { UNCHECKED } from './unchecked';

// The words of each note. Those of a foreseen failure are in `refusal.ts`.

export function warningAbout(object: ObjectRef, code: NoteCode, what: string, detail: string): Note {
  return { ...noteAbout(object, code, what, detail), warning: true };
}

/** A note about an object that does not fail `--strict`. */
export function noteAbout(object: ObjectRef, code: NoteCode, what: string, detail: string): Note {
  return { code, warning: false, object, summary: printable(nameOf(object) + what), detail };
}

type Wording = [code: NoteCode, what: string, detail: string];
export const warningOf =
  (...wording: Wording) =>
  (object: ObjectRef) =>
    warningAbout(object, ...wording);
export const noteOf =
  (...wording: Wording) =>
  (object: ObjectRef) =>
    noteAbout(object, ...wording);

const CLASH_WORDS: Record<Clash, [what: string, detail: string]> = {
  'two-addresses': [
    ' is managed by two resources',
    'Each undoes the other, and destroying either deletes it. Keep one, and forget the other with a removed block. If a loop repeats it, key for_each by kind and name.',
  ],
  'changes-addresses': [
    ' is deleted under one address, and wanted under another',
    'It loses what it holds, and the delete may come last. Add a moved block. If count numbers the documents, use for_each with the kind and name as its key.',
  ],
  'shared-manager': [
    ' is written by two resources under one field manager',
    'Each apply removes what the other wrote. Give each of them a field_manager of its own.',
  ],
};

export const clashOver = (object: ObjectRef, clash: Clash): Note => warningAbout(object, clash, ...CLASH_WORDS[clash]);

export const mayBeReplaced = warningOf(
  'may-replace',
  ' may yet be replaced, because its name is not known until the apply',
  'This plan shows an update. If the manifest turns out to name another object, the apply stops before it writes that, and the next plan destroys this one. Keep unknown values out of what gives the manifest its kind, namespace and name.',
);

export const createsFirst = warningOf(
  'creates-first',
  ': the apply will fail, because its replacement is created first, under the same name',
  'This resource, or one that depends on it, has create_before_destroy. Remove that, or give the object a new name.',
);

/** With a `replace` rule, the warning of an `immutable` field becomes this note. */
export const replacedByRule = (immutable: Note, object: ObjectRef, { source, reason }: PathRule): Note =>
  quoting((disclosure) => ({
    ...immutable,
    code: 'replaced',
    warning: false,
    summary: printable(`${nameOf(object)} is replaced, as the rule at ${source} allows`),
    detail: disclosedNote(immutable, disclosure).detail.split('\n', 1).join(),
    replacedBy: source,
    ruleReason: reason,
  }));

export const undoesControllers = (object: ObjectRef, managers: string[]): Note =>
  noteAbout(
    object,
    'controller-field',
    `: this plan undoes what ${managers.join(' and ')} wrote`,
    `To leave those fields alone, add to .tfk.yaml:${ruleToPaste('ignore', object, { typed: 'true', managers })}`,
  );

/** Each of these places is Terraform's, or was. */
const pathsOf = (object: ObjectRef, places: readonly Place[], disclosure: Disclosure) =>
  places.map((place) => disclosure.path({ ...place, object }, true));

export const removalsUnchecked = (object: ObjectRef, places: readonly Place[]): Note =>
  quoting((disclosure) =>
    noteAbout(
      object,
      'not-checked',
      `: this plan keeps ${pathsOf(object, places, disclosure).join(', ')}, which left the configuration`,
      'Only a dry run tells whether that is the default. A plan with known values, by a user who may write, removes what is not.',
    ),
  );

export interface TakenPath {
  readonly place: Omit<At, 'object'>;
  readonly managers: readonly string[];
  readonly fate: 'goes' | 'changes' | 'stays' | 'unknown';
}

const MOST_LISTED = 10;

/** Each item gets an indented line of its own, which Terraform does not wrap. */
export function listOf(items: readonly string[], most = MOST_LISTED): string {
  const more = items.length > most ? [`and ${items.length - most} more`] : [];
  return [...items.slice(0, most), ...more].map((item) => `  ${printable(item)}`).join('\n');
}

export const takesFields = (object: ObjectRef, fields: readonly TakenPath[]): Note =>
  quoting((disclosure) => takeoverNote(object, fields, disclosure));

function takeoverNote(object: ObjectRef, fields: readonly TakenPath[], disclosure: Disclosure): Note {
  const pathsThat = (fate: TakenPath['fate']) =>
    fields.filter((each) => each.fate === fate).map(({ place }) => disclosure.path({ ...place, object }, false));
  const listed = (words: string, paths: string[]) => (paths.length > 0 ? [`${words}:\n${listOf(paths)}`] : []);
  const managers = [...new Set(fields.flatMap((each) => each.managers))].join(' and ');
  const staying = pathsThat('stays').length;
  const paragraphs = [
    ...listed('Removed', pathsThat('goes')),
    ...listed('Set to the declared value, or to the default', pathsThat('changes')),
    ...listed('Removed unless declared', pathsThat('unknown')),
    ...(staying > 0 ? [`The value stays in ${count(staying, 'field')}, and only the owner changes.`] : []),
  ];
  const summary = printable(`${nameOf(object)}: this update takes ${count(fields.length, 'field')} from ${managers}`);
  return { code: 'takes', warning: false, object, summary, detail: paragraphs.join('\n\n') };
}

export const changesAreIgnored = noteOf(
  'changes-ignored',
  ' has drifted or has fields to take, and ignore_changes covers its object',
  'If it covers the manifest too, Terraform allows no update. To ignore edits of the code alone, use ignore_changes = [manifest].',
);

export const isGone = noteOf('gone', ' has been deleted', '');

export const kindIsMissing = ({ apiVersion, kind }: ObjectRef, seconds: number): Note => ({
  code: 'missing-kind',
  warning: false,
  summary: printable(`the cluster has no ${apiVersion} ${kind} yet`),
  detail: `The apply waits up to ${seconds} s for its definition. Until then, these manifests cannot be checked.`,
});

export const dryRunWithheld = (cluster: string, apiVersion: string): Note => ({
  code: 'no-dry-run',
  warning: false,
  cluster,
  summary: printable(`writes to ${apiVersion} went unchecked`),
  detail:
    'An aggregated API server serves it, and may take a dry run for a real write. So no refusal is foreseen, and differences that only the server can judge show in the plan.',
});

export const NOT_REFRESHED: Note = {
  code: 'not-refreshed',
  warning: false,
  summary: 'resources were not refreshed, because their cluster or its login is not known until the apply',
  detail: 'They keep their state. This plan shows your edits to them, and the next plan shows any drift.',
};

export const TOKEN_EXPIRED: Note = {
  code: 'token-expired',
  warning: false,
  summary: 'the cluster refuses the token in this saved plan, which has most likely expired',
  detail:
    'Plan again. To end this for good, give the provider an exec block in place of its token: that logs in afresh for the apply.',
};

const codeOfCause = (cause: string): NoteCode => (cause === UNCHECKED.forbidden ? 'no-dry-run' : 'not-checked');

export type Unchecked = Pick<Change, 'object' | 'release' | 'notChecked' | 'outcome'>;

/** One note for each cause. A change that has been applied or accepted needs none, and nor does a refusal that is `told`. */
export function uncheckedNotes(
  changes: readonly Unchecked[],
  told: readonly Note[] = [],
  accept: readonly PathRule[] = [],
): Note[] {
  const warned = new Set(
    told.flatMap(({ object, warning, acceptedBy }) => (object && (warning || acceptedBy) ? idOf(object) : [])),
  );
  const byCause = groupedBy(changes, ({ object, release = object, notChecked, outcome }) => {
    if (!notChecked || outcome) return [];
    const note = { code: codeOfCause(notChecked), warning: false };
    if ([object, release].some((each) => acceptanceOfNote({ ...note, object: each }, accept))) return [];
    if (notChecked !== UNCHECKED.refused) return [notChecked];
    // A later plan of the object's definition has withdrawn the warning.
    return warned.has(idOf(object)) ? [] : [UNCHECKED.needsMore];
  });
  return [...byCause].map(([cause, { length }]) => ({
    code: codeOfCause(cause),
    warning: false,
    summary: printable(`${length === 1 ? '1 change was' : `${length} changes were`} not checked, because ${cause}`),
    detail: '',
  }));
}

export const cannotRead = (what: string, cause: string): Note => ({
  code: 'unread',
  warning: false,
  summary: printable(`tfk cannot read the ${what}, because ${cause}`),
  detail: 'What rests on it is not checked, and the summary may lack addresses and values.',
});

export const serverWarns = (quote: Quote): Note =>
  quoting((disclosure) =>
    noteAbout(quote.object, 'server-warning', `: the server warns: ${disclosure.quote(quote)}`, ''),
  );

export const removesFormerKeys = (object: ObjectRef, places: readonly Place[], isSure: boolean): Note =>
  quoting((disclosure) =>
    warningAbout(
      object,
      'removes-former',
      `: this plan removes what ${isSure ? 'was' : 'may have been'} there before Terraform overwrote it`,
      `${listOf(pathsOf(object, places, disclosure))}\n\nThe earlier value does not come back. To keep the present one, use a removed block with destroy = false.`,
    ),
  );

/** A rule that names one of the `others` with this code accepts just that one, and none that comes later. */
export function takesAlong(
  object: ObjectRef,
  others: readonly ObjectRef[],
  which: string,
  accept: readonly PathRule[],
): Note[] {
  const rules = accept.filter(({ code }) => code === 'takes-along');
  const isAccepted = (each: ObjectRef) =>
    acceptanceOfNote({ code: 'takes-along', warning: true, object: each }, rules) !== undefined;
  const lost = others.filter((each) => !isAccepted(each));
  const ofLost = quoting((disclosure) =>
    warningAbout(
      object,
      'takes-along',
      `: deleting it also deletes ${count(lost.length, 'object')} that ${which}`,
      `${listOf(lost.map((each) => nameOf(disclosure.object(each))))}\n\nTo keep those, move them elsewhere before the apply. Or keep this one, and forget it with a removed block that has destroy = false.`,
    ),
  );
  const ofAccepted = others
    .filter(isAccepted)
    .map((each) => warningAbout(each, 'takes-along', ` goes with its ${object.kind}`, ''));
  return [...(lost.length > 0 ? [{ ...ofLost, lost }] : []), ...ofAccepted];
}

export const contentsUnchecked = noteOf(
  'not-checked',
  ': not all that its deletion takes along could be listed',
  'This user may not list every kind, the server for one of them does not answer, or the state cannot be read.',
);

export const rolloutIsStuck = (live: JsonObject): Note =>
  quoting((disclosure) =>
    warningAbout(
      refOf(live),
      'stuck',
      ': its rollout is stuck, and no plan shows that',
      `${holdups(live, [], disclosure) || 'Not all of its pods have the new template.'}\n\nSee why with kubectl describe. Then mend the configuration, or go back to the last one that worked.`,
    ),
  );
