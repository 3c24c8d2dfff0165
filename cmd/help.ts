import { COMMANDS, flagOf, OPTIONS, variableOf, type Options } from './options';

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

export const help = (): string => `tfk runs Terraform, and makes the Kubernetes provider's plans tell the truth:
a plan is empty exactly when an apply would change nothing, and what it shows, the apply does.

Usage:
  tfk [flags] <terraform command> [its arguments]
  tfk [flags] proxy     serve plain Terraform, for a command that you cannot change
  tfk [flags] doctor    say whether tfk will work here, and why not
  tfk [flags] action    the step of the GitHub Action

Examples:
  tfk apply                              in place of terraform apply
  tfk --explain plan                     list what tfk hides, and why
  tfk --strict plan -detailed-exitcode   fail if the cluster overrides a declared value
  tfk --take-from 'kubectl*' apply       undo hand edits, and take their fields back
  tfk --binary tofu -chdir=infra apply   with OpenTofu, in another folder

Flags, which stand before the command, and their variables:
${describe(OPTIONS, 'TFK')}
  --tfk-version
      Print tfk's own version. --version prints Terraform's
  --help
      Print this text. -help prints Terraform's
${Object.entries(COMMANDS)
  .map(([name, options]) => `\nFlags of tfk ${name}:\n${describe(options, `TFK_${name.toUpperCase()}`)}`)
  .join('\n')}`;
