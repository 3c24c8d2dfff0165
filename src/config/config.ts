import { CLASSES, type WarningClass } from '../report/classes';
import type { PathRule } from '../rewrite/intent/rules';

export const RULE_LISTS = ['ignore', 'accept', 'take', 'replace'] as const;
export type RuleList = (typeof RULE_LISTS)[number];

export const OBJECT_MODES = ['full', 'lean', 'hidden'] as const;
export type ObjectMode = (typeof OBJECT_MODES)[number];

export const HELM_MODES = ['checked', 'hidden', 'off'] as const;
export type HelmMode = (typeof HELM_MODES)[number];

/** What `.tfk.yaml` says. */
export interface Config extends Readonly<Record<RuleList, readonly PathRule[]>> {
  /** Patterns of field managers whose edits are a person's. */
  readonly people: readonly string[];
  /** How a manifest's `object` is kept. By default in full. */
  readonly object?: ObjectMode;
  /** What tfk does for the helm provider. By default its releases are checked. */
  readonly helm?: HelmMode;
  readonly ended?: readonly PathRule[];
  /** Any warning fails the run. */
  readonly strict?: boolean;
  /** The gate: a warning of these classes fails the run, and stops its write. */
  readonly failOn?: readonly WarningClass[];
}

/** Rules add up. Of a setting, the first counts. */
export function combined(configs: readonly Partial<Config>[]): Config {
  const rules = RULE_LISTS.map((list) => [list, configs.flatMap((config) => config[list] ?? [])]);
  return {
    ...(Object.fromEntries(rules) as Record<RuleList, PathRule[]>),
    people: configs.flatMap(({ people = [] }) => people),
    ended: configs.find(({ ended }) => ended)?.ended,
    object: configs.find(({ object }) => object)?.object,
    helm: configs.find(({ helm }) => helm)?.helm,
    strict: configs.find(({ strict }) => strict !== undefined)?.strict,
    failOn: configs.find(({ failOn }) => failOn)?.failOn,
  };
}

/** Sets aside the `accept` rules whose day has come. */
export function asOf(now: Date, config: Config): Config {
  const hasEnded = ({ until }: PathRule) => until !== undefined && now >= new Date(until);
  return { ...config, accept: config.accept.filter((rule) => !hasEnded(rule)), ended: config.accept.filter(hasEnded) };
}

/** Such a pattern would take the autoscaler's replicas and every controller's finalizer. */
export function managersProblem(patterns: readonly string[]): string | undefined {
  const all = patterns.find((pattern) => /^\**$/.test(pattern));
  if (all === undefined) return undefined;
  const problem = all ? `the pattern "${all}" matches every field manager` : 'a field manager is empty';
  return `${problem}. Name the managers, such as kubectl*.`;
}

export const TAKE_FLAG = '--take-from';

/** `--take-from`, which is a `take` rule for every object. */
export function takingFrom(patterns: string | undefined): Partial<Config> {
  const managers = patterns?.split(',').map((pattern) => pattern.trim());
  const problem = managers && managersProblem(managers);
  if (problem) throw new Error(`--take-from: ${problem}`);
  return managers ? { take: [{ path: [], managers, source: TAKE_FLAG }] } : {};
}

/** `--fail-on`. With `none`, nothing fails it. */
export function failingOn(list: string | undefined): Partial<Config> {
  if (list === undefined) return {};
  const words = list === 'none' ? [] : list.split(',');
  return { failOn: words.flatMap((word) => modeIn(CLASSES, word.trim(), 'each class of --fail-on') ?? []) };
}

/** `where` is a flag, or a key with its line. */
export function modeIn<Mode extends string>(
  modes: readonly Mode[],
  text: string | undefined,
  where: string,
): Mode | undefined {
  const mode = modes.find((each) => each === text);
  if (text === undefined || mode) return mode;
  throw new Error(`${where} must be ${modes.slice(0, -1).join(', ')} or ${modes.at(-1)}, and is "${text}".`);
}
