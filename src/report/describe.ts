import { CATEGORIES, isWarning, type Category, type Finding, type Rule } from '../rewrite/finding';
import type { ObjectRef } from '../rewrite/intent';
import { toPointer } from '../json/path';
import { printable, safeSteps, showValue } from './safe-text';

/** A finding that is safe to print or to store. */
export interface Entry {
  readonly cluster: string;
  readonly object: ObjectRef;
  readonly path: string;
  /** The same path, with each list item by its name or its key. */
  readonly rulePath: string;
  readonly category: Category;
  readonly rule: Rule;
  readonly warning: boolean;
  readonly reason: string;
  readonly declared?: string;
  readonly live?: string;
  readonly manager?: string;
  readonly ignoredBy?: string;
}

const REASONS: Record<Rule, string> = {
  quantity: 'the same quantity, spelt differently',
  duration: 'the same duration, spelt differently',
  'string-data': 'stored under data, with the same value',
  'omitted-zero': 'an empty value, which the cluster does not store',
  'server-spelling': 'the cluster stores the declared value in this spelling',
  'server-order': 'the cluster keeps the declared items in another order',
  'server-addition': 'added in the cluster, and an apply would leave it there',
  'built-in': 'belongs to a controller or to kubectl',
  ignored: 'ignored by a rule',
  overridden: 'the cluster replaces the declared value',
  pruned: 'the cluster drops the declared value',
  'unknown-field': 'the schema has no such field, so the provider never sends it',
  status: 'an apply never writes a status',
  computed: 'the declared value has changed, and computed_fields keeps that out of the plan',
  'not-removed': 'left the manifest, but the cluster keeps it',
  'not-written': 'this edit will not be written, because the path is ignored and another field manager owns it',
  displaced: 'force_conflicts replaces this value as a whole, and removes what another field manager added to it',
  'hand-edit': 'added by hand, and no apply would remove it',
  drift: 'an apply would change it',
  unproven: 'differs, and without a dry run nothing proves that an apply would leave it',
};

const IGNORE = 'or accept it with an ignore rule in .tfk.yaml';
const ADVICE: Partial<Record<Rule, string>> = {
  overridden: `No apply can change that. Declare the value that the cluster keeps, change the webhook or policy that sets it, ${IGNORE}.`,
  pruned: `No apply can change that. Remove the field, enable the feature that it needs, ${IGNORE}.`,
  'unknown-field': `Correct its spelling (kubectl explain lists the fields), remove it, ${IGNORE}.`,
  status: `Remove it from the manifest, ${IGNORE}.`,
  computed: `To have Terraform restore it, set computed_fields to a list without it (the default has labels and annotations). Otherwise declare the new value, ${IGNORE}.`,
  'not-removed': `Another field manager owns it, such as the object's creator, or the server restores it. Declare it, remove it with kubectl, ${IGNORE}.`,
  'not-written': 'To write it, remove the ignore rule and set force_conflicts. Otherwise undo the edit.',
  displaced: 'To keep the additions, declare them or cover them with an ignore rule in .tfk.yaml.',
  'hand-edit': `Declare it in the manifest, remove it with kubectl, ${IGNORE}.`,
};

export function toEntry(cluster: string, finding: Finding): Entry {
  const { object, rule, manager } = finding;
  return {
    cluster,
    object,
    path: toPointer(finding.path),
    rulePath: toPointer(safeSteps(finding)),
    category: CATEGORIES[rule],
    rule,
    warning: isWarning(finding),
    reason: REASONS[rule],
    declared: showValue(finding, finding.declared),
    live: showValue(finding, finding.live),
    manager,
    ignoredBy: finding.ignoredBy?.source,
  };
}

export function nameOf({ kind, namespace, name }: ObjectRef): string {
  return `${kind} ${namespace ? `${namespace}/` : ''}${name}`;
}

function details({ declared, live, manager, ignoredBy }: Entry): string[] {
  const labelled = Object.entries({ declared, live, 'field manager': manager, rule: ignoredBy });
  return labelled.flatMap(([label, value]) => (value === undefined ? [] : [`${label}: ${value}`]));
}

export function explainLine(entry: Entry): string {
  const more = details(entry).join(', ');
  return `${nameOf(entry.object)} ${entry.rulePath}: ${entry.category}: ${entry.reason}${more && ` (${more})`}`;
}

/** Terraform folds warnings with equal summaries into one, so the summary names the object and the path. */
export function warningText(entry: Entry): { summary: string; detail: string } {
  const values = details(entry).map((line) => `  ${printable(line)}`);
  return {
    summary: printable(`${nameOf(entry.object)} ${entry.rulePath}: ${entry.reason}`),
    detail: [values.join('\n'), ADVICE[entry.rule]].filter(Boolean).join('\n\n'),
  };
}
