import type { IgnoreRule } from './ignore';
import type { ObjectRef } from './intent';
import type { Maybe } from './json';
import type { Path } from './path';

export const CATEGORIES = {
  quantity: 'respelling',
  duration: 'respelling',
  'string-data': 'respelling',
  'omitted-zero': 'respelling',
  'server-spelling': 'respelling',
  'server-order': 'respelling',
  'server-addition': 'addition',
  'built-in': 'addition',
  ignored: 'ignored',
  overridden: 'override',
  pruned: 'override',
  'unknown-field': 'override',
  computed: 'override',
  'not-removed': 'override',
  'hand-edit': 'hand-edit',
  drift: 'drift',
  unproven: 'drift',
} as const;

export type Rule = keyof typeof CATEGORIES;
export type Category = (typeof CATEGORIES)[Rule];

/** One difference that tfk dealt with. Its values are raw: only `src/report/` may turn them into text. */
export interface Finding {
  readonly object: ObjectRef;
  readonly path: Path;
  readonly rule: Rule;
  readonly declared?: Maybe;
  readonly live?: Maybe;
  /** The field manager that owns the live value, unless it is Terraform. */
  readonly manager?: string;
  readonly ignoredBy?: IgnoreRule;
}

export const isDrift = (finding: Finding): boolean => CATEGORIES[finding.rule] === 'drift';

/** No apply would undo it, so the plan is silent and the user has to be told. */
export const isWarning = ({ rule }: Finding): boolean => ['override', 'hand-edit'].includes(CATEGORIES[rule]);
