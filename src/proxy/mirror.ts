import { existsSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { stringify } from 'yaml';
import type { Clusters } from '../cluster/clusters';
import { resolveConnection, type Connection } from '../cluster/connection';
import { kubectlPaths, loadKubeconfig, proxyEntries, type Kubeconfig } from '../cluster/kubeconfig';
import { messageOf } from '../errors';
import type { Reporter } from '../report/report';
import type { JsonObject } from '../rewrite/json';
import { plainRoute } from './route';
import type { Proxy } from './server';
import { SECTIONS, writeBack } from './write-back';

/** The user's kubeconfig with every context pointing at the proxy. It holds none of the user's credentials. */
export class Mirror {
  private synced: Kubeconfig;
  private syncedText: string;

  private constructor(
    private readonly path: string,
    private readonly originals: readonly string[],
    /** The user's own context behind each generated cluster and user name. */
    private readonly generated: ReadonlyMap<string, JsonObject>,
    private readonly complete: boolean,
    private readonly reporter: Reporter,
  ) {
    this.synced = loadKubeconfig([path]);
    this.syncedText = readFileSync(path, 'utf8');
  }

  /** Undefined if there is nothing to mirror. */
  static create(proxy: Proxy, clusters: Clusters, folder: string, reporter: Reporter): Mirror | undefined {
    const { env } = clusters.options;
    const originals = kubectlPaths(env);
    let config: Kubeconfig;
    try {
      config = loadKubeconfig(originals);
    } catch (error) {
      reporter.notice(`KUBECONFIG is left as it is: ${messageOf(error)}`);
      return undefined;
    }
    const mirrored = [...config.contexts].flatMap(([context, original], index) => {
      const connection = connectionOrNothing(config, context, env);
      if (!connection) return [];
      const name = `tfk-${index}`;
      const endpoint = proxy.open(plainRoute(() => clusters.get(connection)));
      const entries = proxyEntries(name, { ...endpoint, url: `${endpoint.url}/${name}` });
      return [
        { ...entries, name, original, context: { name: context, context: { ...original, cluster: name, user: name } } },
      ];
    });
    if (mirrored.length === 0) return undefined;

    const path = join(folder, 'kubeconfig');
    const sections = Object.fromEntries(
      SECTIONS.map((section) => [`${section}s`, mirrored.map((each) => each[section])]),
    );
    const content = { apiVersion: 'v1', kind: 'Config', 'current-context': config.currentContext, ...sections };
    writeFileSync(path, stringify(content, { version: '1.1' }), { mode: 0o600 });
    const generated = new Map(mirrored.map(({ name, original }) => [name, original]));
    return new Mirror(path, originals, generated, mirrored.length === config.contexts.size, reporter);
  }

  /** A context that tfk cannot route is still found in the user's own files. */
  get variable(): string {
    return [this.path, ...(this.complete ? [] : this.originals)].join(delimiter);
  }

  /** Carries what the run wrote to the mirror (`aws eks update-kubeconfig`) over to the user's own file. */
  sync(): void {
    const text = existsSync(this.path) ? readFileSync(this.path, 'utf8') : this.syncedText;
    if (text === this.syncedText) return;

    try {
      const now = loadKubeconfig([this.path]);
      const saved = writeBack(this.originals, this.synced, now, this.generated).join(' and ');
      [this.synced, this.syncedText] = [now, text];
      const fate = saved
        ? `The change was saved to ${saved}`
        : 'No cluster, user or context changed, so nothing was saved';
      this.reporter.notice(`this run wrote to its kubeconfig. ${fate}.`);
    } catch (error) {
      const next = 'Repeat the command that made it, or use --no-kubeconfig.';
      this.reporter.notice(`a change to the kubeconfig was not saved: ${messageOf(error)} ${next}`);
    }
  }
}

function connectionOrNothing(config: Kubeconfig, context: string, env: NodeJS.ProcessEnv): Connection | undefined {
  try {
    return resolveConnection(config, { context }, env);
  } catch {
    return undefined;
  }
}
