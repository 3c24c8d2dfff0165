import { messageIn, type Reply } from '../cluster/api';
import { causesIn, rivalsIn } from '../cluster/refusal';
import { toPointer } from '../json/path';
import type { Maybe } from '../json/value';
import { resolveFieldPath } from '../rewrite/field-path';
import type { Aliases } from '../rewrite/rules';
import { howToAccept, takeFlag } from './advice';
import { nameOf } from './describe';
import type { Note, NoteCode } from './note';
import { redacted, type Quotable } from './redact';
import { printable } from './safe-text';

export const afterConflict = (refusal: Reply): string =>
  `To take the field, run tfk ${takeFlag(rivalsIn(refusal))} apply, or set force_conflicts. To give it up, cover it with an ignore rule.`;
const AFTER_PARTIAL_CONFLICT =
  'To take the field, set force = true. A destroy then removes it, and does not put the old value back.';

/** The path below which all of a refusal's causes lie. */
function commonPath(refusal: Reply, forms: readonly Maybe[]): Aliases {
  const [first = [], ...rest] = causesIn(refusal).map(({ field }) => resolveFieldPath(field, forms));
  const parting = first.findIndex(([step], index) => rest.some((path) => path[index]?.[0] !== step));
  return parting < 0 ? first : first.slice(0, parting);
}

const pointerOf = (aliases: Aliases) => toPointer(aliases.map((names) => names.at(-1) ?? ''));

/** What a dry run says will become of a write. */
export type ForeseenFailure =
  | { readonly code: 'exists'; readonly id?: string }
  | { readonly code: 'refused' | 'immutable'; readonly refusal: Reply; readonly isPartial?: boolean };

const LONGEST_MESSAGE = 1000;

export function failureNote(cluster: string, failure: ForeseenFailure, quotable: Quotable): Note {
  const { object } = quotable;
  const aliases = failure.code === 'exists' ? [] : commonPath(failure.refusal, quotable.forms);
  const { code, why, paragraphs } = wordsFor(failure, quotable);
  const accept = howToAccept(object, pointerOf(aliases));
  const summary = printable(`${nameOf(object)}: the apply will fail, because ${why}`);
  return { code, warning: true, cluster, object, aliases, summary, detail: [...paragraphs, accept].join('\n\n') };
}

function wordsFor(failure: ForeseenFailure, quotable: Quotable): { code: NoteCode; why: string; paragraphs: string[] } {
  if (failure.code === 'exists') {
    const { apiVersion, kind, namespace, name } = quotable.object;
    const id =
      failure.id ?? `apiVersion=${apiVersion},kind=${kind},${namespace && `namespace=${namespace},`}name=${name}`;
    return {
      code: 'exists',
      why: 'it exists already',
      paragraphs: ['Give the object another name, or import it with this id:', `  ${printable(id)}`],
    };
  }
  const { code, refusal } = failure;
  if (rivalsIn(refusal).length > 0) {
    const lines = causesIn(refusal).map(
      ({ field, message }) => `  ${printable(`${pointerOf(resolveFieldPath(field, quotable.forms))}: ${message}`)}`,
    );
    return {
      code: 'conflict',
      why: 'another field manager owns what it changes',
      paragraphs: [lines.join('\n'), failure.isPartial ? AFTER_PARTIAL_CONFLICT : afterConflict(refusal)],
    };
  }
  // The server prints a refused struct whole, such as a pod template with its variables.
  const brief = messageIn(refusal)
    .replace(/(?<=Invalid value: )"(?:\{|map\[)(?:[^"\\]|\\.)*"/gs, '(a structure)')
    .replace(/(?<=Invalid value: )(?:[\w.]*\{|\[).*?[}\]](?=: [a-z][^"{}]*(?:$|,|\]))/gs, '(a structure)');
  const message = redacted(brief.replace(/\n\s*(?:@@|core\.|&?v1\.)[^]*/, ''), quotable);
  const reason =
    message.length > LONGEST_MESSAGE
      ? `${message.slice(0, LONGEST_MESSAGE / 2)} ... ${message.slice(-LONGEST_MESSAGE / 2)}`
      : message;
  return code === 'immutable'
    ? {
        code,
        why: 'the server refuses this as an update',
        paragraphs: [
          reason,
          'It would accept a new object. Undo the edit, or destroy and recreate the object with -replace=ADDRESS.',
        ],
      }
    : {
        code,
        why: 'the server refuses it',
        paragraphs: [reason, 'Change the configuration or what forbids it, unless an earlier step of this apply does.'],
      };
}
