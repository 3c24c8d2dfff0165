import { messageIn, type Reply } from '../cluster/api';
import { causesIn, rivalsIn, saysExists } from '../cluster/refusal';
import type { Maybe } from '../json/value';
import type { Aliases } from '../rewrite/intent/rules';
import { resolveFieldPath } from '../rewrite/schema/field-path';
import { fieldShape, FREE, type Shape } from '../rewrite/schema/shape';
import { takeFlag } from './advice';
import { nameOf } from './describe';
import { Disclosure, type Quote } from './disclosure';
import { quoting, type Note } from './note';
import type { NoteCode } from './note-code';
import { printable } from './safe-text';

export function afterConflict(refusal: Reply): string {
  // tfk never takes what was written through a subresource, for that is mostly an autoscaler's.
  const isScaled = causesIn(refusal).some(({ message }) => message.includes('with subresource'));
  const take = isScaled
    ? 'scale the object to the declared number first'
    : `run tfk ${takeFlag(rivalsIn(refusal))} apply`;
  return `To take the field, ${take}, or set force_conflicts. To give it up, cover it with an ignore rule.`;
}
const AFTER_PARTIAL_CONFLICT =
  'To take the field, set force = true. A destroy then removes it, and does not put the old value back.';

/** The path below which all of a refusal's causes lie. */
function commonPath(refusal: Reply, forms: readonly Maybe[]): Aliases {
  const [first = [], ...rest] = causesIn(refusal).map(({ field }) => resolveFieldPath(field, forms));
  const parting = first.findIndex(([step], index) => rest.some((path) => path[index]?.[0] !== step));
  return parting < 0 ? first : first.slice(0, parting);
}

function pointerOf(aliases: Aliases, { object, shape = FREE }: Refused, disclosure: Disclosure): string {
  const path = aliases.map((names) => names.at(-1) ?? '');
  let at = shape;
  const stepValues = path.map((step, index) => {
    const isValue = index > 0 && !at.fields?.has(step) && !(at.form !== 'map' && /^\d+$/.test(step));
    at = fieldShape(at, step);
    return { values: isValue ? [step] : [] };
  });
  return disclosure.path({ object, path, stepValues }, true);
}

/** What makes a write: a resource of a whole object, `kubernetes_labels` or its kin, or a release. */
export type Writer = 'manifest' | 'typed' | 'partial' | 'release';

export interface Refused extends Omit<Quote, 'message'> {
  readonly writer: Writer;
  readonly shape?: Shape;
  /** By `isImmutable`. */
  readonly isImmutable?: boolean;
}

const LONGEST_MESSAGE = 1000;

export const failureNote = (refusal: Reply, refused: Refused): Note =>
  quoting((disclosure) => noteOfFailure(refusal, refused, disclosure));

function noteOfFailure(refusal: Reply, refused: Refused, disclosure: Disclosure): Note {
  const { object } = refused;
  const aliases = commonPath(refusal, refused.forms);
  const { code, why, paragraphs } = wordsFor(refusal, refused, disclosure);
  const summary = printable(`${nameOf(object)}: the apply will fail, because ${why}`);
  return { code, warning: true, object, aliases, summary, detail: paragraphs.join('\n\n') };
}

function wordsFor(
  refusal: Reply,
  refused: Refused,
  disclosure: Disclosure,
): { code: NoteCode; why: string; paragraphs: string[] } {
  const { writer, object, forms } = refused;
  if (saysExists(refusal)) {
    const { apiVersion, kind, namespace, name } = object;
    const ofManifest = `apiVersion=${apiVersion},kind=${kind},${namespace && `namespace=${namespace},`}name=${name}`;
    const id = writer === 'manifest' ? ofManifest : [namespace, name].filter(Boolean).join('/');
    const paragraphs = ['Give the object another name, or import it with this id:', `  ${printable(id)}`];
    return { code: 'exists', why: 'it exists already', paragraphs };
  }
  if (rivalsIn(refusal).length > 0) {
    const lines = causesIn(refusal).map(
      ({ field, message }) =>
        `  ${printable(`${pointerOf(resolveFieldPath(field, forms), refused, disclosure)}: ${message}`)}`,
    );
    return {
      code: 'conflict',
      why: 'another field manager owns what it changes',
      paragraphs: [lines.join('\n'), writer === 'partial' ? AFTER_PARTIAL_CONFLICT : afterConflict(refusal)],
    };
  }
  // The server prints a refused struct whole, such as a pod template with its variables.
  const brief = messageIn(refusal)
    .replace(/(?<=Invalid value: )"(?:\{|map\[)(?:[^"\\]|\\.)*"/gs, '(a structure)')
    .replace(/(?<=Invalid value: )(?:[\w.]*\{|\[).*?[}\]](?=: [a-z][^"{}]*(?:$|,|\]))/gs, '(a structure)');
  const message = disclosure.quote({ message: brief.replace(/\n\s*(?:@@|core\.|&?v1\.)[^]*/, ''), object, forms });
  const reason =
    message.length > LONGEST_MESSAGE
      ? `${message.slice(0, LONGEST_MESSAGE / 2)} ... ${message.slice(-LONGEST_MESSAGE / 2)}`
      : message;
  if (!refused.isImmutable) {
    const cure = 'Change the configuration or what forbids it, unless an earlier step of this apply does.';
    return { code: 'refused', why: 'the server refuses it', paragraphs: [reason, cure] };
  }
  // -replace would uninstall a whole release, and leave the object of a part as it is.
  const isOwn = writer === 'manifest' || writer === 'typed';
  const anew = isOwn
    ? 'destroy and recreate the object with -replace=ADDRESS'
    : 'delete the object, so that it is made anew';
  const paragraphs = [reason, `It would accept a new object. Undo the edit, or ${anew}.`];
  return { code: 'immutable', why: 'the server refuses this as an update', paragraphs };
}
