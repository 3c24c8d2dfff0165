import type { ObjectRef } from '../identity/id';
import { ruleAt, rulesFor, type Aliases, type PathRule } from '../rewrite/intent/rules';
import { CATEGORIES, isWarning, type FindingCode } from '../rewrite/view/finding';
import type { NoteCode } from './note-code';

/** What a gate can fail on, the gravest first. */
export const CLASSES = ['failure', 'loss', 'drift', 'unchecked'] as const;
export type WarningClass = (typeof CLASSES)[number];

const NOTES: Record<WarningClass, readonly NoteCode[]> = {
  failure: ['refused', 'immutable', 'conflict', 'exists', 'creates-first', 'two-addresses', 'shared-manager'],
  loss: ['takes-along', 'deletes-data', 'undone', 'changes-addresses', 'removes-former', 'tainted', 'write-only'],
  drift: ['deleted', 'changed-outside', 'chart-held-back', 'crd-not-upgraded', 'stale-dependency', 'stuck'],
  unchecked: ['not-checked', 'no-dry-run', 'not-refreshed', 'unread', 'may-replace', 'unchecked'],
};
const LOST: readonly FindingCode[] = ['undone', 'displaced', 'unplanned'];

export const classOfNote = (code: NoteCode): WarningClass | undefined =>
  CLASSES.find((each) => NOTES[each].includes(code));

export function classOfFinding(code: FindingCode): WarningClass | undefined {
  if (!isWarning({ code })) return undefined;
  return LOST.includes(code) ? 'loss' : 'drift';
}

const OF_FINDINGS = (Object.keys(CATEGORIES) as FindingCode[]).filter(classOfFinding);

/** What an `accept` rule may name as its `code`. */
export const WARNING_CODES: readonly string[] = [
  ...new Set([...Object.values(NOTES).flat(), ...OF_FINDINGS]),
].toSorted();

const NO_OBJECT: ObjectRef = { apiVersion: '', kind: '', namespace: '', name: '' };
/** With one nameless step, `/**` covers the whole object too. */
const WHOLE: Aliases = [['']];

/** The rule that accepts a note. One that is no warning, or about no object, takes a rule that names its code. */
export function acceptanceOfNote(
  { code, warning, object, aliases = [] }: { code: NoteCode; warning: boolean; object?: ObjectRef; aliases?: Aliases },
  accept: readonly PathRule[],
): PathRule | undefined {
  const rules = rulesFor(accept, code).filter((rule) => rule.code !== undefined || (warning && object));
  return ruleAt(rules, object ?? NO_OBJECT, aliases.length > 0 ? aliases : WHOLE);
}
