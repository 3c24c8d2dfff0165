import { isSecret, type ObjectRef } from '../../identity/id';
import { toPointer, type Path } from '../../json/path';
import type { Maybe } from '../../json/value';
import { ruleAt, type Aliases, type PathRule } from '../intent/rules';
import type { Shape } from '../schema/shape';
import { ignoredBy, type Place, type StepValues } from '../walk/place';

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
  status: 'override',
  computed: 'override',
  'not-removed': 'override',
  'not-written': 'override',
  'not-taken': 'override',
  displaced: 'override',
  'not-sent': 'override',
  'left-behind': 'override',
  unplanned: 'override',
  unasked: 'override',
  'has-class': 'override',
  'write-only': 'override',
  'beside-write-only': 'override',
  'hand-edit': 'hand-edit',
  undone: 'hand-edit',
  drift: 'drift',
  unproven: 'drift',
  taken: 'drift',
  'release-drift': 'drift',
} as const;

export type FindingCode = keyof typeof CATEGORIES;
export type Category = (typeof CATEGORIES)[FindingCode];

/** One difference that tfk dealt with. Its values are raw: only `src/report/` may turn them into text. */
export interface Finding {
  readonly object: ObjectRef;
  readonly path: Path;
  /** The path as a rule would spell it, where that differs: each list item by its name or its key. */
  readonly steps?: readonly string[];
  readonly aliases?: Aliases;
  /** Without these, each step but the first counts as a value. */
  readonly stepValues?: readonly StepValues[];
  readonly shape?: Shape;
  readonly code: FindingCode;
  readonly declared?: Maybe;
  readonly live?: Maybe;
  /** The field manager that owns the live value, unless it is Terraform. */
  readonly manager?: string;
  readonly ignoredBy?: PathRule;
  readonly takenBy?: PathRule;
}

export function findingAt(object: ObjectRef, place: Place, code: FindingCode, declared?: Maybe, live?: Maybe): Finding {
  const { path, steps, aliases, stepValues, shape, owners } = place;
  const named = { 'hand-edit': owners.person, 'not-removed': owners.former?.manager ?? owners.coOwner };
  const manager = code === 'hand-edit' || code === 'not-removed' ? named[code] : owners.other;
  return {
    object,
    path,
    steps,
    aliases,
    stepValues,
    shape,
    code,
    declared,
    live,
    manager,
    ignoredBy: ignoredBy(place),
  };
}

export const isDrift = (finding: Finding): boolean => CATEGORIES[finding.code] === 'drift';

/** No apply would undo it, so the plan is silent and the user has to be told. */
export const isWarning = ({ code }: Pick<Finding, 'code'>): boolean =>
  code === 'release-drift' || ['override', 'hand-edit'].includes(CATEGORIES[code]);

/** The path as a rule would spell it. */
export const rulePathOf = ({ steps, path }: Finding): string => toPointer(steps ?? path);

/** The first of these rules that covers a finding. A Secret's key goes by either of its maps. */
export function ruleFor(
  rules: readonly PathRule[],
  { object, path, aliases }: Pick<Finding, 'object' | 'path' | 'aliases'>,
): PathRule | undefined {
  const names = aliases ?? path.map((step) => [String(step)]);
  const maps = ['data', 'stringData'];
  return ruleAt(rules, object, isSecret(object) && maps.includes(String(path[0])) ? names.with(0, maps) : names);
}
