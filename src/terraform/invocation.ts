import { resolve } from 'node:path';
import { quote, split } from 'shlex';

/** What tfk has to know about a Terraform command line. The arguments themselves are passed on as they are. */
export interface Invocation {
  readonly args: readonly string[];
  /** After `-chdir`. */
  readonly cwd: string;
  readonly subcommand: string;
  /** The subcommand's flags, from `TF_CLI_ARGS` too, without their dashes. */
  readonly flags: ReadonlyMap<string, string>;
  readonly operands: readonly string[];
  /** Each `-var` and `-var-file`, as one word. */
  readonly variables: readonly string[];
}

const CONFIGURES_PROVIDERS = new Set(['apply', 'destroy', 'import', 'plan', 'query', 'refresh', 'test']);
const TAKES_A_VALUE =
  /^(var|var-file|(target|exclude)(-file)?|replace|invoke|state|state-out|backup|lock-timeout|parallelism|out|generate-config-out|json-into|deprecation)$/;

export function parseInvocation(args: readonly string[], env: NodeJS.ProcessEnv): Invocation {
  const at = args.findIndex((arg) => !arg.startsWith('-'));
  const [global, subcommand = ''] = at < 0 ? [args] : [args.slice(0, at), args[at]];
  const chdir = global.findLast((arg) => arg.startsWith('-chdir='))?.slice('-chdir='.length);
  const words = [env[`TF_CLI_ARGS_${subcommand}`], env.TF_CLI_ARGS].flatMap(splitOrNothing);

  const flags = new Map<string, string>();
  const [operands, variables]: [string[], string[]] = [[], []];
  const rest = [...global, ...words, ...(at < 0 ? [] : args.slice(at + 1))].values();
  for (const word of rest) {
    const [, name, value] = /^--?([^=]+)(?:=(.*))?$/s.exec(word) ?? [];
    if (name === undefined) operands.push(word);
    else flags.set(name, value ?? (TAKES_A_VALUE.test(name) ? (rest.next().value ?? '') : 'true'));
    if (name === 'var' || name === 'var-file') variables.push(`-${name}=${flags.get(name)}`);
  }
  return { args, cwd: resolve(chdir ?? '.'), subcommand, flags, operands, variables };
}

function splitOrNothing(words: string | undefined): string[] {
  try {
    return split(words ?? '');
  } catch {
    // Terraform refuses it too, and says why.
    return [];
  }
}

const wantsHelp = ({ flags }: Invocation) => ['help', 'h', 'version', 'v'].some((flag) => flags.has(flag));

/** Only these commands make a provider talk to a cluster. */
export const configuresProviders = (invocation: Invocation): boolean =>
  CONFIGURES_PROVIDERS.has(invocation.subcommand) && !wantsHelp(invocation);

/** The commands that have a provider check the configuration, or print resources by its schema. */
export function consultsProviders(invocation: Invocation): boolean {
  const { subcommand, operands } = invocation;
  const shows = subcommand === 'show' || (subcommand === 'state' && operands[0] === 'show');
  return (shows || subcommand === 'validate') && !wantsHelp(invocation);
}

export const dataFolder = (cwd: string, env: NodeJS.ProcessEnv): string =>
  resolve(cwd, env.TF_DATA_DIR || '.terraform');

/** Without the flags that only an apply knows, and without `-input`. */
function forPlan(given: readonly string[]): string[] {
  const kept: string[] = [];
  const words = given.values();
  for (const word of words) {
    const [, name = '', value] = /^--?([^=]+)(=.*)?$/s.exec(word) ?? [];
    const flag = value === undefined && TAKES_A_VALUE.test(name) ? [word, words.next().value ?? ''] : [word];
    if (!['auto-approve', 'backup', 'input', 'state-out'].includes(name)) kept.push(...flag);
  }
  return kept;
}

/** The plan that this apply or destroy makes, and the variables under which to run it. It asks nobody for a value. */
export function asPlan(
  { args, subcommand }: Invocation,
  given: NodeJS.ProcessEnv,
): { plan: Invocation; env: NodeJS.ProcessEnv } {
  const at = args.indexOf(subcommand);
  const words = forPlan([given[`TF_CLI_ARGS_${subcommand}`], given.TF_CLI_ARGS].flatMap(splitOrNothing));
  const env = { TF_CLI_ARGS: '', TF_CLI_ARGS_plan: words.map(quote).join(' '), TF_IN_AUTOMATION: '1' };
  const more = [...(subcommand === 'destroy' ? ['-destroy'] : []), '-input=false'];
  return { plan: parseInvocation([...args.slice(0, at), 'plan', ...more, ...forPlan(args.slice(at + 1))], env), env };
}

export const appliesSavedPlan = ({ subcommand, operands }: Invocation): boolean =>
  subcommand === 'apply' && operands.length > 0;

export const savesPlan = ({ subcommand, flags }: Invocation): boolean =>
  subcommand === 'plan' && Boolean(flags.get('out'));

export const isOn = (value = '') => /^(1|t|true)$/i.test(value);

/** The file of the plan that this command saves or applies. */
export function planFileOf(invocation: Invocation): string | undefined {
  if (appliesSavedPlan(invocation)) return invocation.operands[0];
  return savesPlan(invocation) ? invocation.flags.get('out') : undefined;
}

export type Command = Readonly<ReturnType<typeof commandOf>>;

/** What the command line asks of the providers. `isLast`: no second pass may follow this one. */
export function commandOf(invocation: Invocation, isLast: boolean) {
  const { subcommand, flags } = invocation;
  const refreshesOnly = subcommand === 'refresh' || isOn(flags.get('refresh-only'));
  const plansUpdates = ['plan', 'apply', 'test'].includes(subcommand) && !refreshesOnly && !isOn(flags.get('destroy'));
  return {
    refreshesOnly,
    /** Each refreshed resource is then compared with its configuration. */
    plansUpdates,
    /** Updates are planned, from a configuration that the user wrote and Terraform did not generate. */
    mayTake: plansUpdates && !flags.has('generate-config-out'),
    /** An apply may follow the plan in this process. In a test, one run after another plans the same resources. */
    applies: subcommand !== 'plan',
    isTest: subcommand === 'test',
    generatesCode: flags.has('generate-config-out'),
    replacesByFlag: flags.has('replace'),
    savesPlan: savesPlan(invocation),
    appliesSavedPlan: appliesSavedPlan(invocation),
    mayPassAgain: !isLast && !planFileOf(invocation) && !flags.has('replace'),
  };
}
