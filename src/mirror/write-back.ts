import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { isMap, isSeq, type Document, type YAMLSeq } from 'yaml';
import { parseKubeconfig, type Kubeconfig } from '../cluster/kubeconfig';
import { equal, type JsonObject } from '../json/value';

const SECTIONS = ['cluster', 'user', 'context'] as const;

/** Without `entry`, the name is deleted. */
export interface Change {
  readonly section: (typeof SECTIONS)[number];
  readonly name: string;
  readonly entry?: JsonObject;
}

export function changesBetween(before: Kubeconfig, now: Kubeconfig): Change[] {
  return SECTIONS.flatMap((section) => {
    const [was, is] = [before[`${section}s`], now[`${section}s`]];
    const changed = [...new Set([...is.keys(), ...was.keys()])].filter((name) => !equal(is.get(name), was.get(name)));
    return changed.map((name) => ({ section, name, entry: is.get(name) }));
  });
}

/** Makes each change in the file that kubectl would make it in, and returns the files that it wrote. */
export function writeBack(paths: readonly string[], changes: readonly Change[], currentContext?: string): string[] {
  const open = (path: string, text = readFileSync(path, 'utf8')) => ({ path, document: parseKubeconfig(text) });
  const files = paths.filter(existsSync).map((path) => open(path));
  const first = files[0] ?? open(paths[0] ?? '', 'apiVersion: v1\nkind: Config');
  const changed = new Set<typeof first>();
  if (currentContext !== undefined) {
    first.document.set('current-context', first.document.createNode(currentContext));
    changed.add(first);
  }
  for (const change of changes) {
    const file = files.find(({ document }) => indexOf(document, change) >= 0) ?? first;
    update(file.document, change);
    changed.add(file);
  }
  return [...changed].map(({ path, document }) => {
    // New text is quoted, for Go might read it as a number.
    const text = document.toString({ lineWidth: 0, defaultStringType: 'QUOTE_DOUBLE', defaultKeyType: 'PLAIN' });
    mkdirSync(dirname(path), { recursive: true });
    writeFileAtomic.sync(path, text, existsSync(path) ? {} : { mode: 0o600 });
    return path;
  });
}

function indexOf(document: Document, { section, name }: Change): number {
  const list = document.get(`${section}s`);
  return isSeq(list) ? list.items.findIndex((item) => isMap(item) && item.get('name') === name) : -1;
}

function update(document: Document, change: Change): void {
  const { section, name, entry } = change;
  if (!isSeq(document.get(`${section}s`))) document.set(`${section}s`, document.createNode([]));
  const list = document.get(`${section}s`) as YAMLSeq;
  const index = indexOf(document, change);
  if (entry) list.set(index < 0 ? list.items.length : index, document.createNode({ name, [section]: entry }));
  else if (index >= 0) list.delete(index);
}
