import { version } from '../package.json';
import { messageOf } from '../src/errors';
import { say } from '../src/report/report';
import { GUARD_FLAG } from '../src/terraform/guard';
import { OPTIONS } from './options';
import { parseOptions, splitArguments } from './parse';

// Each command is imported when it is chosen: `tfk output` should not wait for a proxy's code to load.
async function main(args: string[]): Promise<number> {
  if (args[0] === GUARD_FLAG) {
    await (await import('../src/terraform/guard-process')).runGuard(args.slice(1));
    return 0;
  }
  const { own, rest } = splitArguments(args);
  if (own.includes('--help') || own.includes('--tfk-version')) {
    console.log('%s', own.includes('--help') ? (await import('./help')).help() : `tfk ${version}`);
    return 0;
  }
  const settings = await parseOptions(OPTIONS, 'TFK', own);
  return (await import('./terraform')).terraformCommand(rest, settings);
}

// http-proxy uses two functions that newer Node warns about.
if (!process.noDeprecation) process.noDeprecation = true;

main(process.argv.slice(2)).then(
  (code) => (process.exitCode = code),
  (error: unknown) => {
    say(messageOf(error));
    process.exitCode = 1;
  },
);
