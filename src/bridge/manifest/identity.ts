import { groupOf, refOf, type ObjectRef } from '../../identity/id';
import { startsWith, type Path } from '../../json/path';
import type { Needs } from '../block';
import type { ManifestResource } from './resource';

export const IDENTITY: readonly Path[] = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];

/** In the same order. */
const identityOf = (object: ObjectRef) => [groupOf(object), object.kind, object.name, object.namespace];

const isPending = ({ pending }: ManifestResource, path: Path) => pending.some((prefix) => startsWith(path, prefix));

/** The stored object of a cluster-wide kind has no namespace, whatever the manifest says. */
const partsOf = (prior: ManifestResource) => (prior.held.namespace ? IDENTITY : IDENTITY.slice(0, -1));

export const namesAnObject = (resource: ManifestResource): boolean =>
  !IDENTITY.some((path) => isPending(resource, path));

/** Only another group, kind, namespace or name is another object. */
export function namesAnotherObject(prior: ManifestResource, proposed: ManifestResource): boolean {
  const [before, after] = [identityOf(prior.held), identityOf(refOf(proposed.given))];
  return partsOf(prior).some((path, index) => !isPending(proposed, path) && before[index] !== after[index]);
}

export const unknownIdentity = (prior: ManifestResource, proposed: ManifestResource): Path[] =>
  partsOf(prior).filter((path) => isPending(proposed, path));

export function needsReplacement(
  prior: ManifestResource,
  proposed: ManifestResource,
  { command }: Needs<'command'>,
): boolean {
  if (namesAnotherObject(prior, proposed)) return true;
  const unknown = unknownIdentity(prior, proposed);
  if (unknown.length === 0) return false;
  // An unknown name often changes, and an update that turns out to be a replacement takes a second pass.
  const byItself = proposed.pending.some((pending) => unknown.some((path) => startsWith(pending, path)));
  return byItself && !command.mayPassAgain;
}
