import { say } from '../src/report/report';
import { runCommand } from '../src/run/run';
import { parseInvocation } from '../src/terraform/invocation';
import { flagOf, OPTIONS, type Options, type Settings } from './options';

/** `tfk <terraform command>`. */
export async function terraformCommand(args: readonly string[], settings: Settings): Promise<number> {
  const code = await runCommand(args, settings);
  const ownFlags = Object.entries(OPTIONS).map(([name, option]) => flagOf(name, option));
  const misplaced = code === 1 && args.find((arg) => ownFlags.includes(arg.split('=')[0] ?? ''));
  const { subcommand } = parseInvocation(args, {});
  const value = misplaced && (OPTIONS as Options)[misplaced.slice(2)]?.value;
  const line = ['tfk', misplaced, value, subcommand].filter(Boolean).join(' ');
  if (misplaced) say(`${misplaced} is a flag of tfk's, and stands before the command: ${line}`);
  if (!subcommand && !args.some((arg) => /^--?v(ersion)?$/.test(arg)))
    say("that is Terraform's help. For tfk's own, run tfk --help.");
  return code;
}
