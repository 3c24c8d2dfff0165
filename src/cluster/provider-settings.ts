import { existsSync } from 'node:fs';
import { delimiter, resolve } from 'node:path';
import { fromEntries } from '../json/build';
import { field, fieldsOf, itemsOf, textOf, type JsonObject } from '../json/value';
import { parseGoBoolean } from '../rewrite/schema/normalize';
import { resolveConnection, type Connection, type Overrides } from './connection';
import { homeOf } from './home';
import { loadKubeconfig } from './kubeconfig';
import { CAN_READ_SYSTEM_ROOTS } from './roots';

/**
 * Each of these reads a provider block by its own rules. The kubernetes provider is two of them: `manifest` serves
 * `kubernetes_manifest`, and `typed` serves every other resource.
 */
export interface Reader {
  readonly side: 'manifest' | 'typed' | 'kubectl' | 'helm';
  readonly version: string;
}

function isBefore({ side, version }: Reader, major: number, minor = 0): boolean {
  const [own = 0, ownMinor = 0] = version.split('.').map(Number);
  return side !== 'kubectl' && (own - major || ownMinor - minor) < 0;
}

const VARIABLES: Record<string, string> = {
  host: 'KUBE_HOST',
  username: 'KUBE_USER',
  password: 'KUBE_PASSWORD',
  insecure: 'KUBE_INSECURE',
  tls_server_name: 'KUBE_TLS_SERVER_NAME',
  client_certificate: 'KUBE_CLIENT_CERT_DATA',
  client_key: 'KUBE_CLIENT_KEY_DATA',
  cluster_ca_certificate: 'KUBE_CLUSTER_CA_CERT_DATA',
  config_path: 'KUBE_CONFIG_PATH',
  config_paths: 'KUBE_CONFIG_PATHS',
  config_context: 'KUBE_CTX',
  config_context_auth_info: 'KUBE_CTX_AUTH_INFO',
  config_context_cluster: 'KUBE_CTX_CLUSTER',
  token: 'KUBE_TOKEN',
  proxy_url: 'KUBE_PROXY_URL',
  load_config_file: 'KUBE_LOAD_CONFIG_FILE',
};

/** The attributes of a provider block that say where to connect, and as whom. */
export const CONNECTION_ATTRIBUTES = Object.keys(VARIABLES);

export const CONNECTION_VARIABLES = Object.values(VARIABLES);

/** The connection that a provider would make. Relative paths start at `cwd`. Throws where it would fail to. */
export function providerConnection(
  block: JsonObject,
  reader: Reader,
  env: NodeJS.ProcessEnv,
  cwd: string,
): Connection | undefined {
  const setting = (name: string) => readSetting(block, name, reader, env);
  const { side } = reader;
  const exec = itemsOf(block.exec)[0];
  const skipsFiles = side === 'kubectl' && (exec || parseGoBoolean(setting('load_config_file')) === false);
  const paths = skipsFiles ? [] : kubeconfigPaths(setting('config_path'), setting('config_paths'), reader, env, cwd);
  // Only the manifest side minds a context that no file could hold.
  const selector = (name: string) => (paths.length > 0 || side === 'manifest' ? setting(name) : '');
  const base64 = (name: string) => Buffer.from(setting(name)).toString('base64');

  const insecure = parseGoBoolean(setting('insecure')) ?? false;
  const hasPem = Boolean(setting('cluster_ca_certificate') || setting('client_certificate'));
  const scheme = (side === 'typed' && !isBefore(reader, 2, 31) ? hasPem && !insecure : hasPem || insecure)
    ? 'https'
    : 'http';
  const host = setting('host');
  const refused = whyRefused(setting, side);
  if (refused) throw new Error(`${refused}. Correct it in the provider block, or in its variable.`);
  const overrides: Overrides = {
    exec: isBefore(reader, 2, 17) ? 'unsure' : isBefore(reader, 3) ? 'merges' : 'replaces',
    context: selector('config_context'),
    clusterName: selector('config_context_cluster'),
    userName: selector('config_context_auth_info'),
    defaultProxyUrl: setting('proxy_url'),
    cluster: given({
      server: !host || host.includes('://') ? host : `${scheme}://${host}`,
      'insecure-skip-tls-verify': insecure,
      'certificate-authority-data': base64('cluster_ca_certificate'),
      'tls-server-name': setting('tls_server_name'),
    }),
    user: given({
      token: setting('token'),
      username: setting('username'),
      password: setting('password'),
      'client-certificate-data': base64('client_certificate'),
      'client-key-data': base64('client_key'),
      exec: exec ? execEntry(exec, cwd) : null,
    }),
  };
  const connection = resolveConnection(loadKubeconfig(paths), overrides, env);
  if (connection) checkReproducible(connection);
  return connection;
}

const PEM_TYPES = {
  cluster_ca_certificate: 'CERTIFICATE',
  client_certificate: 'CERTIFICATE',
  client_key: 'PRIVATE KEY',
};

