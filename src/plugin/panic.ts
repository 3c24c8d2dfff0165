const START = /^(?:panic|fatal error): (.*)/;
/** Go's own messages name types and indexes. Any other may hold a value. */
const OF_RUNTIME =
  /^(runtime error: |interface conversion: |concurrent map |assignment to entry in nil map|stack overflow|out of memory)/;
const CALL = /^(?!panic\(|runtime\.|reflect\.)(?:\S*\/)?(\S+)\(.*\)$/;
const SOURCE = /^\t(?:.*\/)?([^/]+\.go:\d+)/;

/** Finds in a provider's stderr why and where it has panicked. The arguments in its trace are left out. */
export class Panic {
  private message?: string;
  private call?: string;
  private source?: string;

  read(line: string): void {
    if (this.message === undefined) {
      const given = START.exec(line)?.[1];
      if (given !== undefined) this.message = OF_RUNTIME.test(given) ? given.slice(0, 200) : '(withheld)';
    } else if (!this.call) this.call = CALL.exec(line)?.[1];
    else this.source ??= SOURCE.exec(line)?.[1];
  }

  /** Undefined if it has not panicked. */
  get words(): string | undefined {
    const where = this.source ? `, in ${this.call} at ${this.source}` : '';
    return this.message && `panic: ${this.message}${where}`;
  }
}
