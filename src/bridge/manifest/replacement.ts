import { startsWith, valueAt, type Path } from '../../json/path';
import { textOf, type Json } from '../../json/value';
import { groupOf, keyOfObject } from '../../rewrite/intent';
import type { Block } from '../block';
import type { ManifestResource } from './resource';

const IDENTITY: readonly Path[] = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];

const isPending = ({ pending }: ManifestResource, path: Path) => pending.some((prefix) => startsWith(path, prefix));

export const namesAnObject = (resource: ManifestResource): boolean =>
  !IDENTITY.some((path) => isPending(resource, path));

/** Only another group, kind, namespace or name is another object. */
export function needsReplacement(prior: ManifestResource, proposed: ManifestResource, block: Block): boolean {
  const part = (json: Json, path: Path) => {
    const text = textOf(valueAt(json, path));
    return path[0] === 'apiVersion' ? groupOf({ apiVersion: text }) : text;
  };
  // The stored object of a cluster-wide kind has no namespace, whatever the manifest says.
  const parts = prior.stored.namespace ? IDENTITY : IDENTITY.slice(0, -1);
  const unknown = parts.filter((path) => isPending(proposed, path));
  const key = `unnamed ${keyOfObject(prior.ref)}`;
  if (parts.some((path) => !unknown.includes(path) && part(proposed.written, path) !== part(prior.content, path))) {
    block.clues.renamedLate ||= block.appliesSavedPlan || block.planned.has(key);
    return true;
  }
  if (unknown.length === 0) return false;
  // An unknown name often changes, and an update that turns out to be a replacement takes a second pass.
  const byItself = proposed.pending.some((pending) => unknown.some((path) => startsWith(pending, path)));
  if (!block.openPlan || (byItself && !block.mayRepeat)) return true;
  block.planned.add(key);
  return false;
}
