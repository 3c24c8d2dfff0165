import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Provider } from '../bridge/installed/installed';
import { ProviderProcess, type Launch } from './provider-process';
import { withoutKubeVariables } from '../bridge/routing';

/** Starts the processes of one provider, and stops them all in the end. */
export class Launcher {
  private readonly running = new Set<ProviderProcess>();
  private shared?: ProviderProcess;
  private unused?: ProviderProcess;
  private closed = false;

  constructor(
    private readonly provider: Provider,
    private readonly launch: Launch,
    /** Takes the sockets and the caches that a provider leaves behind. */
    private readonly folder: string,
  ) {}

  /** One process serves every call that comes before a configuration. */
  unconfigured(): ProviderProcess {
    if (!this.shared?.alive) this.shared = this.unused = this.launchProcess(true);
    return this.shared;
  }

  /** A process that can still be configured. The shared one goes on serving the other calls, which need no state. */
  start(routed: boolean): ProviderProcess {
    const { unused } = this;
    if (!routed || !unused?.alive) return this.launchProcess(routed);
    this.unused = undefined;
    return unused;
  }

  private launchProcess(routed: boolean): ProviderProcess {
    if (this.closed) throw new Error('the run has ended');
    const own = routed ? withoutKubeVariables(this.launch.env) : this.launch.env;
    const env: NodeJS.ProcessEnv = {
      ...own,
      TMPDIR: this.folder,
      ...(!this.launch.log && { TF_LOG_SDK: 'off', TF_LOG: '' }),
    };
    // The kubectl provider caches discovery under the home folder, by the server's address, which all routes share.
    if (routed && this.provider.type === 'kubectl') env.HOME = mkdtempSync(join(this.folder, 'home'));
    const process = new ProviderProcess({ ...this.launch, env });
    this.running.add(process);
    return process;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.running].map((process) => process.stop()));
  }
}
