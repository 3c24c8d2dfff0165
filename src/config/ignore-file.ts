import { existsSync, readFileSync, statSync } from 'node:fs';
import { dirname, join, relative, sep } from 'node:path';
import { isAlias, isMap, isScalar, isSeq, LineCounter, parseDocument, type Node, type YAMLMap } from 'yaml';
import { codeOf } from '../errors';
import { fromPointer } from '../json/path';
import type { IgnoreRule } from '../rewrite/ignore';

const FILE_NAME = '.tfk.yaml';
const VERSION = 1;
const LARGEST_FILE = 2 ** 20;
const SELECTORS = ['group', 'kind', 'namespace', 'name'];

/** Every `.tfk.yaml` from `cwd` up to the root of the repository. Their rules add up. */
export function findIgnoreFiles(cwd: string): string[] {
  const folders = [cwd];
  for (let at = cwd; at !== dirname(at); at = dirname(at)) folders.push(dirname(at));
  // A module that Terragrunt has cloned into its cache is not the user's repository.
  const root = folders.findIndex((at) => existsSync(join(at, '.git')) && !at.split(sep).includes('.terragrunt-cache'));
  // Outside a repository, the search ends below a folder such as /tmp, where anyone could plant rules.
  const shared = folders.findIndex((at, index) => index > 0 && (statSync(at).mode & 0o002) !== 0);
  const searched = folders.slice(0, root >= 0 ? root + 1 : shared >= 0 ? shared : undefined);
  return searched.map((at) => join(at, FILE_NAME)).filter(existsSync);
}

export function loadIgnoreRules(cwd: string): IgnoreRule[] {
  return findIgnoreFiles(cwd).flatMap((path) => {
    const name = relative(process.cwd(), path);
    if (statSync(path).size > LARGEST_FILE)
      throw new Error(`${name} is larger than 1 MiB. Use wildcards to shorten it.`);
    let text: string;
    try {
      text = new TextDecoder('utf-8', { fatal: true }).decode(readFileSync(path));
    } catch (error) {
      throw new Error(`cannot read ${name} (${codeOf(error)}). It must be a readable file, saved as UTF-8.`, {
        cause: error,
      });
    }
    return parseIgnoreFile(text, name);
  });
}

export function parseIgnoreFile(text: string, name: string): IgnoreRule[] {
  const lineCounter = new LineCounter();
  const document = parseDocument(text, { lineCounter, prettyErrors: false, schema: 'failsafe' });
  const source = (offset = 0) => `${name}:${lineCounter.linePos(offset).line}`;
  const refusal = (node: unknown, problem: string) =>
    new Error(`${source((node as Node | null)?.range?.[0])}: ${problem}`);
  const isEmpty = (node: unknown) => node === null || (isScalar(node) && /^(|~|null)$/.test(String(node.value)));

  function entriesOf(map: YAMLMap, known: string[]): Map<string, unknown> {
    const entries = map.items.map(({ key, value }): [string, unknown] => {
      const word = isScalar(key) ? String(key.value) : '';
      if (!known.includes(word)) throw refusal(key, `unknown key "${word}". The keys here are ${known.join(', ')}.`);
      return [word, isAlias(value) ? value.resolve(document) : value];
    });
    return new Map(entries);
  }

  function parseRule(node: unknown): IgnoreRule {
    if (!isMap(node)) throw refusal(node, 'a rule is a map, such as {kind: Service, path: /spec/clusterIP}.');
    const entries = entriesOf(node, [...SELECTORS, 'path']);
    const fields = [...entries].map(([key, value]) => {
      if (!isScalar(value))
        throw refusal(value ?? node, `"${key}" must be one text. Quote it, or write several rules.`);
      if (value.type === 'PLAIN' && isEmpty(value))
        throw refusal(value, `"${key}" has no value. Give it one, or "" for none.`);
      return [key, String(value.value)] as const;
    });
    const { path, ...selectors } = Object.fromEntries(fields);
    const problem = path === undefined ? 'the rule has no "path". Add one, such as /spec/replicas.' : pathProblem(path);
    if (path === undefined || problem) throw refusal(entries.get('path') ?? node, problem ?? '');
    return { ...selectors, path: fromPointer(path), source: source(node.range?.[0]) };
  }

  const [error] = document.errors;
  if (error)
    throw new Error(`${source(error.pos[0])}: ${error.message}. Mend the YAML, and quote a value that starts with *.`);
  if (isEmpty(document.contents)) return [];
  if (!isMap(document.contents))
    throw refusal(document.contents, 'the file must be a map. Put the rules under "ignore:".');
  const entries = entriesOf(document.contents, ['version', 'ignore']);
  const [version, rules = null] = [entries.get('version'), entries.get('ignore')];
  if (version && !(isScalar(version) && Number(version.value) === VERSION)) {
    throw refusal(version, `this tfk reads version ${VERSION} only. Upgrade tfk, or correct "version".`);
  }
  if (isEmpty(rules)) return [];
  if (!isSeq(rules)) throw refusal(rules, '"ignore" must be a list. Start each rule with a dash.');
  return rules.items.map(parseRule);
}

function pathProblem(path: string): string | undefined {
  const bad = `the path "${path}"`;
  if (!path.startsWith('/')) return `${bad} does not start with a slash. Write it like /spec/containers/*/image.`;
  if (path.slice(1).split('/').includes('')) return `${bad} has an empty step. Remove the extra slash.`;
  if (/~(?![01])/.test(path)) return `${bad} has a bare ~. Write ~1 for a slash in a key, and ~0 for a tilde.`;
  if (/\[(\d+|\*)?\]/.test(path)) return `${bad} has brackets. Write a list's item as /0, /* or /its-name.`;
  if (/^\/(\*+|apiVersion|kind|(\*+|metadata)(\/(\*+|name|namespace))?)$/.test(path)) {
    return `${bad} covers what identifies the object. Name a field below it.`;
  }
  return undefined;
}
