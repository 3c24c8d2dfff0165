import { join } from 'node:path';
import { messageOf } from '../errors';
import type { Installed, Provider } from '../terraform/installed/installed';
import type { Family } from './family';
import { hasGate } from './gate';
import { ProviderInstance, type Host } from './instance';
import { Launcher } from '../plugin/launcher';
import { OwnAnswers } from './own-answers';
import { providerLog } from '../plugin/provider-log';
import type { Launch } from '../plugin/provider-process';
import { startRelay, type Relay } from '../plugin/relay';
import { withoutConnection } from './routing';

export interface BridgeOptions extends Pick<Host, 'clusters' | 'run' | 'routeFor' | 'open' | 'onCall'> {
  /** Private to this run. */
  readonly folder: string;
  readonly adopt: Launch['adopt'];
}

/** Answers for the real providers, through `TF_REATTACH_PROVIDERS`. */
export class Bridge {
  private readonly launchers: Launcher[] = [];
  private readonly relays: Relay[] = [];
  private readonly entries: Record<string, unknown> = {};

  constructor(private readonly options: BridgeOptions) {}

  /** A provider that does not start is left to Terraform, which has the better words for that. */
  async attach(provider: Installed<Family> & { binary: string }): Promise<void> {
    const { folder, adopt, clusters, run } = this.options;
    const { family, version } = provider;
    const { cwd, env } = clusters.options;
    // The run's folder takes the sockets and the caches that a provider leaves behind.
    const launch = { binary: provider.binary, cwd, env: { ...env, TMPDIR: folder }, adopt, log: providerLog(env) };
    const launcher = new Launcher(launch, () => ({
      ...withoutConnection(launch.env),
      ...family.variables?.(folder, env),
    }));
    const socket = join(folder, `${this.launchers.push(launcher)}.sock`);
    try {
      const protocol = await launcher.unconfigured().protocol;
      // A gate has each release rehearsed before its write. That process can start beside Terraform.
      if (family.type === 'helm' && run.command.appliesSavedPlan && hasGate(run)) launcher.startAhead();
      const ownAnswers = new OwnAnswers(run.switches.speedups && family.compared?.test(version) === true);
      const host: Host = { ...this.options, provider, protocol, launcher, ownAnswers, pools: new Map() };
      const relay = await startRelay(socket, () => {
        const instance = new ProviderInstance(host);
        return (path, body) => instance.serve(path, body);
      });
      this.relays.push(relay);
      const entry = { Protocol: 'grpc', ProtocolVersion: protocol, Pid: process.pid, Test: true, Addr: relay.address };
      this.entries[provider.address] = entry;
    } catch (error) {
      this.standAside(provider, `it did not start (${messageOf(error)})`);
    }
  }

  standAside({ address, family }: Provider<Family>, why: string): void {
    const { report } = this.options.run;
    const text = `${address} is left to Terraform: ${why}.`;
    if (family.isOptional) report.notice(text);
    else report.unchecked(text);
  }

  /** Keeps the user's own entries. If those are not JSON, Terraform is left to say so. */
  reattachVariable(existing: string | undefined): string | undefined {
    try {
      return JSON.stringify({ ...this.entries, ...(JSON.parse(existing || '{}') as object) });
    } catch {
      return existing;
    }
  }

  async close(): Promise<void> {
    for (const relay of this.relays) relay.close();
    await Promise.all(this.launchers.map((launcher) => launcher.close()));
  }
}
