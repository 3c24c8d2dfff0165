import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { isMap, isSeq, parseDocument, type Document, type YAMLSeq } from 'yaml';
import type { Kubeconfig } from '../cluster/kubeconfig';
import { equal, field, mapFields, textOf, type JsonObject } from '../rewrite/json';

export const SECTIONS = ['cluster', 'user', 'context'] as const;

/**
 * Applies to the user's kubeconfig files what has changed in their mirror, and returns the files that it wrote.
 * `generated` has the user's own context behind each of the mirror's cluster and user names.
 */
export function writeBack(
  paths: readonly string[],
  before: Kubeconfig,
  now: Kubeconfig,
  generated: ReadonlyMap<string, JsonObject>,
): string[] {
  const files = paths.filter(existsSync).map((path) => ({ path, document: parseDocument(readFileSync(path, 'utf8')) }));
  const first = files[0] ?? { path: paths[0] ?? '', document: parseDocument('apiVersion: v1\nkind: Config') };
  const changed = new Set<typeof first>();
  if (now.currentContext !== before.currentContext) {
    first.document.set('current-context', now.currentContext);
    changed.add(first);
  }

  for (const section of SECTIONS) {
    const [was, is] = [before[`${section}s`], now[`${section}s`]];
    for (const name of new Set([...is.keys(), ...was.keys()])) {
      const entry = is.get(name);
      // Only a context is lost by being absent: the mirror never had the user's clusters and users.
      if (equal(entry, was.get(name)) || (!entry && section !== 'context')) continue;
      const original = section === 'context' ? undefined : generated.get(name);
      const own = mapFields(entry, (value, key) => {
        // kubectl writes `server: ""` for a cluster that the mirror does not have under that name.
        if (value === '' || (original && equal(value, field(was.get(name), key)))) return undefined;
        return field(generated.get(textOf(value)), key) ?? value;
      });
      const ownName = original ? textOf(original[section]) : name;
      const file = files.find(({ document }) => indexOf(document, section, ownName) >= 0) ?? first;
      update(file.document, section, ownName, entry && own);
      changed.add(file);
    }
  }
  return [...changed].map(({ path, document }) => {
    mkdirSync(dirname(path), { recursive: true });
    writeFileAtomic.sync(path, document.toString({ lineWidth: 0 }), existsSync(path) ? {} : { mode: 0o600 });
    return path;
  });
}

function indexOf(document: Document, section: string, name: string): number {
  const list = document.get(`${section}s`);
  return isSeq(list) ? list.items.findIndex((item) => isMap(item) && item.get('name') === name) : -1;
}

/** Without `fields`, the entry is deleted. */
function update(document: Document, section: string, name: string, fields?: JsonObject): void {
  if (!isSeq(document.get(`${section}s`))) document.set(`${section}s`, document.createNode([]));
  const list = document.get(`${section}s`) as YAMLSeq;
  const index = indexOf(document, section, name);
  if (index < 0) {
    if (fields) list.add(document.createNode({ name, [section]: fields }));
  } else if (!fields) list.delete(index);
  else if (section === 'context') list.setIn([index, section], document.createNode(fields));
  else for (const [key, value] of Object.entries(fields)) list.setIn([index, section, key], document.createNode(value));
}
