import { createReadStream, existsSync, statSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { createInterface } from 'node:readline';
import { withoutKeys } from './lifecycle';

export interface LoggedErrors {
  /** One for each resource and summary. */
  readonly errors: readonly { readonly address: string; readonly summary: string }[];
  /** The addresses of the instances, or else of the resources, that have one. */
  readonly failed: readonly string[];
  /** How often a function such as `file` returned something else than during the plan. */
  readonly changedFiles: number;
}

const VERTEX_ERROR = /^\S+ \[ERROR\] vertex "(.*?)(?: \(.*\))?" error: (.*)$/;
const CHANGED_FILE = /^\S+ \[ERROR\] function (?:core::)?(?:file\w*|templatefile) returned an inconsistent result/;

/**
 * Learns a run's errors from Terraform's log. Reading them from its output would need a pipe, which would cost a
 * terminal its width. The log holds summaries only, and goes with the run's folder.
 */
export class ErrorLog {
  /** To be added to Terraform's environment. */
  readonly env: NodeJS.ProcessEnv = {};
  private readonly path?: string;
  private readonly start: number = 0;

  constructor(folder: string, env: NodeJS.ProcessEnv) {
    const userLogs = [env.TF_LOG, env.TF_LOG_CORE, env.TF_LOG_PROVIDER].some((level) => level && !/^off$/i.test(level));
    if (!userLogs) {
      this.path = join(folder, 'errors.log');
      this.env = { TF_LOG_CORE: 'error', TF_LOG_PATH: this.path };
    } else if (env.TF_LOG_PATH) {
      this.path = resolve(env.TF_LOG_PATH);
      this.start = statSync(this.path, { throwIfNoEntry: false })?.size ?? 0;
    }
  }

  async read(): Promise<LoggedErrors> {
    const errors = new Map<string, LoggedErrors['errors'][number]>();
    const vertices = new Set<string>();
    let changedFiles = 0;
    if (this.path && existsSync(this.path) && statSync(this.path).isFile()) {
      for await (const line of createInterface({ input: createReadStream(this.path, { start: this.start }) })) {
        const [, vertex, summary] = VERTEX_ERROR.exec(line) ?? [];
        // An instance's error is logged again for the resource that it belongs to.
        const address = vertex && withoutKeys(vertex);
        if (address && summary) errors.set(`${address} ${summary}`, { address, summary });
        if (vertex) vertices.add(vertex.replace(/\\(.)/g, '$1'));
        if (CHANGED_FILE.test(line)) changedFiles++;
      }
    }
    const hasInstance = (address: string) =>
      [...vertices].some((each) => each.includes('[') && withoutKeys(each) === address);
    return { errors: [...errors.values()], failed: [...vertices].filter((each) => !hasInstance(each)), changedFiles };
  }
}
