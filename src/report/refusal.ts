import { messageIn, type Reply } from '../cluster/api';
import { causesIn, rivalsIn } from '../cluster/refusal';
import { toPointer } from '../json/path';
import { parseFieldPath } from '../rewrite/field-path';
import type { Aliases } from '../rewrite/rules';
import { howToAccept, takeFlag } from './advice';
import { nameOf } from './describe';
import type { Note } from './note';
import { redacted, type Quotable } from './redact';
import { printable } from './safe-text';

export const afterConflict = (refusal: Reply): string =>
  `To take the field, run tfk ${takeFlag(rivalsIn(refusal))} apply, or set force_conflicts. To give it up, cover it with an ignore rule.`;

/** The path below which all of a refusal's causes lie. */
function commonPath(refusal: Reply): Aliases {
  const [first = [], ...rest] = causesIn(refusal).map(({ field }) => parseFieldPath(field));
  const parting = first.findIndex(([step], index) => rest.some((path) => path[index]?.[0] !== step));
  return parting < 0 ? first : first.slice(0, parting);
}

/** What a dry run says will become of a write. */
export type Refusal = { readonly rule: 'exists' } | { readonly rule: 'refused' | 'immutable'; readonly reply: Reply };

const LONGEST_MESSAGE = 1000;

export function refusalNote(cluster: string, refusal: Refusal, quotable: Quotable): Note {
  const { object } = quotable;
  const aliases = refusal.rule === 'exists' ? [] : commonPath(refusal.reply);
  const { rule, why, paragraphs } = wordsFor(refusal, quotable);
  const accept = howToAccept(object, toPointer(aliases.map((names) => names.at(-1) ?? '')));
  const summary = printable(`${nameOf(object)}: the apply will fail, because ${why}`);
  return { rule, warning: true, cluster, object, aliases, summary, detail: [...paragraphs, accept].join('\n\n') };
}

function wordsFor(refusal: Refusal, quotable: Quotable): { rule: string; why: string; paragraphs: string[] } {
  if (refusal.rule === 'exists') {
    const { apiVersion, kind, namespace, name } = quotable.object;
    const id = `apiVersion=${apiVersion},kind=${kind},${namespace && `namespace=${namespace},`}name=${name}`;
    return {
      rule: 'exists',
      why: 'it exists already',
      paragraphs: ['Give the manifest another name, or import the object with this id:', `  ${printable(id)}`],
    };
  }
  const { rule, reply } = refusal;
  if (rivalsIn(reply).length > 0) {
    const lines = causesIn(reply).map(({ field, message }) => `  ${printable(`${field}: ${message}`)}`);
    return {
      rule: 'conflict',
      why: 'another field manager owns what it changes',
      paragraphs: [lines.join('\n'), afterConflict(reply)],
    };
  }
  // The server prints a refused struct whole, such as a pod template with its variables.
  const brief = messageIn(reply).replace(
    /(?<=Invalid value: )(?:[\w.]*\{|\[).*?[}\]](?=: [a-z][^"{}]*(?:$|,|\]))/gs,
    '(a structure)',
  );
  const message = redacted(brief.replace(/\n\s*(?:@@|core\.|&?v1\.)[^]*/, ''), quotable);
  const reason =
    message.length > LONGEST_MESSAGE
      ? `${message.slice(0, LONGEST_MESSAGE / 2)} ... ${message.slice(-LONGEST_MESSAGE / 2)}`
      : message;
  return rule === 'immutable'
    ? {
        rule,
        why: 'the server refuses this as an update',
        paragraphs: [
          reason,
          'It would accept a new object. Undo the edit, or destroy and recreate the object with -replace=ADDRESS.',
        ],
      }
    : {
        rule,
        why: 'the server refuses it',
        paragraphs: [reason, 'Change the configuration or what forbids it, unless an earlier step of this apply does.'],
      };
}
