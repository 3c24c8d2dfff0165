import { loadIgnoreRules } from '../src/config/ignore-file';
import { count, Report, say } from '../src/report/report';
import type { Invocation } from '../src/terraform/invocation';
import type { Program } from '../src/terraform/program';
import type { Settings } from './options';
import { runPass } from './pass';

/** A command that makes providers talk to clusters. */
export async function runBridged(program: Program, invocation: Invocation, settings: Settings): Promise<number> {
  const ignore = loadIgnoreRules(invocation.cwd);
  const report = new Report(settings.explain);
  // While Terraform holds unsaved state, tfk has to stay up whatever happens in it.
  process.on('uncaughtException', (error) => report.notice(`${error.name} inside tfk. Please report this.`));

  let { code } = await runPass(program, invocation, settings, { report, ignore });
  report.close(ignore);
  const warnings = report.entries.filter((entry) => entry.warning);
  if (settings.strict && warnings.length > 0 && (code === 0 || code === 2)) {
    say(
      `--strict: this run fails because of ${count(warnings.length, 'warning')} from tfk. Terraform itself has finished.`,
    );
    code = 1;
  }
  return code;
}
