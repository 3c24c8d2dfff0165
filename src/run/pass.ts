import { setMaxListeners } from 'node:events';
import { closeSync, openSync, readFileSync, rmSync } from 'node:fs';
import { basename, join } from 'node:path';
import { Bridge } from '../bridge/bridge';
import type { RunContext } from '../bridge/run-context';
import { familiesUnder } from '../bridge/family';
import { findProviders, PROBLEMS } from '../terraform/installed/installed';
import { Clusters } from '../cluster/clusters';
import { Mirror } from '../mirror/mirror';
import { retryingEarlyWrites } from '../proxy/early-writes';
import { providerRoute } from '../proxy/provider-route';
import { Proxy } from '../proxy/server';
import { holdingTokenSecrets } from '../proxy/token-secrets';
import { Tunnel } from '../proxy/tunnel';
import { dryRunWithheld } from '../report/notes';
import { platformOf } from '../terraform/capture';
import { ErrorLog, type LoggedErrors } from '../terraform/error-log';
import type { Facts } from '../terraform/facts';
import { Guard } from '../terraform/guard';
import { NestedRuns } from '../terraform/nested';
import type { Program } from '../terraform/program';
import { runTerraform, succeeded, type Exit } from '../terraform/run';
import { makeRunFolder } from '../terraform/run-folder';
import { clusterOptions, type Settings } from './settings';
import { warmUp } from './warm-up';

export interface PassResult extends Exit {
  readonly logged?: LoggedErrors;
  /** What Terraform has printed, if that was held back. */
  readonly output?: { readonly stdout: Buffer; readonly stderr: Buffer };
}

const needsOwnPlan = ({ ledger, command }: RunContext) =>
  ledger.isRead && !command.applies && !command.savesPlan && !command.generatesCode;

/** Runs Terraform once, with the proxy and the bridge around it. Nothing of them is left afterwards. */
export async function runPass(
  program: Program,
  facts: Facts,
  settings: Settings & { readonly holdsOutput?: boolean },
  run: RunContext,
  interrupt: AbortController,
): Promise<PassResult> {
  const { env } = process;
  // Each rehearsal and each wait listens.
  setMaxListeners(0, interrupt.signal);
  const { report } = run;
  const { invocation } = facts;
  const folder = makeRunFolder();
  // Terraform cannot open /dev/stdout once that is the guard's socket.
  const opensStream = [...invocation.args, env.TF_LOG_PATH ?? ''].some((arg) => /(^|=)\/dev\/(std|fd\/)/.test(arg));
  const guard = new Guard(!opensStream);
  guard.order({ remove: folder });

  const clusters = new Clusters({
    ...clusterOptions(settings, invocation.cwd),
    onDryRunWithheld: (server, apiVersion) => report.announce(dryRunWithheld(server, apiVersion)),
  });
  const hold = { seconds: settings['token-wait'], reporter: report, interrupted: interrupt.signal };
  const errorLog = invocation.subcommand === 'apply' || run.ledger.isRead ? new ErrorLog(folder, env) : undefined;
  let proxy: Proxy | undefined;
  let bridge: Bridge | undefined;
  let tunnel: Tunnel | undefined;
  let mirror: Mirror | undefined;
  try {
    const installed = await findProviders(familiesUnder(run.config), invocation.cwd, env, {
      isTofu: /tofu/.test(basename(program.path)),
      platform: () => platformOf(program, invocation.cwd),
      mayUsePort: settings['allow-relay-port'],
    });
    const attached = (bridge = new Bridge({
      folder,
      clusters,
      run,
      adopt: (child) => guard.watch(child, 'provider'),
      onCall: (call, body) => {
        nested.expect();
        if (call === 'configure') mirror?.sync();
        if (call === 'plan') mirror?.warnOfAddressIn(body);
      },
      routeFor: (upstream, interceptions) => {
        const route = holdingTokenSecrets(providerRoute(upstream, interceptions, run.switches), hold);
        const objects = run.records.of(upstream.manifest.connection.server);
        return retryingEarlyWrites(route, run.patience, objects);
      },
      open: (route) => started.open(route),
    }));
    // The providers start while the proxy and the mirror are made.
    const attaching = installed.map(async (provider) =>
      'binary' in provider ? attached.attach(provider) : attached.standAside(provider, PROBLEMS[provider.problem]),
    );
    const started = (proxy = await Proxy.start(report));
    tunnel = settings.kubeconfig ? await Tunnel.start(report) : undefined;
    mirror = tunnel && Mirror.create(tunnel, clusters.options, folder, report);
    await Promise.all(attaching);

    const reattach = bridge.reattachVariable(env.TF_REATTACH_PROVIDERS);
    const nested = new NestedRuns(folder, { ...errorLog?.env, TF_REATTACH_PROVIDERS: reattach });
    // Only a saved plan has the marks of new values. In automation, Terraform does not tell the user to apply it.
    const ownPlan = needsOwnPlan(run) ? join(folder, 'plan') : undefined;
    const [out, err] = [join(folder, 'stdout'), join(folder, 'stderr')];
    const held = settings.holdsOutput ? [openSync(out, 'w'), openSync(err, 'w')] : undefined;
    const args = invocation.args.toSpliced(
      invocation.args.indexOf(invocation.subcommand) + 1,
      0,
      ...(ownPlan ? [`-out=${ownPlan}`] : []),
    );
    const exit = await runTerraform(program, args, {
      env: { ...nested.env, ...(mirror && { KUBECONFIG: mirror.path }), ...(ownPlan && { TF_IN_AUTOMATION: '1' }) },
      stdio: held ? ['inherit', ...held] : guard.stdio,
      onStart: (child) => {
        guard.watch(child, 'terraform');
        warmUp();
      },
      onInterrupt: () => {
        guard.order({ interrupted: true });
        interrupt.abort();
      },
    });
    if (ownPlan && succeeded(exit.code)) await facts.adoptPlan(ownPlan);
    for (const descriptor of held ?? []) closeSync(descriptor);
    const output = held && { stdout: readFileSync(out), stderr: readFileSync(err) };
    return { ...exit, output, logged: exit.code === 1 ? await errorLog?.read() : undefined };
  } finally {
    mirror?.close();
    tunnel?.close();
    proxy?.close();
    await Promise.all([bridge?.close(), clusters.close()]);
    rmSync(folder, { recursive: true, force: true });
    await guard.close();
  }
}
