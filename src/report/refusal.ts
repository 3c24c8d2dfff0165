import type { Reply } from '../cluster/api';
import type { ObjectRef } from '../rewrite/intent';
import { field, itemsOf, textOf } from '../json/value';
import { valueAt } from '../json/path';
import { parseObject } from '../json/text';
import { nameOf } from './describe';
import type { Note } from './note';
import { printable } from './safe-text';

/** A conflict names managers and paths, and never a value. */
export function conflictNote(cluster: string, object: ObjectRef, refusal: Reply): Note | undefined {
  const causes = itemsOf(valueAt(parseObject(refusal.body), ['details', 'causes']));
  const conflicts = causes.filter((cause) => field(cause, 'reason') === 'FieldManagerConflict');
  if (conflicts.length === 0) return undefined;
  const lines = conflicts.map(
    (each) => `  ${printable(`${textOf(field(each, 'field'))}: ${textOf(field(each, 'message'))}`)}`,
  );
  return {
    rule: 'conflict',
    warning: true,
    cluster,
    object,
    summary: printable(`${nameOf(object)}: the apply will fail, because another field manager owns what it changes`),
    detail: `${lines.join('\n')}\n\nSet force_conflicts to take the field, or leave it to them with an ignore rule in .tfk.yaml.`,
  };
}
