import { groupOf, type ObjectRef } from '../identity/id';
import { fromEntries } from '../json/build';
import { fieldsOf, isAbsent, type JsonObject } from '../json/value';
import { rulesFor, type PathRule } from '../rewrite/intent/rules';
import {
  CATEGORIES,
  isWarning,
  ruleFor,
  rulePathOf,
  type Category,
  type Finding,
  type FindingCode,
} from '../rewrite/view/finding';
import { adviceFor, howToAccept } from './advice';
import { classOfFinding } from './classes';
import { Disclosure, type Disclosed } from './disclosure';
import type { Remark } from './note';
import { printable } from './safe-text';

/** A finding that is safe to print or to store. */
export interface Entry extends Remark {
  readonly cluster: string;
  readonly object: ObjectRef;
  readonly path: Disclosed;
  /** The same path, with each list item by its name or its key. */
  readonly rulePath: Disclosed;
  readonly category: Category;
  readonly code: FindingCode;
  readonly reason: string;
  readonly declared?: Disclosed;
  readonly live?: Disclosed;
  readonly manager?: string;
  readonly ignoredBy?: string;
  readonly takenBy?: string;
}

const REASONS: Record<FindingCode, string> = {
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
  'not-taken':
    'is not taken over, because the server refuses its removal, its list item holds what stays, or ignore_changes names it or metadata',
  displaced: 'force_conflicts replaces this value as a whole, and removes what another field manager put there',
  'not-sent': 'the provider never sends this edit',
  'left-behind': 'is not in the configuration, and the provider silently keeps it',
  unplanned: 'the update changes this too, although the plan does not show it',
  unasked: "the provider sends false here, which switches off the pod's run_as_non_root",
  'has-class': 'is declared empty, but the claim has a storage class, which cannot change',
  'write-only': 'lacks a write-only value, which the provider sends only when its revision changes',
  'beside-write-only': 'the provider sends no data while binary_data_wo_revision is set',
  'hand-edit': 'added by hand, and no apply would remove it',
  undone: 'was changed outside Terraform, and this apply overwrites that',
  taken: 'the apply takes it from its field manager, and gives it the declared value or removes it',
  'release-drift': 'differs from its Helm release, and no plan shows that',
  drift: 'an apply would change it',
  unproven: 'differs, and without a dry run nothing proves that an apply would leave it',
};

/** The `accept` rule that makes this finding no warning. */
export const acceptanceOf = (finding: Finding, accept: readonly PathRule[]): PathRule | undefined =>
  isWarning(finding) ? ruleFor(rulesFor(accept, finding.code), finding) : undefined;

export function toEntry(
  cluster: string,
  finding: Finding,
  accepted: PathRule | undefined,
  disclosure: Disclosure,
): Entry {
  const { object, code, manager, declared, live } = finding;
  const isDeclared = !isAbsent(declared);
  return {
    cluster,
    object: disclosure.object(object),
    path: disclosure.path({ ...finding, steps: undefined }, isDeclared),
    rulePath: disclosure.path(finding, isDeclared),
    category: CATEGORIES[code],
    code,
    warning: isWarning(finding) && !accepted,
    class: classOfFinding(code),
    reason: REASONS[code],
    declared: isAbsent(declared) ? undefined : disclosure.value(finding, declared, false),
    live: isAbsent(live)
      ? undefined
      : disclosure.ofLive(finding).value(finding, live, disclosure.shows(finding, declared)),
    manager,
    ignoredBy: finding.ignoredBy?.source,
    acceptedBy: accepted?.source,
    takenBy: finding.takenBy?.source,
    ruleReason: (accepted ?? finding.takenBy ?? finding.ignoredBy)?.reason,
  };
}

/** The JSON report and the proxy's log call a code `rule`. */
export const asJson = ({ code, ...rest }: { code: string }): object => ({ rule: code, ...rest });

export function nameOf(object: ObjectRef, withGroup = false): string {
  const { kind, namespace, name } = object;
  const group = withGroup && groupOf(object);
  return `${kind}${group ? `.${group}` : ''} ${namespace ? `${namespace}/` : ''}${name}`;
}

function details({ declared, live, manager, ignoredBy, takenBy, acceptedBy, ruleReason }: Entry): string[] {
  const labelled = Object.entries({
    declared,
    live,
    'field manager': manager,
    rule: takenBy ?? ignoredBy,
    'accepted by': acceptedBy,
    reason: ruleReason,
  });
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
    detail: [
      values.join('\n'),
      adviceFor(entry.code, entry.manager),
      howToAccept([entry.object], entry.code, entry.rulePath),
    ]
      .filter(Boolean)
      .join('\n\n'),
  };
}

/** The cluster that something is about, in a run that has several. */
export const whoseOf = ({ cluster }: { cluster?: string }, clusters: readonly string[]): string | undefined =>
  clusters.length > 1 && cluster ? cluster.replace(/^https:\/\//, '') : undefined;

export function withCluster(text: string, about: { cluster?: string }, clusters: readonly string[]): string {
  const cluster = whoseOf(about, clusters);
  return cluster ? `in ${printable(cluster)}: ${text}` : text;
}

/** A list by path that Terraform will print, without the steps that are withheld. Each path is a finding's. */
export function withSafePaths(listed: JsonObject, findings: readonly Finding[], disclosure: Disclosure): JsonObject {
  const safe = new Map(findings.map((each) => [rulePathOf(each), disclosure.path(each, !isAbsent(each.declared))]));
  return fromEntries(fieldsOf(listed).map(([pointer, value]) => [safe.get(pointer) ?? pointer, value]));
}
