import { existsSync, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { isMap, isSeq, parseDocument, stringify, type Document } from 'yaml';
import type { Clusters } from '../cluster/clusters';
import { resolveConnection, type Connection } from '../cluster/connection';
import { kubectlPaths, loadKubeconfig, proxyEntries, type Kubeconfig } from '../cluster/kubeconfig';
import { messageOf } from '../errors';
import type { Reporter } from '../report/report';
import { equal, mapFields, textOf, type JsonObject } from '../rewrite/json';
import { plainRoute } from './route';
import type { Proxy } from './server';

const SECTIONS = ['cluster', 'user', 'context'] as const;

/** The user's kubeconfig with every context pointing at the proxy. It holds none of the user's credentials. */
export class Mirror {
  private synced: Kubeconfig;

  private constructor(
    private readonly path: string,
    private readonly originals: readonly string[],
    /** The user's own context behind each generated cluster and user name. */
    private readonly generated: ReadonlyMap<string, JsonObject>,
    private readonly complete: boolean,
    private readonly reporter: Reporter,
  ) {
    this.synced = loadKubeconfig([path]);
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
    if (!existsSync(this.path)) return;
    const target = this.originals.find(existsSync) ?? this.originals[0] ?? '';
    try {
      const now = loadKubeconfig([this.path]);
      const same = (section: `${(typeof SECTIONS)[number]}s`) => equal([...now[section]], [...this.synced[section]]);
      if (now.currentContext === this.synced.currentContext && SECTIONS.every((section) => same(`${section}s`))) return;

      const document = parseDocument(
        existsSync(target) ? readFileSync(target, 'utf8') : '{apiVersion: v1, kind: Config}',
      );
      if (now.currentContext !== this.synced.currentContext) document.set('current-context', now.currentContext);
      for (const section of SECTIONS) this.syncSection(document, section, now);
      mkdirSync(dirname(target), { recursive: true });
      writeFileAtomic.sync(target, document.toString({ lineWidth: 0 }));
      this.synced = now;
      this.reporter.notice(`this run changed its kubeconfig. The change was saved to ${target}.`);
    } catch (error) {
      const next = 'Repeat the command that made it, or use --no-kubeconfig.';
      this.reporter.notice(`a change to the kubeconfig was not saved to ${target}: ${messageOf(error)} ${next}`);
    }
  }

  private syncSection(document: Document, section: (typeof SECTIONS)[number], now: Kubeconfig): void {
    const key = `${section}s` as const;
    if (!isSeq(document.get(key))) document.set(key, document.createNode([]));
    const list = document.get(key);
    if (!isSeq(list)) return;
    for (const name of new Set([...now[key].keys(), ...this.synced[key].keys()])) {
      const entry = now[key].get(name);
      if (equal(entry, this.synced[key].get(name)) || (section !== 'context' && this.generated.has(name))) continue;
      const index = list.items.findIndex((item) => isMap(item) && item.get('name') === name);
      if (!entry) {
        // Only a context is lost by being absent: the mirror never had the user's clusters and users.
        if (section === 'context' && index >= 0) list.delete(index);
        continue;
      }
      const own = mapFields(entry, (value, field) => this.generated.get(textOf(value))?.[field] ?? value);
      if (index < 0) list.add(document.createNode({ name, [section]: own }));
      else
        for (const [field, value] of Object.entries(own))
          list.setIn([index, section, field], document.createNode(value));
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
