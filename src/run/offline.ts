import { Ledger } from '../bridge/review/ledger';
import { combined } from '../config/config';
import { Report } from '../report/report';
import type { Invocation } from '../terraform/invocation';
import type { Program } from '../terraform/program';
import { contextFor } from './context';
import { runPass } from './pass';
import { configOf, type Settings } from './settings';
import { FolderSurroundings } from './surroundings';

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
  const report = new Report(false, () => {});
  const interrupt = new AbortController();
  const surroundings = new FolderSurroundings(program, invocation);
  const pass = {
    report,
    ledger: new Ledger(false),
    config,
    surroundings,
    givesStandIns: false,
    isLast: true,
    interrupted: interrupt.signal,
  };
  const run = contextFor(invocation, settings, pass);
  const { code } = await runPass(program, invocation, { ...settings, kubeconfig: false }, run, interrupt);
  return code;
}
