import { field, type Maybe } from '../json/value';
import { groupOf, type ObjectRef } from './intent';
import type { Path } from '../json/path';

export interface IgnoreRule {
  readonly group?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
  readonly path: Path;
  /** Where the user wrote the rule, as `file:line`. Built-in rules have none. */
  readonly source?: string;
}

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

const BUILT_IN: IgnoreRule[] = [
  // A request to Argo CD rather than a setting: sending it back would start a finished sync again.
  { group: 'argoproj.io', kind: 'Application', path: ['operation'] },
  // kubectl's copy of the whole object, which for a Secret holds its values.
  { path: ['metadata', 'annotations', LAST_APPLIED] },
];

// Manifests must declare `rules = []` here, and an apply of that would revoke access until the controller refills it.
const AGGREGATED_RULES: IgnoreRule = { group: 'rbac.authorization.k8s.io', kind: 'ClusterRole', path: ['rules'] };

/** `*` stands for any run of characters. */
export function matchesWildcard(pattern: string, text: string): boolean {
  if (!pattern.includes('*')) return pattern === text;
  const [first = '', ...middle] = pattern.split('*');
  const last = middle.pop() ?? '';
  if (!text.startsWith(first)) return false;
  let at = first.length;
  for (const part of middle) {
    at = text.indexOf(part, at);
    if (at < 0) return false;
    at += part.length;
  }
  return text.length - at >= last.length && text.endsWith(last);
}

/** A rule on its way down an object: the steps of its path that are still to be matched. */
export interface RuleCursor {
  readonly rule: IgnoreRule;
  readonly steps: Path;
}

export function cursorsFor(object: ObjectRef, declared: Maybe, rules: readonly IgnoreRule[]): RuleCursor[] {
  const group = groupOf(object);
  return [...rules, ...BUILT_IN, ...(field(declared, 'aggregationRule') ? [AGGREGATED_RULES] : [])]
    .filter(
      (rule) =>
        matchesWildcard(rule.group ?? '*', group) &&
        matchesWildcard(rule.kind ?? '*', object.kind) &&
        matchesWildcard(rule.namespace ?? '*', object.namespace) &&
        matchesWildcard(rule.name ?? '*', object.name),
    )
    .map((rule) => ({ rule, steps: rule.path }));
}

/** Takes one step, by any of its `names`. `**` stands for any number of steps, and a rule covers all below its path. */
export function advance(cursors: readonly RuleCursor[], names: readonly string[]): RuleCursor[] {
  return cursors.flatMap(({ rule, steps }) => {
    const [step, ...rest] = steps;
    if (step === undefined) return [{ rule, steps }];
    if (step !== '**') return names.some((name) => matchesWildcard(String(step), name)) ? [{ rule, steps: rest }] : [];
    return rest.length === 0 ? [{ rule, steps: rest }] : [{ rule, steps }, ...advance([{ rule, steps: rest }], names)];
  });
}
