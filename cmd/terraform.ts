import { say } from '../src/report/report';
import { runCommand } from '../src/run/run';
import { parseInvocation } from '../src/terraform/invocation';
import { flagOf, OPTIONS, type Settings } from './options';

/** `tfk <terraform command>`. */
export async function terraformCommand(args: readonly string[], settings: Settings): Promise<number> {
  const code = await runCommand(args, settings);
  const ownFlags = Object.entries(OPTIONS).map(([name, option]) => flagOf(name, option));
  const misplaced = code === 1 && args.find((arg) => ownFlags.includes(arg.split('=')[0] ?? ''));
  const { subcommand } = parseInvocation(args, {});
  if (misplaced) say(`${misplaced} is a flag of tfk's, and stands before the command: tfk ${misplaced} ${subcommand}`);
  return code;
}
