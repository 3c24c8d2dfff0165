import { TFK_VERSION } from '../src/config/version';
import { isSea } from 'node:sea';
import { messageOf } from '../src/errors';
import { say } from '../src/report/say';
import { startTrace, trace } from '../src/report/trace';
import { GUARD_FLAG } from '../src/terraform/guard';
import { parseInvocation } from '../src/terraform/invocation';
import { leaveOuterRun } from '../src/terraform/nested';
import { COMMANDS, OPTIONS } from './options';
import { parseOptions, splitArguments } from './parse';

// Each command is imported when it is chosen: `tfk output` should not wait for a proxy's code to load.
async function main(args: string[]): Promise<number> {
  if (args[0] === GUARD_FLAG) {
    await (await import('../src/terraform/guard-process')).runGuard(args.slice(1));
    return 0;
  }
  leaveOuterRun();
  const { own, rest } = splitArguments(args);
  const { subcommand, cwd } = parseInvocation(rest, {});
  const after = rest.slice(rest.indexOf(subcommand) + 1);
  const wantsHelp =
    own.includes('--help') || (Object.hasOwn(COMMANDS, subcommand) && after.some((arg) => /^--?h(elp)?$/.test(arg)));
  if (wantsHelp || own.includes('--tfk-version')) {
    console.log('%s', wantsHelp ? (await import('./help')).help() : `tfk ${TFK_VERSION}`);
    return 0;
  }
  const settings = await parseOptions(OPTIONS, 'TFK', own);
  if (rest.length === 0 && own.at(-1)?.startsWith('-') === false)
    throw new Error(`no command follows "${own.slice(-2).join(' ')}". Give the flag its value, and then the command.`);
  if (settings.log) startTrace(settings.log);
  trace(() => `tfk ${TFK_VERSION} ${subcommand}, on ${process.platform} ${process.arch} with Node ${process.version}`);
  switch (subcommand) {
    case 'proxy':
      return (await import('../src/standalone/serve')).serveProxy(
        await parseOptions(COMMANDS.proxy, 'TFK_PROXY', after),
        settings,
        cwd,
      );
    case 'doctor':
      return (await import('../src/doctor/doctor')).runDoctor(
        await parseOptions(COMMANDS.doctor, 'TFK_DOCTOR', after),
        settings,
        cwd,
      );
    case 'summary':
      return (await import('./summary')).summaryCommand(after);
    case 'action':
      return (await import('./action')).actionCommand(after, settings);
    default:
      return (await import('./terraform')).terraformCommand(rest, settings);
  }
}

// http-proxy uses two functions that newer Node warns about.
if (!process.noDeprecation) process.noDeprecation = true;
// With a V8 flag in NODE_OPTIONS, the executable cannot use its code cache. That costs a moment, and is no news to a user.
if (isSea()) process.removeAllListeners('warning');

void main(process.argv.slice(2))
  .catch((error: unknown) => {
    say(messageOf(error));
    return 1;
  })
  .then((code) => {
    process.exitCode = code;
    // A request that Terraform has abandoned may still be waiting for something.
    setTimeout(() => process.exit(), 1000).unref();
  });
