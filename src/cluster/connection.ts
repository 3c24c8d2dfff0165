import { existsSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { fromEntries, mapFields } from '../json/build';
import { fieldsOf, isAbsent, isObject, isZero, textOf, type JsonObject } from '../json/value';
import { impersonationOf, loginOf, pem, type Login } from './authentication';
import type { Kubeconfig } from './kubeconfig';
import { proxyFromEnvironment } from './proxy-environment';

/** All that it takes to reach one API server as one user. Equal connections serialize equally. */
export interface Connection extends Login {
  readonly server: string;
  readonly ca?: string;
  readonly insecure: boolean;
  readonly serverName?: string;
  readonly proxyUrl?: string;
  readonly impersonation: Record<string, string[]>;
}

/** Settings that beat the kubeconfig. `cluster` and `user` use its field names. */
export interface Overrides {
  readonly context?: string;
  readonly clusterName?: string;
  readonly userName?: string;
  readonly cluster?: JsonObject;
  readonly user?: JsonObject;
  readonly defaultProxyUrl?: string;
  /** How an `exec` here meets the kubeconfig user's. It depends on the version of client-go. */
  readonly exec?: 'replaces' | 'merges' | 'unsure';
}

const SERVICE_ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';

/** Follows client-go's rules. Undefined if nothing names a cluster. */
export function resolveConnection(
  config: Kubeconfig,
  overrides: Overrides,
  env: NodeJS.ProcessEnv,
  serviceAccount = SERVICE_ACCOUNT,
): Connection | undefined {
  const context = lookUp('context', config.contexts, overrides.context || config.currentContext);
  const pick = (kind: 'cluster' | 'user', entries: Kubeconfig['users'], name?: string) =>
    name ? lookUp(kind, entries, name) : (entries.get(textOf(context[kind])) ?? {});
  const cluster = mergeCluster(pick('cluster', config.clusters, overrides.clusterName), overrides.cluster ?? {});
  const user = mergeUser(pick('user', config.users, overrides.userName), overrides);
  const proxyUrl = textOf(cluster['proxy-url']) || overrides.defaultProxyUrl;

  if (cluster.server) return connect({ ...cluster, 'proxy-url': proxyUrl ?? null }, user, env);
  if (Object.values(cluster).some(Boolean) || proxyUrl || context.cluster) {
    throw new Error('the cluster has no server address. Set host, or check the cluster that the context names.');
  }
  const { KUBERNETES_SERVICE_HOST: host, KUBERNETES_SERVICE_PORT: port } = env;
  if (!host || !port || !existsSync(`${serviceAccount}/token`)) return undefined;
  const server = `https://${isIPv6(host) ? `[${host}]` : host}:${port}`;
  const token = overrides.user?.token;
  const inCluster: JsonObject = token ? { token } : { tokenFile: `${serviceAccount}/token` };
  return connect({ server, 'certificate-authority': `${serviceAccount}/ca.crt` }, inCluster, env);
}

function lookUp(kind: string, entries: Kubeconfig['users'], name: string): JsonObject {
  const entry = name ? entries.get(name) : {};
  if (entry) return entry;
  const known = entries.size > 0 ? `Use one of: ${[...entries.keys()].join(', ')}` : 'Check the path of the kubeconfig';
  throw new Error(`the kubeconfig has no ${kind} "${name}". ${known}.`);
}

function mergeCluster(fromFile: JsonObject, overrides: JsonObject): JsonObject {
  const replacesTrust = overrides['insecure-skip-tls-verify'] || overrides['certificate-authority-data'];
  const kept = mapFields(fromFile, (value, key) => {
    if (key === 'tls-server-name') return overrides.server ? undefined : value;
    return replacesTrust && /^(insecure|certificate-authority)/.test(key) ? undefined : value;
  });
  return { ...kept, ...overrides };
}

/** Before client-go 0.32, an `exec` without `env` got the kubeconfig's, and with it perhaps another `AWS_PROFILE`. */
function mergeUser(fromFile: JsonObject, { user = {}, exec = 'replaces' }: Overrides): JsonObject {
  if (exec === 'replaces' || isAbsent(user.exec) || !isObject(fromFile.exec)) return { ...fromFile, ...user };
  if (exec === 'unsure') throw new Error('both the block and the kubeconfig have an exec plugin. Remove one of them.');
  const given = fieldsOf(user.exec).filter(([, value]) => !isZero(value));
  return { ...fromFile, ...user, exec: { ...fromFile.exec, ...fromEntries(given) } };
}

function connect(cluster: JsonObject, user: JsonObject, env: NodeJS.ProcessEnv): Connection {
  const url = URL.parse(textOf(cluster.server));
  if (!url || !/^https?:$/.test(url.protocol) || url.username || !/^https?:\/\//i.test(textOf(cluster.server))) {
    throw new Error('the server address is not of the form https://host[:port][/path]. Correct it.');
  }
  const proxyUrl = textOf(cluster['proxy-url']) || proxyFromEnvironment(url, env);
  if (proxyUrl && !/^(https?|socks5h?):$/.test(URL.parse(proxyUrl)?.protocol ?? '')) {
    throw new Error('the proxy URL does not start with http://, https:// or socks5://. Correct it.');
  }
  const base = { server: url.href.replace(/\/$/, ''), proxyUrl, impersonation: impersonationOf(user), insecure: false };
  // client-go sends no credentials without TLS.
  if (url.protocol === 'http:') return base;

  const ca = pem(cluster, 'certificate-authority');
  const insecure = cluster['insecure-skip-tls-verify'] === true;
  if (ca && insecure) throw new Error('both a CA certificate and "insecure" are set. Remove one of them.');
  const serverName = textOf(cluster['tls-server-name']) || undefined;
  return { ...base, ca, insecure, serverName, ...loginOf(user, cluster, ca) };
}
