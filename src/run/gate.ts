import { hasGate } from '../bridge/gate';
import type { Config } from '../config/config';
import { count, failing, warningsIn } from '../report/report';
import { say } from '../report/say';
import { appliesSavedPlan, asPlan, isOn, type Invocation } from '../terraform/invocation';
import type { Program } from '../terraform/program';
import { succeeded } from '../terraform/run';
import { runChecked, type Checked } from './checked';
import type { Settings } from './settings';

const MISSED = 'tfk could not route a provider block, and did not check its manifests';

/** Why a run fails the gate. Undefined if it passes. */
function whyShut({ found, missedManifests }: Checked, { failOn = [] }: Config): string | undefined {
  const failures = failing([...found.notes, ...found.findings], failOn);
  const classes = failOn.filter((each) => failures.some((failure) => failure.class === each));
  if (failures.length > 0) return `of ${count(failures.length, 'warning')} of the class ${classes.join(' or ')}`;
  return missedManifests && failOn.includes('unchecked') ? MISSED : undefined;
}

/**
 * Terraform tells no provider that its plan has ended, and then starts on every provider's writes at once. So before a direct
 * apply, a gate has a plan of its own made. Returns that if it does not pass, and only then prints it.
 */
export async function planFirst(
  program: Program,
  invocation: Invocation,
  settings: Settings,
  wanted: { config: Config; hasReaders: boolean },
): Promise<Checked | undefined> {
  const isDirect = ['apply', 'destroy'].includes(invocation.subcommand) && !appliesSavedPlan(invocation);
  if (!isDirect || !hasGate(wanted)) return undefined;
  const { plan, env } = asPlan(invocation, process.env);
  const lines: string[] = [];
  const planner = { ...program, env: { ...program.env, ...env } };
  const checked = await runChecked(planner, plan, settings, { ...wanted, hold: (text) => lines.push(text) });
  if (succeeded(checked.code) && !checked.interrupted && !whyShut(checked, wanted.config)) return undefined;

  process.stdout.write(checked.output?.stdout ?? '');
  process.stderr.write(checked.output?.stderr ?? '');
  for (const text of lines) say(text);
  const changes = checked.found.changes.map((each) => ({ ...each, outcome: 'not-applied' as const }));
  return { ...checked, code: checked.interrupted ? 1 : checked.code, found: { ...checked.found, changes, others: [] } };
}

/** Terraform's own, unless the gate or `--strict` has more to say. */
export function exitCodeOf(checked: Checked, { flags }: Invocation, config: Config, settings: Settings): number {
  const { code, found, missedManifests } = checked;
  if (!succeeded(code)) return code;
  const shut = whyShut(checked, config);
  if (shut) say(`${settings['fail-on'] ? '--fail-on' : 'fail_on in .tfk.yaml'}: this run fails because ${shut}.`);

  const warnings = warningsIn(found);
  const cause = warnings.length > 0 ? `of ${count(warnings.length, 'warning')} from tfk` : missedManifests && MISSED;
  const isStrict = config.strict && cause;
  if (isStrict)
    say(
      `${settings.strict ? '--strict' : 'strict in .tfk.yaml'}: this run fails because ${cause}. Terraform itself has finished.`,
    );
  if (shut || isStrict) return 1;

  const tellsDrift = config.failOn !== undefined && isOn(flags.get('detailed-exitcode'));
  if (code === 2 || !tellsDrift || failing(warnings, ['drift']).length === 0) return code;
  say('the plan is empty, but the cluster has drifted, so the exit code is 2.');
  return 2;
}
