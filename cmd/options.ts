/** A flag. Its variable is its name in capitals, behind its command's prefix. */
export interface Option {
  readonly type: 'boolean' | 'string' | 'number';
  readonly default?: boolean | number | string;
  readonly value?: string;
  /** Its values add up, with commas between them. Of any other flag the last counts. */
  readonly list?: boolean;
  readonly describe: string;
}

export type Options = Record<string, Option>;

type ValueOf<O extends Option> = { boolean: boolean; string: string; number: number }[O['type']];
export type Values<T extends Options> = {
  readonly [Name in keyof T]: T[Name] extends { default: unknown } ? ValueOf<T[Name]> : ValueOf<T[Name]> | undefined;
};

/** These stand before the subcommand. */
export const OPTIONS = {
  binary: { type: 'string', value: 'PROGRAM', describe: 'The program to run: terraform, else tofu, unless given' },
  explain: { type: 'boolean', default: false, describe: 'Print each difference that tfk dealt with' },
  strict: { type: 'boolean', default: false, describe: "Exit 1 after a run with any of tfk's warnings" },
  report: { type: 'string', value: 'FILE', describe: 'Write every finding to this file, as JSON' },
  summary: { type: 'string', value: 'FILE', describe: 'Write the warnings to this file, as Markdown' },
  'take-from': { type: 'string', value: 'GLOB', list: true, describe: "Make these field managers' fields Terraform's" },
  object: { type: 'string', value: 'MODE', describe: "Keep each manifest's object full, lean or hidden" },
  helm: { type: 'string', value: 'MODE', describe: 'Have Helm releases checked, their values hidden too, or tfk off' },
  kubeconfig: { type: 'boolean', default: true, describe: 'Leave KUBECONFIG as it is' },
  replan: { type: 'boolean', default: true, describe: 'Never plan and apply a second time' },
  speedups: { type: 'boolean', default: true, describe: 'Let one provider process do all the work, at its own pace' },
  'open-plan': { type: 'boolean', default: true, describe: "Give the provider's errors for what does not exist yet" },
  foresight: { type: 'boolean', default: true, describe: 'Do not ask the server, in the plan, what it will refuse' },
  'ready-wait': {
    type: 'number',
    default: 60,
    value: 'SECONDS',
    describe: 'How long a write waits for its kind, namespace or webhook',
  },
  'token-wait': {
    type: 'number',
    default: 30,
    value: 'SECONDS',
    describe: 'How long a token Secret waits for its ServiceAccount',
  },
  'local-execution': { type: 'boolean', default: false, describe: 'This HCP Terraform workspace runs on this machine' },
  'allow-relay-port': {
    type: 'boolean',
    default: false,
    describe: "On Windows: let other local users reach the run's credentials",
  },
  'request-timeout': { type: 'number', default: 75, value: 'SECONDS', describe: 'The longest wait for the API server' },
  'exec-timeout': { type: 'number', default: 120, value: 'SECONDS', describe: 'The longest wait for an exec plugin' },
} as const satisfies Options;

const CLUSTER = {
  kubeconfig: { type: 'string', value: 'FILE', describe: "The cluster's kubeconfig, if not the one that kubectl uses" },
  context: { type: 'string', value: 'NAME', describe: 'Its context, if not the current one' },
} as const satisfies Options;

/** tfk's own commands, and the flags that stand after them. */
export const COMMANDS = {
  proxy: {
    'kubeconfig-out': {
      type: 'string',
      value: 'FILE',
      describe: 'Where to write the kubeconfig for Terraform. Required',
    },
    'state-dir': { type: 'string', value: 'DIR', describe: 'Where to remember what was applied' },
    ...CLUSTER,
    port: { type: 'number', default: 0, value: 'N', describe: 'The port on 127.0.0.1, if not any free one' },
    json: { type: 'boolean', default: false, describe: 'Log in JSON' },
  },
  doctor: { ...CLUSTER, json: { type: 'boolean', default: false, describe: 'Print the checks as JSON' } },
  action: {
    args: {
      type: 'string',
      value: 'LINE',
      describe: "tfk's flags, the command and its arguments, quoted as in a shell",
    },
    strict: { type: 'boolean', default: false, describe: 'As tfk --strict' },
  },
} as const satisfies Record<string, Options>;

export type Settings = Values<typeof OPTIONS>;

/** A flag that is on by default is known by its negation. */
export const flagOf = (name: string, option: Option): string => `--${option.default === true ? 'no-' : ''}${name}`;
export const variableOf = (prefix: string, flag: string): string =>
  `${prefix}_${flag.slice(2).replaceAll('-', '_').toUpperCase()}`;
