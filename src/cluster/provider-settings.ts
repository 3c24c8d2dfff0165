import { existsSync } from 'node:fs';
import { homedir } from 'node:os';
import { delimiter, resolve } from 'node:path';
import { field, fieldsOf, itemsOf, fromEntries, textOf, type JsonObject } from '../rewrite/json';
import { parseGoBoolean } from '../rewrite/normalize';
import { resolveConnection, type Connection } from './connection';
import { loadKubeconfig } from './kubeconfig';

/**
 * Each of these reads a provider block by its own rules. The kubernetes provider is two of them: `manifest` serves
 * `kubernetes_manifest` (before 3.0 its variables beat the block), and `typed` serves every other resource.
 */
export type Reader = 'manifest' | 'manifest-2' | 'typed' | 'kubectl';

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

/** The connection that a provider would make. Relative paths start at `cwd`. Throws where it would fail to. */
export function providerConnection(
  block: JsonObject,
  reader: Reader,
  env: NodeJS.ProcessEnv,
  cwd: string,
): Connection | undefined {
  const setting = (name: string) => readSetting(block, name, reader, env);
  const exec = itemsOf(block.exec)[0];
  const skipsFiles = reader === 'kubectl' && (exec || parseGoBoolean(setting('load_config_file')) === false);
  const paths = skipsFiles ? [] : kubeconfigPaths(setting('config_path'), setting('config_paths'), reader, cwd);
  // Only the manifest side minds a context that no file could hold.
  const selector = (name: string) => (paths.length > 0 || reader.startsWith('manifest') ? setting(name) : '');
  const base64 = (name: string) => Buffer.from(setting(name)).toString('base64');

  const insecure = parseGoBoolean(setting('insecure')) ?? false;
  const hasPem = Boolean(setting('cluster_ca_certificate') || setting('client_certificate'));
  const scheme = (reader === 'typed' ? hasPem && !insecure : hasPem || insecure) ? 'https' : 'http';
  const host = setting('host');
  const overrides = {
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
  return resolveConnection(loadKubeconfig(paths), overrides, env);
}

const given = (entry: JsonObject) => fromEntries(fieldsOf(entry).filter(([, value]) => value));

function readSetting(block: JsonObject, name: string, reader: Reader, env: NodeJS.ProcessEnv): string {
  // An older provider that lacks the attribute does not read its variable either.
  if (!Object.hasOwn(block, name)) return '';
  const manifest = reader.startsWith('manifest');
  const variable = env[manifest && name === 'username' ? 'KUBE_USERNAME' : (VARIABLES[name] ?? '')] ?? '';
  // The manifest side looks for this attribute under a name that the schema does not have.
  if (manifest && name === 'config_context_auth_info') return variable;
  if (reader === 'manifest-2' && variable) return variable;

  const value = block[name];
  if (Array.isArray(value)) return value.map(textOf).join(delimiter) || (manifest ? '' : variable);
  if (typeof value === 'string' || typeof value === 'boolean') return String(value);
  if (reader !== 'kubectl' || name !== 'config_path') return variable;
  return env.KUBE_CONFIG || env.KUBECONFIG || variable || '~/.kube/config';
}

function kubeconfigPaths(single: string, several: string, reader: Reader, cwd: string): string[] {
  const paths = (single ? [single] : several.split(delimiter).filter(Boolean)).map((path) =>
    resolve(cwd, path.replace(/^~(?=$|[\\/])/, homedir)),
  );
  const mustExist = paths.length === 1 || reader.startsWith('manifest');
  const missing = paths.find((path) => mustExist && !existsSync(path));
  if (missing) throw new Error(`the kubeconfig ${missing} does not exist. Check config_path and KUBE_CONFIG_PATH.`);
  return paths;
}

function execEntry(exec: JsonObject[string], cwd: string): JsonObject {
  const command = textOf(field(exec, 'command'));
  return {
    apiVersion: textOf(field(exec, 'api_version')),
    command: /[\\/]/.test(command) ? resolve(cwd, command) : command,
    args: itemsOf(field(exec, 'args')).map(textOf),
    env: fieldsOf(field(exec, 'env')).map(([name, value]) => ({ name, value })),
  };
}
