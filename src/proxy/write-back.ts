import { existsSync, mkdirSync, readFileSync } from 'node:fs';
import { dirname } from 'node:path';
import writeFileAtomic from 'write-file-atomic';
import { isMap, isSeq, parseDocument, type Document, type YAMLSeq } from 'yaml';
import type { Kubeconfig } from '../cluster/kubeconfig';
import { equal, field, mapFields, textOf, type JsonObject } from '../rewrite/json';

export const SECTIONS = ['cluster', 'user', 'context'] as const;

/**
 * Applies to the user's kubeconfig what has changed in its mirror, and says whether anything had. `generated` has the
 * user's own context behind each of the mirror's cluster and user names.
 */
export function writeBack(
  target: string,
  before: Kubeconfig,
  now: Kubeconfig,
  generated: ReadonlyMap<string, JsonObject>,
): boolean {
  const document = parseDocument(existsSync(target) ? readFileSync(target, 'utf8') : 'apiVersion: v1\nkind: Config');
  let changed = now.currentContext !== before.currentContext;
  if (changed) document.set('current-context', now.currentContext);

  for (const section of SECTIONS) {
    const [was, is] = [before[`${section}s`], now[`${section}s`]];
    for (const name of new Set([...is.keys(), ...was.keys()])) {
      const entry = is.get(name);
      // Only a context is lost by being absent: the mirror never had the user's clusters and users.
      if (equal(entry, was.get(name)) || (!entry && section !== 'context')) continue;
      changed = true;
      const original = section === 'context' ? undefined : generated.get(name);
      const own = mapFields(entry, (value, key) => {
        if (original && equal(value, field(was.get(name), key))) return undefined;
        return field(generated.get(textOf(value)), key) ?? value;
      });
      update(document, section, original ? textOf(original[section]) : name, entry && own);
    }
  }
  if (!changed) return false;
  mkdirSync(dirname(target), { recursive: true });
  writeFileAtomic.sync(target, document.toString({ lineWidth: 0 }), existsSync(target) ? {} : { mode: 0o600 });
  return true;
}

/** Without `fields`, the entry is deleted. */
function update(document: Document, section: string, name: string, fields?: JsonObject): void {
  if (!isSeq(document.get(`${section}s`))) document.set(`${section}s`, document.createNode([]));
  const list = document.get(`${section}s`) as YAMLSeq;
  const index = list.items.findIndex((item) => isMap(item) && item.get('name') === name);
  if (index < 0) {
    if (fields) list.add(document.createNode({ name, [section]: fields }));
  } else if (!fields) list.delete(index);
  else if (section === 'context') list.setIn([index, section], document.createNode(fields));
  else for (const [key, value] of Object.entries(fields)) list.setIn([index, section, key], document.createNode(value));
}
