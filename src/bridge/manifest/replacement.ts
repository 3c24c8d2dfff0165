import { startsWith, type Path } from '../../json/path';
import { howToAccept } from '../../report/advice';
import { nameOf } from '../../report/describe';
import type { Note } from '../../report/note';
import { printable } from '../../report/safe-text';
import { groupOf, refOf, type ObjectRef } from '../../rewrite/intent';
import type { RunContext } from '../run-context';
import type { ManifestResource } from './resource';

export const IDENTITY: readonly Path[] = [['apiVersion'], ['kind'], ['metadata', 'name'], ['metadata', 'namespace']];

/** In the same order. */
const identityOf = (object: ObjectRef) => [groupOf(object), object.kind, object.name, object.namespace];

const isPending = ({ pending }: ManifestResource, path: Path) => pending.some((prefix) => startsWith(path, prefix));

/** The stored object of a cluster-wide kind has no namespace, whatever the manifest says. */
const partsOf = (prior: ManifestResource) => (prior.stored.namespace ? IDENTITY : IDENTITY.slice(0, -1));

export const namesAnObject = (resource: ManifestResource): boolean =>
  !IDENTITY.some((path) => isPending(resource, path));

/** Only another group, kind, namespace or name is another object. */
export function namesAnotherObject(prior: ManifestResource, proposed: ManifestResource): boolean {
  const [before, after] = [identityOf(prior.stored), identityOf(refOf(proposed.written))];
  return partsOf(prior).some((path, index) => !isPending(proposed, path) && before[index] !== after[index]);
}

export const unknownIdentity = (prior: ManifestResource, proposed: ManifestResource): Path[] =>
  partsOf(prior).filter((path) => isPending(proposed, path));

export function needsReplacement(prior: ManifestResource, proposed: ManifestResource, run: RunContext): boolean {
  if (namesAnotherObject(prior, proposed)) return true;
  const unknown = unknownIdentity(prior, proposed);
  if (unknown.length === 0) return false;
  // An unknown name often changes, and an update that turns out to be a replacement takes a second pass.
  const byItself = proposed.pending.some((pending) => unknown.some((path) => startsWith(pending, path)));
  return !run.openPlan || (byItself && !run.mayRepeat);
}

export const mayBeReplaced = (object: ObjectRef, cluster: string | undefined): Note => ({
  rule: 'may-replace',
  warning: true,
  cluster,
  object,
  summary: printable(`${nameOf(object)} may yet be replaced, because its name is not known until the apply`),
  detail: `This plan shows an update. If the manifest turns out to name another object, the apply stops before it writes that, and the next plan destroys this one. Keep unknown values out of what gives the manifest its kind, namespace and name.\n\n${howToAccept(object)}`,
});

export const createsFirst = (object: ObjectRef, cluster: string): Note => ({
  rule: 'creates-first',
  warning: true,
  cluster,
  object,
  summary: printable(
    `${nameOf(object)}: the apply will fail, because its replacement is created first, under the same name`,
  ),
  detail: `This resource, or one that depends on it, has create_before_destroy. Remove that, or give the object a new name.\n\n${howToAccept(object)}`,
});
