import { existsSync, readFileSync, realpathSync, watch, type FSWatcher } from 'node:fs';
import { basename, delimiter, dirname, isAbsolute, join, sep } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { kubeconfigText, kubectlPaths, loadKubeconfig, type Kubeconfig } from '../cluster/kubeconfig';
import type { ClusterOptions } from '../cluster/options';
import { proxyFromEnvironment } from '../cluster/proxy-environment';
import { messageOf } from '../errors';
import { mapFields, withField } from '../json/build';
import { textOf, type Json, type JsonObject } from '../json/value';
import type { Tunnel } from '../proxy/tunnel';
import type { Reporter } from '../report/report';
import { allFiles } from '../terraform/configuration';
import { changesBetween, writeBack, type Change } from './write-back';

/** A mirror that has lost this was replaced, not edited. What it lacks was never meant to be deleted. */
const MARK = 'tfk-mirror';

const textIn = (...paths: string[]) =>
  paths.map((path) => (existsSync(path) ? readFileSync(path, 'utf8') : '')).join('');
const serverOf = (cluster: JsonObject) => URL.parse(textOf(cluster.server));

const firstMissingOrSelf = (path: string): string =>
  existsSync(dirname(path)) ? path : firstMissingOrSelf(dirname(path));

/** To a provisioner with a `working_dir`, a `HOME` or a default `KUBECONFIG` of its own, the variables name another user's file. */
function mayMeanAnotherFile(env: NodeJS.ProcessEnv, cwd = '.'): boolean {
  const listed = (env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  if (listed.length > 0) return !listed.every((path) => isAbsolute(path));
  const buildsOnIt = (text: string) => /\$\{?KUBECONFIG\b/.test(text) && /\bKUBECONFIG(:?=|:?-)/.test(text);
  return allFiles(cwd, env).some(({ text }) => /\bHOME"?\s*[=:]/.test(text) || buildsOnIt(text));
}

/** The user's kubeconfig, in which each cluster has the proxy as its `proxy-url`. Servers and logins stay as they are. */
export class Mirror {
  private readonly watchers = new Map<string, FSWatcher>();
  /** The mirror and the user's own files, as they were when the two last agreed. */
  private synced: { config: Kubeconfig; text: string };
  private ownText: string;

  private constructor(
    readonly path: string,
    private readonly ownPaths: string[],
    private own: Kubeconfig,
    private readonly tunnel: Tunnel,
    private readonly env: NodeJS.ProcessEnv,
    private readonly reporter: Reporter,
  ) {
    this.ownText = textIn(...ownPaths);
    this.synced = this.write();
    tunnel.servers = () => {
      this.sync();
      return [...this.own.clusters.values(), ...this.synced.config.clusters.values()].flatMap(
        (each) => serverOf(each) ?? [],
      );
    };
  }

  /** Undefined if no one kubeconfig is there to mirror. */
  static create(tunnel: Tunnel, { env, cwd }: ClusterOptions, folder: string, reporter: Reporter): Mirror | undefined {
    const ownPaths = kubectlPaths(env, cwd);
    let mirror: Mirror | undefined;
    try {
      const own = loadKubeconfig(ownPaths);
      if (own.contexts.size === 0 || mayMeanAnotherFile(env, cwd)) return undefined;
      mirror = new Mirror(join(folder, 'kubeconfig'), ownPaths, own, tunnel, env, reporter);
      mirror.watch();
      return mirror;
    } catch (error) {
      mirror?.close();
      reporter.notice(`KUBECONFIG is left as it is: ${messageOf(error)}`);
      return undefined;
    }
  }

  /** Carries a change to either side (`aws eks update-kubeconfig`) over to the other. */
  sync(): void {
    try {
      this.watch();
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
    if (!resource.includes(this.tunnel.token)) return;
    this.reporter.notice(
      "a resource is given the address of tfk's proxy, which was read from KUBECONFIG and ends with this run. Use --no-kubeconfig.",
    );
  }

  close(): void {
    this.sync();
    for (const watcher of this.watchers.values()) watcher.close();
  }

  /** A file may be made, replaced or linked elsewhere, which only its folder tells. */
  private watch(): void {
    const targets = this.ownPaths.filter(existsSync).map((path) => realpathSync(path));
    for (const path of [this.path, ...this.ownPaths, ...targets].map(firstMissingOrSelf)) {
      const onChange = (_: string, name: string | null) => name === basename(path) && this.sync();
      if (!this.watchers.has(path)) this.watchers.set(path, watch(dirname(path), onChange));
    }
  }

  /** A cluster that has a proxy keeps that one, and without TLS a client asks for no tunnel. */
  private tunnelled(cluster: JsonObject): JsonObject {
    const server = serverOf(cluster);
    const isDirect = server?.protocol === 'https:' && !cluster['proxy-url'] && !proxyFromEnvironment(server, this.env);
    return isDirect ? { ...cluster, 'proxy-url': this.tunnel.url } : cluster;
  }

  private isTunnelled({ entry }: Change): boolean {
    return textOf(entry?.['proxy-url']).includes(this.tunnel.token);
  }

  private write(): { config: Kubeconfig; text: string } {
    const { clusters, users, contexts, currentContext } = this.own;
    const text = kubeconfigText({
      'current-context': currentContext,
      clusters: [...clusters].map(([name, cluster]) => ({ name, cluster: this.tunnelled(cluster) })),
      users: [...users].map(([name, user]) => ({ name, user })),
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
    const saved = writeBack(
      this.ownPaths,
      this.restored(changes).map((each) => this.rebased(each)),
      current,
    ).join(' and ');
    this.synced = { config: now, text };
    const fate = saved
      ? `The change was saved to ${saved}`
      : 'No cluster, user or context changed, so nothing was saved';
    this.reporter.notice(`this run wrote to its kubeconfig. ${fate}.`);
  }

  /** A script may copy the mirror over the user's own file, to merge another cluster into it. */
  private restoreOwnFiles(): void {
    const changes = changesBetween(this.own, loadKubeconfig(this.ownPaths));
    const copied = changes.filter((change) => this.isTunnelled(change));
    for (const path of writeBack(this.ownPaths, this.restored(copied)))
      this.reporter.notice(`this run copied the proxy's address into ${path}, and tfk has taken it out again.`);
  }

  /** A relative path that was written to the mirror is meant to start at the user's own file. */
  private rebased({ entry, ...change }: Change): Change {
    const [from, to] = [dirname(this.path) + sep, dirname(this.ownPaths[0] ?? '') + sep];
    const moved = (value: Json) => (textOf(value).startsWith(from) ? to + textOf(value).slice(from.length) : value);
    return { ...change, entry: entry && mapFields(entry, moved) };
  }

  private restored(changes: readonly Change[]): Change[] {
    return changes.map((change) =>
      this.isTunnelled(change) ? { ...change, entry: withField(change.entry, 'proxy-url', undefined) } : change,
    );
  }
}
