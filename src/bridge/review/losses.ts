import { contentsOf, holdsOthers } from '../../cluster/contents';
import { groupOf, idOf, refOf, type ObjectRef } from '../../identity/id';
import { objectOfResource, releaseRef } from '../../identity/resource';
import { valueAt } from '../../json/path';
import { field, itemsOf, textOf, type JsonObject } from '../../json/value';
import { attributesIn, isNull, plainJson } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import type { Request } from '../../plugin/protocol';
import type { Note } from '../../report/note';
import { clashOver, contentsUnchecked, takesAlong } from '../../report/notes';
import { entriesOf, managerOf } from '../../rewrite/ownership/fieldset';
import type { Handler, Needs } from '../block';
import type { JudgedWrite } from '../gate';
import { tell, tellNotes, type Tells } from '../warnings';

export type FindsLosses = Tells &
  Needs<'clusters' | 'command' | 'config' | 'isApplying' | 'ledger' | 'surroundings' | 'switches'>;

/** An object, and the object or release through which this state manages it. */
interface Managed {
  readonly object: ObjectRef;
  readonly holder: ObjectRef;
}

/** Around the plan of a resource that may be a namespace or a definition. */
export const warnOfLosses: Handler<'plan', FindsLosses> = async (request, forward, block) => {
  const plan = await forward(request);
  if (block.command.appliesSavedPlan) return plan;
  // Most plans are neither a delete nor a half of a replacement, and their values are large.
  const [isCreate, isDelete] = [request.prior, request.proposed].map(isNull);
  if (!(isCreate || isDelete || plan.requiresReplace.length > 0) || plan.diagnostics.some(isError)) return plan;
  const object = objectOfResource(request.typeName, plainJson(attributesIn(isCreate ? request.config : request.prior)));
  if (!object?.name || !holdsOthers(object) || !(isDelete || block.command.plansUpdates)) return plan;
  if (await block.surroundings.isKept(object)) return plan;
  // -replace and a taint show only as the create of what the state has. Terraform drops that call's warnings.
  const notes = await lossesWith(object, block, async () => !isCreate || isInState(object, block));
  if (!isCreate) tellNotes(block, notes);
  else if (notes.length > 0) tell(block, { object, writer: 'losses' }, { notes }, true);
  return plan;
};

/** Just before the delete of a manifest or a typed resource. */
export async function judgeDelete(
  { typeName, prior, planned }: Request<'apply'>,
  block: FindsLosses,
): Promise<JudgedWrite | undefined> {
  const object = isNull(planned) ? objectOfResource(typeName, plainJson(attributesIn(prior))) : undefined;
  if (!object) return undefined;
  const isMoving = typeName === 'kubernetes_manifest' && (await block.surroundings.changesAddress(object));
  const notes = [...(isMoving ? [clashOver(object, 'changes-addresses')] : []), ...(await lossesWith(object, block))];
  return { remarks: [{ subject: { object, writer: 'losses' }, notes }] };
}

/** A warning of the objects outside this state that go with this one. */
export async function lossesWith(
  deleted: ObjectRef,
  block: FindsLosses,
  isDeleted = () => Promise.resolve(true),
): Promise<Note[]> {
  if (!holdsOthers(deleted) || !block.switches.foresight) return [];
  const object = { ...deleted, namespace: '' };
  const contents = await contentsOf(object, block.clusters.typed.ask, isDeleted).catch(() => undefined);
  if ((await block.surroundings.holderOf(object)) === 'unknown') return [contentsUnchecked(object)];
  const others: ObjectRef[] = [];
  const managed: Managed[] = [];
  for (const head of (contents?.objects ?? []).filter((each) => !isKubernetesOwn(each) && !goesAnyway(each, object))) {
    const holder = await holderOf(head, block);
    if (holder) managed.push({ object: refOf(head), holder });
    else others.push(refOf(head));
  }
  // Only the whole plan tells whether those are deleted too.
  const unplanned = () => unplannedAmong(managed, object, block);
  if (block.command.plansUpdates && !block.isApplying) block.ledger.atEnd.push(unplanned);
  return [
    ...(block.command.plansUpdates && block.isApplying ? await unplanned() : []),
    ...takesAlong(object, others, 'this state does not manage', block.config.accept),
    ...(contents?.isComplete ? [] : [contentsUnchecked(object)]),
  ];
}

async function unplannedAmong(managed: readonly Managed[], deleted: ObjectRef, block: FindsLosses): Promise<Note[]> {
  const { going, server } = block.objects;
  const staying: ObjectRef[] = [];
  for (const { object, holder } of managed) {
    const isGoing = [object, holder].some((each) => going.has(idOf(each))) || (await block.surroundings.mayGo(holder));
    // Terraform tells the kubectl provider of no delete before the apply.
    if (!isGoing && (await block.surroundings.typeHolding(holder)) !== 'kubectl_manifest') staying.push(object);
  }
  const notes = takesAlong(deleted, staying, 'the plan shows as staying', block.config.accept);
  return notes.map((note) => ({ ...note, cluster: server }));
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

const textIn = (head: JsonObject, ...path: string[]) => textOf(valueAt(head, ['metadata', ...path]));

const ownersOf = (head: JsonObject): ObjectRef[] =>
  itemsOf(field(head.metadata, 'ownerReferences')).map((owner) => ({
    ...refOf(owner),
    namespace: refOf(head).namespace,
    name: textOf(field(owner, 'name')),
  }));

/** The object is on its way out, is a hook, or has an owner that is judged itself. */
function goesAnyway(head: JsonObject, deleted: ObjectRef): boolean {
  if (textIn(head, 'deletionTimestamp') || textIn(head, 'annotations', 'helm.sh/hook')) return true;
  return ownersOf(head).some((owner) => deleted.kind === 'Namespace' || groupOf(owner) === groupOf(refOf(head)));
}

async function holderOf(head: JsonObject, block: FindsLosses): Promise<ObjectRef | undefined> {
  const [object, annotation] = [refOf(head), (name: string) => textIn(head, 'annotations', name)];
  // No uninstall deletes what is to be kept.
  const isMember = annotation('helm.sh/resource-policy') !== 'keep';
  const releases = [
    releaseRef(annotation('meta.helm.sh/release-namespace'), isMember ? annotation('meta.helm.sh/release-name') : ''),
    releaseRef(object.namespace, textIn(head, 'labels', 'owner') === 'helm' ? textIn(head, 'labels', 'name') : ''),
  ];
  for (const each of [object, ...ownersOf(head), ...releases])
    if (each.name && (await isInState(each, block))) return each;
  return undefined;
}
