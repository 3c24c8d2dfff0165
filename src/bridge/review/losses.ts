import { contentsOf, holdsOthers } from '../../cluster/contents';
import { releaseRef } from '../../helm/record';
import { valueAt } from '../../json/path';
import { field, itemsOf, textOf, type JsonObject } from '../../json/value';
import { attributesIn, plainJson } from '../../plugin/cty';
import { isError, withDiagnostics } from '../../plugin/diagnostics';
import type { Note } from '../../report/note';
import { contentsUnchecked, takesAlong } from '../../report/notes';
import { entriesOf, managerOf } from '../../rewrite/fieldset';
import { groupOf, refOf, type ObjectRef } from '../../rewrite/intent';
import type { Handler, Needs } from '../block';
import { objectOfResource } from '../resource-object';
import { tellNotes } from '../warnings';

export type FindsLosses = Needs<'clusters' | 'command' | 'objects' | 'report' | 'surroundings' | 'switches'>;

/** Around the plan of a resource that may be a namespace or a definition. */
export const warnOfLosses: Handler<'plan', FindsLosses> = async (request, forward, block) => {
  const plan = await forward(request);
  // Most plans are neither a delete nor a half of a replacement, and their values are large.
  const [isCreate, isDelete] = [request.prior, request.proposed].map((value) => (value?.msgpack.length ?? 0) <= 1);
  if (!(isCreate || isDelete || plan.requiresReplace.length > 0) || plan.diagnostics.some(isError)) return plan;
  const object = objectOfResource(request.typeName, plainJson(attributesIn(isCreate ? request.config : request.prior)));
  if (!object?.name || !holdsOthers(object) || !(isDelete || block.command.plansUpdates)) return plan;
  if (!isCreate) return withDiagnostics(plan, tellNotes(block.report, await lossesWith(object, block)));

  // -replace and a taint show only as the create of what the state has. Terraform drops that call's warnings.
  const subject = { cluster: block.objects.server, object, writer: 'losses', exposure: 'clear' } as const;
  const notes = await lossesWith(object, block, () => isInState(object, block));
  if (notes.length > 0) block.report.hold(subject, { notes });
  return plan;
};

/** A warning of the objects outside this state that go with this one. */
export async function lossesWith(
  deleted: ObjectRef,
  block: FindsLosses,
  isDeleted = () => Promise.resolve(true),
): Promise<Note[]> {
  if (!holdsOthers(deleted) || !block.switches.foresight || block.command.appliesSavedPlan) return [];
  const [object, { server }] = [{ ...deleted, namespace: '' }, block.objects];
  const contents = await contentsOf(object, (request) => block.clusters.typed.ask(request), isDeleted).catch(
    () => undefined,
  );
  const others: ObjectRef[] = [];
  for (const head of contents?.objects ?? [])
    if (!isKubernetesOwn(head) && !(await isAccountedFor(head, object, block))) others.push(refOf(head));
  return [
    ...(others.length > 0 ? [takesAlong(object, server, others)] : []),
    ...(contents?.isComplete ? [] : [contentsUnchecked(object, server)]),
  ];
}

const isInState = async (object: ObjectRef, { surroundings }: FindsLosses) =>
  (await surroundings.holderOf(object)) !== 'none';

/** A StatefulSet's claims are the controller's work too, but they hold data. */
function isKubernetesOwn(head: JsonObject): boolean {
  const { kind, name } = refOf(head);
  if (kind === 'Lease' || (kind === 'ServiceAccount' && name === 'default')) return true;
  const managers = entriesOf(head).map(managerOf);
  return kind !== 'PersistentVolumeClaim' && managers.length > 0 && managers.every((each) => CONTROL_PLANE.test(each));
}

const CONTROL_PLANE = /^(kube-controller-manager|kube-apiserver|kube-scheduler|k3s)$/;

/** It is in the state, or belongs to something that is in the state or is listed itself. */
async function isAccountedFor(head: JsonObject, deleted: ObjectRef, block: FindsLosses): Promise<boolean> {
  const object = refOf(head);
  const text = (...path: string[]) => textOf(valueAt(head, ['metadata', ...path]));
  if (text('deletionTimestamp') || text('annotations', 'helm.sh/hook')) return true;
  const owners = itemsOf(field(head.metadata, 'ownerReferences')).map((owner) => ({
    ...refOf(owner),
    namespace: object.namespace,
    name: textOf(field(owner, 'name')),
  }));
  if (owners.some((owner) => deleted.kind === 'Namespace' || groupOf(owner) === groupOf(object))) return true;

  const releases = [
    releaseRef(text('annotations', 'meta.helm.sh/release-namespace'), text('annotations', 'meta.helm.sh/release-name')),
    releaseRef(object.namespace, text('labels', 'owner') === 'helm' ? text('labels', 'name') : ''),
  ];
  const holders = [object, ...owners, ...releases].filter(({ name }) => name);
  return (await Promise.all(holders.map((each) => isInState(each, block)))).includes(true);
}
