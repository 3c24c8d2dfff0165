import { groupOf, type ObjectRef } from '../../identity/id';
import type { Path } from '../../json/path';

/** A rule of `.tfk.yaml`. It covers its path, and all below it, in the objects that it selects. */
export interface PathRule {
  readonly group?: string;
  readonly kind?: string;
  readonly namespace?: string;
  readonly name?: string;
  /** Empty for the whole object. */
  readonly path: Path;
  readonly managers?: readonly string[];
  /** The rule holds for typed resources too. */
  readonly typed?: boolean;
  /** An `accept` rule covers only the warnings of this code. */
  readonly code?: string;
  /** The day, in UTC, on which it stops. */
  readonly until?: string;
  readonly reason?: string;
  /** Where the user wrote the rule, as `file:line`. Built-in rules have none. */
  readonly source?: string;
}

/** A path with every name that each step goes by: a port by `web`, by `port=80,protocol=TCP` and by `0`. */
export type Aliases = readonly (readonly string[])[];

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

export const matchesAny = (patterns: readonly string[] | undefined, text: string): boolean =>
  patterns?.some((pattern) => matchesWildcard(pattern, text)) ?? false;

export const selects = (rule: PathRule, object: ObjectRef): boolean =>
  matchesWildcard(rule.group ?? '*', groupOf(object)) &&
  matchesWildcard(rule.kind ?? '*', object.kind) &&
  matchesWildcard(rule.namespace ?? '*', object.namespace) &&
  matchesWildcard(rule.name ?? '*', object.name);

/** A rule on its way down an object: the steps of its path that are still to be matched. */
export interface RuleCursor {
  readonly rule: PathRule;
  readonly steps: Path;
}

export const cursorsFor = (object: ObjectRef, rules: readonly PathRule[]): RuleCursor[] =>
  rules.filter((rule) => selects(rule, object)).map((rule) => ({ rule, steps: rule.path }));

/** Takes one step, by any of its `names`. `**` stands for any number of steps. */
export function advance(cursors: readonly RuleCursor[], names: readonly string[]): RuleCursor[] {
  return cursors.flatMap(({ rule, steps }) => {
    const [step, ...rest] = steps;
    if (step === undefined) return [{ rule, steps }];
    if (step !== '**') return names.some((name) => matchesWildcard(String(step), name)) ? [{ rule, steps: rest }] : [];
    return rest.length === 0 ? [{ rule, steps: rest }] : [{ rule, steps }, ...advance([{ rule, steps: rest }], names)];
  });
}

export const rulesFor = (rules: readonly PathRule[], ...codes: string[]): PathRule[] =>
  rules.filter(({ code }) => code === undefined || codes.includes(code));

/** The first of these rules that covers a path of an object. */
export function ruleAt(rules: readonly PathRule[], object: ObjectRef, path: Aliases): PathRule | undefined {
  const cursors = path.reduce(advance, cursorsFor(object, rules));
  return cursors.find(({ steps }) => steps.length === 0)?.rule;
}
