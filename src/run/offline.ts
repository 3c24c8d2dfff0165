import { Ledger } from '../bridge/review/ledger';
import { combined } from '../config/config';
import { Report } from '../report/report';
import { Facts } from '../terraform/facts';
import type { Invocation } from '../terraform/invocation';
import type { Program } from '../terraform/program';
import { contextFor } from './context';
import { runPass } from './pass';
import { configOf, type Settings } from './settings';

/**
 * A command that asks the provider, and no cluster. With the bridge, `validate` accepts what a plan accepts, and `show`
 * hides what a plan hides. It has no findings, so it leaves the report of an earlier plan alone. Undefined if the bridge
 * would change nothing.
 */
export async function runOffline(
  program: Program,
  invocation: Invocation,
  settings: Settings,
): Promise<number | undefined> {
  const validates = invocation.subcommand === 'validate';
  const config = validates ? combined([{ helm: 'off' }]) : configOf(settings, invocation.cwd);
  if (!validates && config.object !== 'hidden' && config.helm !== 'hidden') return undefined;
  const [report, ledger, facts] = [new Report(false, () => {}), new Ledger(false), new Facts(program, invocation)];
  const interrupt = new AbortController();
  const run = contextFor(settings, { report, ledger, config, facts, isLast: true, interrupted: interrupt.signal });
  const { code } = await runPass(program, facts, { ...settings, kubeconfig: false }, run, interrupt);
  return code;
}
