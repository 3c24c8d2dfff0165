import type { ObjectRef } from '../identity/id';
import type { Aliases } from '../rewrite/intent/rules';
import { howToAccept } from './advice';
import type { WarningClass } from './classes';
import { Disclosure } from './disclosure';
import type { NoteCode } from './note-code';

/** What a finding's entry and a note have in common. */
export interface Remark {
  /** Whether `--strict` fails on it. */
  readonly warning: boolean;
  /** What a gate goes by. A note that nothing fails on has none. */
  readonly class?: WarningClass;
  readonly cluster?: string;
  readonly object?: ObjectRef;
  /** The release that the object belongs to. */
  readonly release?: ObjectRef;
  readonly acceptedBy?: string;
  readonly ruleReason?: string;
  /** The resource's address in Terraform. */
  readonly address?: string;
}

/** Something that the user has to know, and that is no difference at a path.  */
export interface Note extends Remark {
  readonly code: NoteCode;
  readonly summary: string;
  readonly detail: string;
  /** What an `accept` rule must cover. By default the whole object. */
  readonly aliases?: Aliases;
  /** The suggested rules are about these, in place of the note's own object. */
  readonly lost?: readonly ObjectRef[];
  readonly replacedBy?: string;
  /** The same note, with the values that may be printed. Without it, the texts above have none. */
  readonly worded?: (disclosure: Disclosure) => Note;
}

/** A note whose words hold a value, a path or someone's message. */
export const quoting = (worded: (disclosure: Disclosure) => Note): Note => ({
  ...worded(Disclosure.NOTHING),
  worded,
});

export function disclosedNote({ worded, aliases: _, lost, ...note }: Note, disclosure: Disclosure): Note {
  const { object, release } = note;
  const { summary, detail } = worded?.(disclosure) ?? note;
  const subjects = (lost ?? (object ? [object] : [])).map((each) => disclosure.object(each));
  const shown = (text: string) =>
    [object, release].reduce((rest, each) => (each ? disclosure.about(each, rest) : rest), text);
  const names = { object: object && disclosure.object(object), release: release && disclosure.object(release) };
  // A rule would let the plan pass, and the apply would still fail.
  const rule = note.warning && note.class !== 'failure' && subjects.length > 0 && howToAccept(subjects, note.code);
  return { ...note, ...names, summary: shown(summary), detail: [shown(detail), rule].filter(Boolean).join('\n\n') };
}
