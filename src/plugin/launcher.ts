import { Budget } from './budget';
import { ProviderProcess, type Launch } from './provider-process';

/** Helm parses the list of kinds anew for each object. With Go's default, it then spends its time on garbage. */
const FOR_ONE_CALL = { GOGC: '300' };

/** Starts the processes of one provider, and stops them all in the end. */
export class Launcher {
  /** For the processes that each serve one call. */
  private readonly budget = new Budget();
  private readonly running = new Set<ProviderProcess>();
  private shared?: ProviderProcess;
  private unused?: ProviderProcess;
  private ahead?: ProviderProcess;
  private closed = false;

  constructor(
    private readonly launch: Launch,
    /** The environment of a process that is kept from the user's own settings. */
    private readonly isolatedEnv: () => NodeJS.ProcessEnv,
  ) {}

  /** One process serves every call that comes before a configuration. */
  unconfigured(): ProviderProcess {
    if (!this.shared?.alive) this.shared = this.unused = this.launchProcess(true);
    return this.shared;
  }

  /** A process that can still be configured. The shared one goes on serving the other calls, which need no state. */
  start(isolated: boolean): ProviderProcess {
    const { unused } = this;
    if (!isolated || !unused?.alive) return this.launchProcess(isolated);
    this.unused = undefined;
    return unused;
  }

  /** Has a process ready for the first call that needs one of its own. */
  startAhead(): void {
    this.ahead = this.launchProcess(true, FOR_ONE_CALL);
  }

  /** Once the budget has room. The process is measured and stopped afterwards, which the answer does not wait for. */
  inOwnProcess<T>(interrupted: AbortSignal, work: (process: ProviderProcess) => Promise<T>): Promise<T> {
    return new Promise((resolve, reject) => {
      const turn = this.budget.inTurn(async () => {
        interrupted.throwIfAborted();
        const process = this.ahead?.alive ? this.ahead : this.launchProcess(true, FOR_ONE_CALL);
        this.ahead = undefined;
        const stop = () => void process.stop();
        interrupted.addEventListener('abort', stop);
        await work(process).then(resolve, reject);
        interrupted.removeEventListener('abort', stop);
        await this.budget.measure(process.pid).finally(stop);
      });
      turn.catch(reject);
    });
  }

  private launchProcess(isolated: boolean, defaults: NodeJS.ProcessEnv = {}): ProviderProcess {
    if (this.closed) throw new Error('the run has ended');
    const quiet = this.launch.log ? {} : { TF_LOG_SDK: 'off', TF_LOG: '' };
    const process = new ProviderProcess({
      ...this.launch,
      env: { ...defaults, ...(isolated ? this.isolatedEnv() : this.launch.env), ...quiet },
    });
    this.running.add(process);
    return process;
  }

  async close(): Promise<void> {
    this.closed = true;
    await Promise.all([...this.running].map((process) => process.stop()));
  }
}
