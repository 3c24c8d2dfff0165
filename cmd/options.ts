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

const EVERYDAY = {
  strict: { type: 'boolean', describe: "Exit 1 after a run with any of tfk's warnings. --no-strict beats .tfk.yaml" },
  'fail-on': {
    type: 'string',
    value: 'CLASSES',
    list: true,
    describe: 'Exit 1, and stop the write, on a failure, loss, drift or unchecked change. Or none',
  },
  summary: {
    type: 'string',
    value: 'FILE',
    describe: 'Write what changes in the cluster, and the warnings, as Markdown. DIR/ takes one for each root',
  },
  'take-from': {
    type: 'string',
    value: 'GLOB',
    list: true,
    describe: "Undo these field managers' edits, and take their fields",
  },
  explain: { type: 'boolean', default: false, describe: 'Print each difference that tfk dealt with' },
  binary: { type: 'string', value: 'PROGRAM', describe: 'The program to run: terraform, else tofu, unless given' },
} as const satisfies Options;

const OCCASIONAL = {
  report: {
    type: 'string',
    value: 'FILE',
    describe: 'Write the changes and every finding to this file, or into DIR/, as JSON',
  },
  config: { type: 'string', value: 'FILE', describe: 'Read these settings before the .tfk.yaml files' },
  log: { type: 'string', value: 'FILE', describe: 'Add each call and each request to this file, for a bug report' },
  object: { type: 'string', value: 'MODE', describe: "Keep each manifest's object full, lean or hidden" },
  helm: { type: 'string', value: 'MODE', describe: 'Have Helm releases checked, their values hidden too, or tfk off' },
  'local-execution': { type: 'boolean', default: false, describe: 'This HCP Terraform workspace runs on this machine' },
  'allow-relay-port': {
    type: 'boolean',
    default: false,
    describe: "On Windows: let other local users reach the run's credentials",
  },
} as const satisfies Options;

const SWITCHES = {
  foresight: { type: 'boolean', default: true, describe: 'Do not ask the server, in the plan, what it will refuse' },
  'open-plan': { type: 'boolean', default: true, describe: "Give the provider's errors for what does not exist yet" },
  replan: { type: 'boolean', default: true, describe: 'Never plan and apply a second time' },
  speedups: { type: 'boolean', default: true, describe: 'Let one provider process do all the work, at its own pace' },
  kubeconfig: { type: 'boolean', default: true, describe: 'Leave KUBECONFIG as it is' },
} as const satisfies Options;

const seconds = (fallback: number, describe: string) =>
  ({ type: 'number', default: fallback, value: 'SECONDS', describe }) as const;

const TIMEOUTS = {
  'ready-wait': seconds(60, 'How long a write waits for its kind, namespace or webhook'),
  'token-wait': seconds(30, 'How long a token Secret waits for its ServiceAccount'),
  'request-timeout': seconds(75, 'The longest wait for the API server'),
  'exec-timeout': seconds(120, 'The longest wait for an exec plugin'),
} as const satisfies Options;

/** These stand before the subcommand. */
export const OPTIONS = { ...EVERYDAY, ...OCCASIONAL, ...SWITCHES, ...TIMEOUTS };

/** By their headings in the help. */
export const GROUPS: Record<string, Options> = {
  'The flags that most people need': EVERYDAY,
  'For reports and special setups': OCCASIONAL,
  'To switch things off': SWITCHES,
  Timeouts: TIMEOUTS,
};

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
  summary: {},
  action: {
    args: {
      type: 'string',
      value: 'LINE',
      describe: "tfk's flags, the command and its arguments, quoted as in a shell",
    },
    strict: { type: 'boolean', describe: 'As tfk --strict' },
  },
} as const satisfies Record<string, Options>;

export type Settings = Values<typeof OPTIONS>;

/** A flag that is on by default is known by its negation. */
export const flagOf = (name: string, option: Option): string => `--${option.default === true ? 'no-' : ''}${name}`;
export const variableOf = (prefix: string, flag: string): string =>
  `${prefix}_${flag.slice(2).replaceAll('-', '_').toUpperCase()}`;
