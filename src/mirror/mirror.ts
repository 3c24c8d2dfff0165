import { existsSync, readFileSync, realpathSync, watch, type FSWatcher } from 'node:fs';
import { delimiter, dirname, join } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import type { Clusters } from '../cluster/clusters';
import { resolveConnection } from '../cluster/connection';
import { kubeconfigText, kubectlPaths, loadKubeconfig, type Kubeconfig } from '../cluster/kubeconfig';
import { messageOf } from '../errors';
import type { Reporter } from '../report/report';
import { textOf, type JsonObject } from '../json/value';
import { plainRoute } from '../proxy/route';
import type { Proxy } from '../proxy/server';
import { Aliases, type RouteFor } from './aliases';
import { changesBetween, writeBack, type Change } from './write-back';

/** A mirror that has lost this was replaced, not edited. What it lacks was never meant to be deleted. */
const MARK = 'tfk-mirror';

const textIn = (...paths: string[]) =>
  paths.map((path) => (existsSync(path) ? readFileSync(path, 'utf8') : '')).join('');
const isRoutable = (user: JsonObject) => !user['auth-provider'];

/** The user's kubeconfig with every cluster at the proxy. It holds none of the user's credentials. */
export class Mirror {
  private readonly aliases: Aliases;
  private readonly watchers: FSWatcher[] = [];
  /** The mirror and the user's own files, as they were when the two last agreed. */
  private synced: { config: Kubeconfig; text: string };
  private ownText: string;
  private readonly commands = new Set<string>();

  private constructor(
    private readonly path: string,
    private readonly ownPaths: string[],
    private own: Kubeconfig,
    proxy: Proxy,
    private readonly clusters: Clusters,
    private readonly reporter: Reporter,
  ) {
    this.aliases = new Aliases(proxy, this.routeFor);
    this.ownText = textIn(...ownPaths);
    this.synced = this.write();
  }

  /** Undefined if there is nothing to mirror. */
  static create(proxy: Proxy, clusters: Clusters, folder: string, reporter: Reporter): Mirror | undefined {
    const ownPaths = kubectlPaths(clusters.options.env, clusters.options.cwd);
    let mirror: Mirror | undefined;
    try {
      const own = loadKubeconfig(ownPaths);
      if (own.contexts.size === 0) return undefined;
      mirror = new Mirror(join(folder, 'kubeconfig'), ownPaths, own, proxy, clusters, reporter);
      for (const path of ownPaths.filter(existsSync))
        mirror.watchers.push(watch(dirname(realpathSync(path)), () => mirror?.sync()));
      return mirror;
    } catch (error) {
      mirror?.close();
      reporter.notice(`KUBECONFIG is left as it is: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** A user that tfk cannot log in as is still found in the user's own files. */
  get variable(): string {
    return [this.path, ...([...this.own.users.values()].every(isRoutable) ? [] : this.ownPaths)].join(delimiter);
  }

  /** Carries a change to either side (`aws eks update-kubeconfig`) over to the other. */
  sync(): void {
    try {
      const [text, ownText] = [textIn(this.path), textIn(...this.ownPaths)];
      // An empty file is one that is being written.
      const edited = text !== '' && text !== this.synced.text;
      const ownEdited = ownText !== '' && ownText !== this.ownText;
      if (!edited && !ownEdited) return;
      if (ownEdited) this.restoreOwnFiles();
      if (edited) this.save(text);
      [this.ownText, this.own] = [textIn(...this.ownPaths), loadKubeconfig(this.ownPaths)];
      if (ownEdited) this.synced = this.write();
    } catch (error) {
      const next = 'Repeat the command that made it, or use --no-kubeconfig.';
      this.reporter.notice(`a change to the kubeconfig was not carried over: ${messageOf(error)} ${next}`);
    }
  }

  warnOfAddressIn(resource: Buffer): void {
    if (!this.aliases.addressIn(resource)) return;
    this.reporter.notice(
      "a resource is given the address of tfk's proxy, which was read from KUBECONFIG and ends with this run. Use --no-kubeconfig.",
    );
  }

  close(): void {
    for (const watcher of this.watchers) watcher.close();
    this.sync();
  }

  private readonly routeFor: RouteFor = (name, login) =>
    plainRoute((headers) => {
      this.sync();
      const user = 'user' in login ? this.own.users.get(login.user) : { token: login.token };
      const config = { ...this.own, currentContext: '' };
      const connection = resolveConnection(config, { clusterName: name, user }, this.clusters.options.env);
      if (!connection) throw new Error(`the cluster "${name}" has no server address. Set one in the kubeconfig.`);
      const cluster = this.clusters.get(connection);
      // Each kubectl command would run the exec plugin anew, and the one before it may have logged in as someone else.
      const command = headers['kubectl-session']?.toString();
      if (command && this.commands.size < this.commands.add(command).size) cluster.credentials.forget();
      return cluster;
    });

  private write(): { config: Kubeconfig; text: string } {
    const { clusters, users, contexts, currentContext } = this.own;
    // The proxy wants a token from a context without a user too.
    const absent = [...contexts.values()].map((context): [string, JsonObject] => [textOf(context.user), {}]);
    const routable = [...new Map([...absent, ...users])].filter(([, user]) => isRoutable(user));
    const aliases = (section: 'cluster' | 'user', entries: [string, JsonObject][]) =>
      entries.map(([name, entry]) => ({ name, [section]: this.aliases.entryFor(section, name, entry) }));
    const text = kubeconfigText({
      'current-context': currentContext,
      clusters: aliases('cluster', [...clusters]),
      users: aliases('user', routable),
      contexts: [...contexts].map(([name, context]) => ({ name, context })),
      extensions: [{ name: MARK, extension: {} }],
    });
    writeFileAtomic.sync(this.path, text, { mode: 0o600, fsync: false });
    return { config: loadKubeconfig([this.path]), text };
  }

  private save(text: string): void {
    const [before, now] = [this.synced.config, loadKubeconfig([this.path])];
    const changes = changesBetween(before, now).filter(({ entry }) => entry ?? text.includes(MARK));
    const current = now.currentContext === before.currentContext ? undefined : now.currentContext;
    const saved = writeBack(this.ownPaths, this.restored(changes), current).join(' and ');
    this.synced = { config: now, text };
    const fate = saved
      ? `The change was saved to ${saved}`
      : 'No cluster, user or context changed, so nothing was saved';
    this.reporter.notice(`this run wrote to its kubeconfig. ${fate}.`);
  }

  /** A script may copy the mirror over the user's own file, to merge another cluster into it. */
  private restoreOwnFiles(): void {
    const changes = changesBetween(this.own, loadKubeconfig(this.ownPaths));
    const copied = changes.filter(({ entry }) => entry && this.aliases.restore(entry) !== entry);
    for (const path of writeBack(this.ownPaths, this.restored(copied)))
      this.reporter.notice(`this run copied the proxy's entries into ${path}. Your own were put back in their place.`);
  }

  private restored(changes: readonly Change[]): Change[] {
    return changes.map((change) => ({ ...change, entry: change.entry && this.aliases.restore(change.entry) }));
  }
}
