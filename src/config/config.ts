import type { PathRule } from '../rewrite/rules';

export const RULE_LISTS = ['ignore', 'accept', 'take', 'replace'] as const;
export type RuleList = (typeof RULE_LISTS)[number];

export const OBJECT_MODES = ['full', 'lean', 'hidden'] as const;
export type ObjectMode = (typeof OBJECT_MODES)[number];

/** What `.tfk.yaml` says. */
export interface Config extends Readonly<Record<RuleList, readonly PathRule[]>> {
  /** Patterns of field managers whose edits are a person's. */
  readonly people: readonly string[];
  /** How a manifest's `object` is kept. By default in full. */
  readonly object?: ObjectMode;
}

/** Rules add up. Of a setting, the first counts. */
export function combined(configs: readonly Partial<Config>[]): Config {
  const rules = RULE_LISTS.map((list) => [list, configs.flatMap((config) => config[list] ?? [])]);
  return {
    ...(Object.fromEntries(rules) as Record<RuleList, PathRule[]>),
    people: configs.flatMap(({ people = [] }) => people),
    object: configs.find(({ object }) => object)?.object,
  };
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

/** `where` is a flag, or a key with its line. */
export function objectMode(text: string | undefined, where: string): Partial<Config> {
  const object = OBJECT_MODES.find((mode) => mode === text);
  if (text !== undefined && !object) throw new Error(`${where} must be full, lean or hidden, and is "${text}".`);
  return { object };
}
