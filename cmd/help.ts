import { COMMANDS, flagOf, GROUPS, variableOf, type Options } from './options';

function describe(options: Options, prefix: string): string {
  return Object.entries(options)
    .map(([name, option]) => {
      const flag = flagOf(name, option);
      const fallback = typeof option.default === 'boolean' || !option.default ? '' : ` (default ${option.default})`;
      const usage = `${flag} ${option.value ?? ''}`;
      return `  ${usage.padEnd(30)}${variableOf(prefix, flag)}\n      ${option.describe}${fallback}`;
    })
    .join('\n');
}

const sections = (groups: Record<string, Options>, prefix: string) =>
  Object.entries(groups).map(([heading, options]) => `${heading}:\n${describe(options, prefix)}`);

export function help(): string {
  const withFlags = Object.entries(COMMANDS).filter(([, options]) => Object.keys(options).length > 0);
  const ofCommands = withFlags.flatMap(([name, options]) =>
    sections({ [`Flags of tfk ${name}`]: options }, `TFK_${name.toUpperCase()}`),
  );
  return [INTRODUCTION, ...sections(GROUPS, 'TFK'), ABOUT, ...ofCommands].join('\n\n');
}

const INTRODUCTION = `tfk runs Terraform, and makes its Kubernetes and Helm plans tell the truth.
Its flags stand before the command, and each has a variable.

Usage:
  tfk [flags] <terraform command> [its arguments]
  tfk summary PATH...   print one summary of many --report files
  tfk [flags] doctor    say whether tfk will work here, and give each version
  tfk [flags] proxy     serve plain Terraform, for a command that you cannot change
  tfk [flags] action    the step of the GitHub Action

Examples:
  tfk apply
  tfk --fail-on failure,loss --summary tfk.md plan -out=tfplan
  tfk --take-from 'kubectl*' apply`;

const ABOUT = `About tfk:
  --tfk-version
      Print tfk's own version. --version prints Terraform's
  --help
      Print this text. -help prints Terraform's`;
