import { randomUUID } from 'node:crypto';
import { appendFileSync, existsSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { split } from 'shlex';
import { folderName } from '../src/config/folder';
import { messageOf } from '../src/errors';
import { fileFor } from '../src/report/output-files';
import { say } from '../src/report/say';
import { startTrace } from '../src/report/trace';
import { workspaceOf } from '../src/terraform/configuration';
import { parseInvocation } from '../src/terraform/invocation';
import { runDoctor } from '../src/doctor/doctor';
import { COMMANDS, OPTIONS, type Settings } from './options';
import { parseOptions, splitArguments } from './parse';
import { terraformCommand } from './terraform';

/** `tfk action`, the step of `action.yml`. It runs in the step's own process, which is the one that the runner signals. */
export async function actionCommand(args: readonly string[], outer: Settings): Promise<number> {
  const { env } = process;
  let code = 1;
  let report = '';
  let changesPending = false;
  try {
    const options = await parseOptions(COMMANDS.action, 'TFK_ACTION', args);
    const { own, rest } = splitArguments(words(options.args));
    const settings = await parseOptions(OPTIONS, 'TFK', own);
    if (settings.log && !outer.log) startTrace(settings.log);
    report = settings.report ?? outer.report ?? join(env.RUNNER_TEMP ?? tmpdir(), `tfk-report-${randomUUID()}.json`);
    const { subcommand, cwd, flags } = parseInvocation(rest, env);
    code = await (subcommand === 'doctor'
      ? runDoctor(
          await parseOptions(COMMANDS.doctor, 'TFK_DOCTOR', rest.slice(rest.indexOf(subcommand) + 1)),
          settings,
          cwd,
        )
      : terraformCommand(rest, {
          ...settings,
          report,
          strict: settings.strict || (options.strict ?? settings.strict),
        }));
    report = fileFor(report, 'report', { folder: folderName(cwd), workspace: workspaceOf(cwd, env) });
    changesPending = code === 2 && flags.has('detailed-exitcode');
  } catch (error) {
    say(messageOf(error));
  }
  const end = randomUUID();
  const outputs = `exit-code=${code}\nreport<<${end}\n${existsSync(report) ? resolve(report) : ''}\n${end}\n`;
  if (env.GITHUB_OUTPUT) appendFileSync(env.GITHUB_OUTPUT, outputs);
  return changesPending ? 0 : code;
}

/** Quotes group words as in a shell, but nothing is expanded or run. */
function words(line: string | undefined): string[] {
  if (!line?.trim())
    throw new Error('the input "args" is empty. Give a Terraform command, such as "plan -out=tfplan".');
  try {
    return split(line);
  } catch {
    throw new Error('the input "args" has a quote that is never closed. Close it.');
  }
}