/** What the provider itself checks. It never sees these settings once the block is routed. */
function whyRefused(setting: (name: string) => string, side: Reader['side']): string | undefined {
  const host = setting('host');
  if (setting('insecure') && parseGoBoolean(setting('insecure')) === undefined)
    return 'insecure is neither true nor false';
  if (!host.includes('://') && /\/./.test(host)) return 'host has a path and no scheme';
  if (side !== 'manifest') return undefined;
  // Go reads `localhost:6443` as a URL with the scheme `localhost`, and `10.0.0.1:6443` as none.
  if (host && !/^[a-z][a-z\d+.-]*:/i.test(host)) return 'host has no scheme';
  const bad = Object.entries(PEM_TYPES).find(
    ([name, type]) => setting(name) && !/^-----BEGIN (.*)-----/m.exec(setting(name))?.[1]?.endsWith(type),
  );
  return bad && `${bad[0]} is not a PEM ${bad[1].toLowerCase()}`;
}

function checkReproducible({ server, ca, insecure, proxyUrl }: Connection): void {
  const secure = server.startsWith('https:');
  if (secure && !ca && !insecure && !CAN_READ_SYSTEM_ROOTS)
    throw new Error(
      "this Node cannot read the system's certificates. Use Node 22.15 or later, or set the cluster's CA.",
    );
  if (!secure && proxyUrl?.startsWith('http'))
    throw new Error('an http:// server is behind an HTTP proxy, which tfk can only tunnel through. Use https://.');
}

/** The block's text settings that come from a variable. The provider validates them as if they stood in the block. */
export function settingsFromVariables(unset: readonly string[], env: NodeJS.ProcessEnv): Record<string, string> {
  const texts = Object.entries(VARIABLES).filter(
    ([name]) => unset.includes(name) && !/^(insecure|config_paths|load_)/.test(name),
  );
  return Object.fromEntries(
    texts.map(([name, variable]) => [name, env[variable] ?? ''] as const).filter(([, value]) => value),
  );
}

const given = (entry: JsonObject) => fromEntries(fieldsOf(entry).filter(([, value]) => value));

function readSetting(block: JsonObject, name: string, reader: Reader, env: NodeJS.ProcessEnv): string {
  // An older provider that lacks the attribute does not read its variable either.
  if (!Object.hasOwn(block, name)) return '';
  const manifest = reader.side === 'manifest';
  const variable = env[manifest && name === 'username' ? 'KUBE_USERNAME' : (VARIABLES[name] ?? '')] ?? '';
  // The manifest side looks for this attribute under a name that the schema does not have.
  if (manifest && name === 'config_context_auth_info') return variable;
  // Before 3.0 its variables beat the block.
  if (manifest && isBefore(reader, 3) && variable) return variable;

  const value = block[name];
  if (Array.isArray(value)) return value.map(textOf).join(delimiter) || (manifest ? '' : variable);
  // Helm's provider 2 takes an empty text for none.
  if (value === '' && reader.side === 'helm' && isBefore(reader, 3)) return variable;
  if (typeof value === 'string' || typeof value === 'boolean') return String(value);
  if (reader.side !== 'kubectl' || name !== 'config_path') return variable;
  return env.KUBE_CONFIG || env.KUBECONFIG || variable || '~/.kube/config';
}

function kubeconfigPaths(
  single: string,
  several: string,
  reader: Reader,
  env: NodeJS.ProcessEnv,
  cwd: string,
): string[] {
  const withHome = (path: string) => path.replace(/^~(?=$|[\\/])/, () => homeOf(env));
  const expand = (path: string) => resolve(cwd, withHome(path));
  const listed = several.split(delimiter).filter(Boolean).map(expand);
  let paths = single ? [expand(single)] : listed;
  // Helm's provider 3 reads both, unless KUBE_CONFIG_PATHS is set, which beats all else.
  if (reader.side === 'helm' && !isBefore(reader, 3)) {
    const ofVariable = env.KUBE_CONFIG_PATHS?.split(delimiter).filter(Boolean).map(expand) ?? [];
    paths = ofVariable.length > 0 ? ofVariable : [...(single ? [expand(single)] : []), ...listed];
  }
  const needed = reader.side === 'manifest' ? [...paths, ...listed] : paths.length === 1 ? paths : [];
  const missing = needed.find((path) => !existsSync(path));
  if (missing) throw new Error(`the kubeconfig ${missing} does not exist. Check config_path and KUBE_CONFIG_PATH.`);
  return paths;
}

function execEntry(exec: JsonObject[string], cwd: string): JsonObject {
  const command = textOf(field(exec, 'command'));
  return {
    apiVersion: textOf(field(exec, 'api_version')),
    command: /[\\/]/.test(command) ? resolve(cwd, command) : command,
    interactiveMode: 'IfAvailable',
    args: itemsOf(field(exec, 'args')).map(textOf),
    env: fieldsOf(field(exec, 'env')).map(([name, value]) => ({ name, value })),
  };
}
