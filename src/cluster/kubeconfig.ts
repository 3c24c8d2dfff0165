import { existsSync, readFileSync } from 'node:fs';
import { delimiter, dirname, join, resolve } from 'node:path';
import { parseAllDocuments, parseDocument, stringify, type Document, type ScalarTag, type Tags } from 'yaml';
import { cannot } from '../errors';
import { mapFields } from '../json/build';
import { field, isObject, itemsOf, textOf, type JsonObject } from '../json/value';
import { homeOf } from './home';
import { whyRefused } from './kubeconfig-check';

/** Entries keep the field names of the file. Paths in them are absolute. */
export interface Kubeconfig {
  readonly currentContext: string;
  readonly clusters: ReadonlyMap<string, JsonObject>;
  readonly users: ReadonlyMap<string, JsonObject>;
  readonly contexts: ReadonlyMap<string, JsonObject>;
}

const PATH_FIELDS = new Set(['certificate-authority', 'client-certificate', 'client-key', 'tokenFile']);

/** The files that kubectl would read. */
export function kubectlPaths(env: NodeJS.ProcessEnv, cwd = '.'): string[] {
  const listed = (env.KUBECONFIG ?? '').split(delimiter).filter(Boolean);
  return listed.length > 0 ? listed.map((path) => resolve(cwd, path)) : [join(homeOf(env), '.kube', 'config')];
}

/** Merges files as client-go does: a missing one is skipped, and the first to define a name wins. */
export function loadKubeconfig(paths: readonly string[]): Kubeconfig {
  const files = paths.filter(existsSync).map((path) => ({ path, content: readKubeconfigFile(path) }));
  const section = (name: 'cluster' | 'user' | 'context') => {
    const entries = new Map<string, JsonObject>();
    for (const { path, content } of files) {
      for (const entry of itemsOf(content[`${name}s`])) {
        const key = textOf(field(entry, 'name'));
        if (!entries.has(key)) entries.set(key, withAbsolutePaths(field(entry, name) ?? {}, dirname(path)));
      }
    }
    return entries;
  };
  return {
    currentContext: files.map(({ content }) => textOf(content['current-context'])).find(Boolean) ?? '',
    clusters: section('cluster'),
    users: section('user'),
    contexts: section('context'),
  };
}

const withoutNumbers = (tags: Tags) =>
  tags.filter((tag) => typeof tag === 'string' || !/:(int|float|timestamp)$/.test(tag.tag));

/** What Go takes for a number, and then refuses as a name or a token. `12e45678` is too large for one, and stays text. */
const GO_NUMBER: ScalarTag = {
  tag: 'tag:yaml.org,2002:float',
  default: true,
  test: /^[-+]?(0b[01_]+|0o[0-7_]+|0x[\da-fA-F_]+|(\.\d+|\d[\d_]*(\.\d*)?)([eE][-+]?\d+)?)$/,
  resolve: (text) => (Number.isFinite(Number(text.replace(/^[-+]|_/g, ''))) ? 0 : text),
};

/** For editing a file. Go reads YAML 1.1, in which `yes` is true. */
export function parseKubeconfig(text: string): Document {
  return parseDocument(text, { version: '1.1', uniqueKeys: false, customTags: withoutNumbers });
}

export const kubeconfigText = (content: object): string =>
  stringify({ apiVersion: 'v1', kind: 'Config', ...content }, { version: '1.1', compat: 'core' });

function readKubeconfigFile(path: string): JsonObject {
  let text: string;
  try {
    text = readFileSync(path, 'utf8');
  } catch (error) {
    throw cannot(`read the kubeconfig ${path}`, error, 'Check its path and its permissions.');
  }
  const customTags = (tags: Tags) => [...withoutNumbers(tags), GO_NUMBER];
  const [document] = parseAllDocuments(text, { version: '1.1', uniqueKeys: false, customTags, logLevel: 'error' });
  const [error] = document?.errors ?? [];
  const content: unknown = error ? undefined : (document?.toJS() ?? {});
  const refused = isObject(content) && whyRefused(content);
  if (refused) throw new Error(`the kubeconfig ${path} cannot be used: ${refused}. Mend it.`);
  if (isObject(content)) return content;
  // The parser's message quotes the line, which may hold a credential.
  const where = error?.linePos ? ` at line ${error.linePos[0].line}` : '';
  throw new Error(`the kubeconfig ${path} is not valid YAML${where}. Mend it, or fetch it again from your cluster.`);
}

function withAbsolutePaths(entry: JsonObject[string], folder: string): JsonObject {
  return mapFields(entry, (value, key) => {
    if (PATH_FIELDS.has(key) && textOf(value)) return resolve(folder, textOf(value));
    const command = key === 'exec' ? textOf(field(value, 'command')) : '';
    return isObject(value) && /[\\/]/.test(command) ? { ...value, command: resolve(folder, command) } : value;
  });
}

/** A kubeconfig's entries for reaching tfk's proxy. */
export function proxyEntries(name: string, endpoint: { url: string; ca: string; token: string }) {
  const cluster = { server: endpoint.url, 'certificate-authority-data': Buffer.from(endpoint.ca).toString('base64') };
  return { cluster: { name, cluster }, user: { name, user: { token: endpoint.token } } };
}
