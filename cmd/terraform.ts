import { say } from '../src/report/say';
import { runCommand } from '../src/run/run';
import { parseInvocation } from '../src/terraform/invocation';
import { flagOf, OPTIONS, type Options, type Settings } from './options';

/** `tfk <terraform command>`. */
export async function terraformCommand(args: readonly string[], settings: Settings): Promise<number> {
  const code = await runCommand(args, settings);
  const ownFlags = Object.entries(OPTIONS).map(([name, option]) => flagOf(name, option));
  const { subcommand, flags } = parseInvocation(args, {});
  // Terraform takes a flag with one dash or two, and its import has a -config.
  const given = [...flags.keys()].filter((name) => name !== 'config' || subcommand !== 'import');
  const misplaced = code === 1 && ownFlags.find((flag) => given.includes(flag.slice(2)));
  const value = misplaced && (OPTIONS as Options)[misplaced.slice(2)]?.value;
  const line = ['tfk', misplaced, value, subcommand].filter(Boolean).join(' ');
  if (misplaced) say(`${misplaced} is a flag of tfk's, and stands before the command: ${line}`);
  if (!subcommand && !args.some((arg) => /^--?v(ersion)?$/.test(arg)))
    say("that is Terraform's help. For tfk's own, run tfk --help.");
  return code;
}
