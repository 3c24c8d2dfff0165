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
  /** Any warning fails the run. */
  readonly strict?: boolean;
}

/** Rules add up. Of a setting, the first counts. */
export function combined(configs: readonly Partial<Config>[]): Config {
  const rules = RULE_LISTS.map((list) => [list, configs.flatMap((config) => config[list] ?? [])]);
  return {
    ...(Object.fromEntries(rules) as Record<RuleList, PathRule[]>),
    people: configs.flatMap(({ people = [] }) => people),
    object: configs.find(({ object }) => object)?.object,
    helm: configs.find(({ helm }) => helm)?.helm,
    strict: configs.find(({ strict }) => strict !== undefined)?.strict,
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
export function modeIn<Mode extends string>(
  modes: readonly Mode[],
  text: string | undefined,
  where: string,
): Mode | undefined {
  const mode = modes.find((each) => each === text);
  if (text === undefined || mode) return mode;
  throw new Error(`${where} must be ${modes.slice(0, -1).join(', ')} or ${modes.at(-1)}, and is "${text}".`);
}
