import { causesIn, rivalsIn, type Reply } from '../cluster/api';
import { toPointer } from '../json/path';
import { parseFieldPath } from '../rewrite/field-path';
import type { ObjectRef } from '../rewrite/intent';
import type { Aliases } from '../rewrite/rules';
import { howToAccept, takeFlag } from './advice';
import { nameOf } from './describe';
import type { Note } from './note';
import { printable } from './safe-text';

export const afterConflict = (refusal: Reply): string =>
  `To take the field, run tfk ${takeFlag(rivalsIn(refusal))} apply, or set force_conflicts. To give it up, cover it with an ignore rule.`;

/** The path below which all of a refusal's causes lie. */
function commonPath(refusal: Reply): Aliases {
  const [first = [], ...rest] = causesIn(refusal).map(({ field }) => parseFieldPath(field));
  const parting = first.findIndex(([step], index) => rest.some((path) => path[index]?.[0] !== step));
  return parting < 0 ? first : first.slice(0, parting);
}

/** A conflict names managers and paths, and never a value. */
export function conflictNote(cluster: string, object: ObjectRef, refusal: Reply): Note | undefined {
  if (rivalsIn(refusal).length === 0) return undefined;
  const lines = causesIn(refusal).map(({ field, message }) => `  ${printable(`${field}: ${message}`)}`);
  const aliases = commonPath(refusal);
  const accept = howToAccept(object, toPointer(aliases.map((names) => names.at(-1) ?? '')));
  return {
    rule: 'conflict',
    warning: true,
    cluster,
    object,
    aliases,
    summary: printable(`${nameOf(object)}: the apply will fail, because another field manager owns what it changes`),
    detail: [lines.join('\n'), afterConflict(refusal), accept].join('\n\n'),
  };
}
