import { existsSync, readFileSync } from 'node:fs';
import { isIPv6 } from 'node:net';
import { codeOf } from '../errors';
import { field, fieldsOf, itemsOf, mapFields, textOf, type JsonObject } from '../rewrite/json';
import type { Kubeconfig } from './kubeconfig';
import { proxyFromEnvironment } from './proxy-environment';

/** All that it takes to reach one API server as one user. Equal connections serialize equally. */
export interface Connection {
  readonly server: string;
  readonly ca?: string;
  readonly insecure: boolean;
  readonly serverName?: string;
  readonly proxyUrl?: string;
  readonly certificate?: ClientCertificate;
  readonly token?: string;
  readonly tokenFile?: string;
  readonly basic?: string;
  readonly exec?: ExecPlugin;
  readonly impersonation: Record<string, string[]>;
}

export interface ClientCertificate {
  readonly cert: string;
  readonly key: string;
}

export interface ExecPlugin {
  readonly apiVersion: string;
  readonly command: string;
  readonly args: string[];
  readonly env: Record<string, string>;
  /** What the plugin is told about the cluster, if it asks to be. */
  readonly cluster?: JsonObject;
}

/** Settings that beat the kubeconfig. `cluster` and `user` use its field names. */
export interface Overrides {
  readonly context?: string;
  readonly clusterName?: string;
  readonly userName?: string;
  readonly cluster?: JsonObject;
  readonly user?: JsonObject;
  readonly defaultProxyUrl?: string;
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
  const user = { ...pick('user', config.users, overrides.userName), ...overrides.user };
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

function connect(cluster: JsonObject, user: JsonObject, env: NodeJS.ProcessEnv): Connection {
  const url = URL.parse(textOf(cluster.server));
  if (!url || !/^https?:$/.test(url.protocol) || url.username) {
    throw new Error('the server address is not of the form https://host[:port][/path]. Correct it.');
  }
  const proxyUrl = textOf(cluster['proxy-url']) || proxyFromEnvironment(url, env);
  if (proxyUrl && !/^(https?|socks5h?):$/.test(URL.parse(proxyUrl)?.protocol ?? '')) {
    throw new Error('the proxy URL does not start with http://, https:// or socks5://. Correct it.');
  }
  const base = { server: url.href.replace(/\/$/, ''), proxyUrl, impersonation: impersonation(user), insecure: false };
  // client-go sends no credentials without TLS.
  if (url.protocol === 'http:') return base;

  const ca = pem(cluster, 'certificate-authority');
  const insecure = cluster['insecure-skip-tls-verify'] === true;
  if (ca && insecure) throw new Error('both a CA certificate and "insecure" are set. Remove one of them.');
  const serverName = textOf(cluster['tls-server-name']) || undefined;
  return { ...base, ca, insecure, serverName, ...authentication(user, cluster, ca) };
}

function authentication(user: JsonObject, cluster: JsonObject, ca: string | undefined): Partial<Connection> {
  if (user['auth-provider']) {
    throw new Error(
      'the user has an "auth-provider", which tfk does not support. Use an exec plugin, such as kubelogin.',
    );
  }
  const [cert, token, tokenFile] = [pem(user, 'client-certificate'), textOf(user.token), textOf(user.tokenFile)];
  const key = cert && pem(user, 'client-key');
  if (cert && !key) throw new Error('there is a client certificate without a key. Add the key.');
  const basic = user.username ? `${textOf(user.username)}:${textOf(user.password)}` : '';
  if (basic && (token || tokenFile)) throw new Error('both a token and a username are set. Remove one of them.');
  return {
    certificate: cert && key ? { cert, key } : undefined,
    token: token || undefined,
    tokenFile: tokenFile || undefined,
    basic: basic || undefined,
    // Any other credential turns the plugin off.
    exec: user.exec && !(cert || token || tokenFile || basic) ? execPlugin(user.exec, cluster, ca) : undefined,
  };
}

function pem(entry: JsonObject, name: string): string | undefined {
  const [data, path] = [textOf(entry[`${name}-data`]), textOf(entry[name])];
  try {
    return data ? Buffer.from(data, 'base64').toString() : path ? readFileSync(path, 'utf8') : undefined;
  } catch (error) {
    throw new Error(`cannot read the ${name} ${path} (${codeOf(error)}). Check the path in the kubeconfig.`, {
      cause: error,
    });
  }
}

function execPlugin(exec: JsonObject[string], cluster: JsonObject, ca: string | undefined): ExecPlugin {
  const extension = itemsOf(cluster.extensions).find(
    (each) => field(each, 'name') === 'client.authentication.k8s.io/exec',
  );
  const told = mapFields(cluster, (value, key) => (/^(server|tls-|insecure|proxy)/.test(key) && value) || undefined);
  const variables = itemsOf(field(exec, 'env')).map((each) => [
    textOf(field(each, 'name')),
    textOf(field(each, 'value')),
  ]);
  return {
    apiVersion: textOf(field(exec, 'apiVersion')),
    command: textOf(field(exec, 'command')),
    args: itemsOf(field(exec, 'args')).map(String),
    env: Object.fromEntries(variables) as Record<string, string>,
    cluster: field(exec, 'provideClusterInfo')
      ? {
          ...told,
          'certificate-authority-data': ca ? Buffer.from(ca).toString('base64') : null,
          config: field(extension, 'extension') ?? null,
        }
      : undefined,
  };
}

function impersonation(user: JsonObject): Record<string, string[]> {
  if (!user.as) return {};
  const extra = fieldsOf(user['as-user-extra']).map(([key, values]): [string, string[]] => [
    `impersonate-extra-${encodeURIComponent(key)}`,
    itemsOf(values).map(textOf),
  ]);
  return {
    'impersonate-user': [textOf(user.as)],
    ...(user['as-uid'] ? { 'impersonate-uid': [textOf(user['as-uid'])] } : {}),
    ...(itemsOf(user['as-groups']).length > 0 ? { 'impersonate-group': itemsOf(user['as-groups']).map(textOf) } : {}),
    ...Object.fromEntries(extra),
  };
}
