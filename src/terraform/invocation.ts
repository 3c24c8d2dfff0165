import { resolve } from 'node:path';
import { split } from 'shlex';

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

export const appliesSavedPlan = ({ subcommand, operands }: Invocation): boolean =>
  subcommand === 'apply' && operands.length > 0;

export const savesPlan = ({ subcommand, flags }: Invocation): boolean =>
  subcommand === 'plan' && Boolean(flags.get('out'));

const isOn = (value = '') => /^(1|t|true)$/i.test(value);

/** No plan of a resource follows its refresh. */
export const refreshesOnly = ({ subcommand, flags }: Invocation): boolean =>
  subcommand === 'refresh' || isOn(flags.get('refresh-only'));

/** Each refreshed resource is compared with its configuration. */
export const plansUpdates = ({ subcommand, flags }: Invocation): boolean =>
  ['plan', 'apply', 'test'].includes(subcommand) && !['refresh-only', 'destroy'].some((name) => isOn(flags.get(name)));

/** The file of the plan that this command saves or applies. */
export const planFileOf = (invocation: Invocation): string | undefined =>
  savesPlan(invocation)
    ? invocation.flags.get('out')
    : appliesSavedPlan(invocation)
      ? invocation.operands[0]
      : undefined;
