import { isDeepStrictEqual } from 'node:util';
import type { Send } from '../../cluster/api';
import { judge } from '../../foresight/judge';
import { idAt } from '../../identity/api-path';
import type { ObjectRef } from '../../identity/id';
import { objectOfResource } from '../../identity/resource';
import { fromPointer, startsWith, toPointer } from '../../json/path';
import { field, fingerprint, isAbsent, textOf, type JsonObject, type Maybe } from '../../json/value';
import { attributesIn, holdsUnknown, jsonIn } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import type { Request } from '../../plugin/protocol';
import { locate, objectIn, QUIET, type Target } from '../../reconcile/target';
import { removesFormerKeys } from '../../report/notes';
import type { Subject } from '../../report/report';
import { UNCHECKED } from '../../report/unchecked';
import { Owners } from '../../rewrite/ownership/owners';
import type { Difference } from '../../rewrite/walk/differences';
import { follow } from '../../rewrite/walk/item-name';
import { effectsOfUpdate } from '../../rewrite/write/effect';
import { newerEditsIn } from '../../rewrite/write/newer-edits';
import type { Handler, Needs } from '../block';
import { newerIn, type JudgedWrite } from '../gate';
import { isFirstPlan } from '../plan-course';
import { tell, tellNotes, type Tells } from '../warnings';
import type { Plans } from './call';
import { applyOf, keyOfCreate, type Foreseen } from './create';
import { privateIn, withPrivate } from './private';
import { rehearseWrite } from './rehearse';
import type { FindsSchemas } from './subject';

// `kubernetes_labels` and its kin write a part of an object by server-side apply.

const managerIn = (attributes: Maybe) => textOf(field(attributes, 'field_manager')) || 'Terraform';

function objectNamedBy(typeName: string, attributes: Maybe): ObjectRef | undefined {
  const object = objectOfResource(typeName, attributes);
  return object?.name && object.kind ? object : undefined;
}

/** A namespaced object that the resource gives no namespace is in `default`. */
async function targetOf(object: ObjectRef, block: FindsSchemas): Promise<Target | undefined> {
  return locate({ ...object, namespace: object.namespace || 'default' }, block.clusters.typed, QUIET);
}

const subjectFor = (object: ObjectRef, typeName: string, attributes: Maybe): Subject => ({
  object,
  writer: `${typeName} ${managerIn(attributes)}`,
});

export const planPartial: Handler<'plan', Plans & Needs<'claims'>> = async (request, forward, block) => {
  const [{ typeName }, config, prior] = [request, jsonIn(request.config), jsonIn(request.prior)];
  const own = await forward(request);
  const object = objectNamedBy(typeName, config ?? prior);
  if (!object || own.diagnostics.some(isError)) return own;
  const clashes = config ? block.claims.applies(object, managerIn(config), typeName + fingerprint(config)) : [];
  const { overwritten } = privateIn(request);
  const plan = prior ? withPrivate(own, { overwritten }) : own;
  tellNotes(block, clashes);

  const isChange = !isDeepStrictEqual(attributesIn(request.prior), attributesIn(own.state));
  const isMeant =
    !config ||
    (block.command.plansUpdates &&
      !(prior && own.requiresReplace.length > 0) &&
      isFirstPlan(keyOfCreate(request), block));
  if (!isChange || !isMeant || !block.switches.foresight || holdsUnknown(attributesIn(request.config))) return plan;
  const target = await targetOf(object, block);
  const remarks = target && (await foresee(applyOf(request, withPrivate(own, { overwritten })), target, block));
  block.noteEffects(remarks?.effects);
  block.noteSeen(remarks?.live);
  if (remarks) tell(block, subjectFor(target.object, typeName, config ?? prior), remarks);
  return plan;
};

export async function judgePartial(request: Request<'apply'>, block: Plans): Promise<JudgedWrite | undefined> {
  const attributes = jsonIn(request.planned) ?? jsonIn(request.prior);
  const object = block.switches.foresight ? objectNamedBy(request.typeName, attributes) : undefined;
  const target = object && (await targetOf(object, block));
  if (!target) return undefined;
  const { notes, effects = [], live } = await foresee(request, target, block);
  const findings = live && newerEditsIn(effects, { seen: undefined, shape: target.shape, newer: newerIn(live, block) });
  return { remarks: [{ subject: subjectFor(target.object, request.typeName, attributes), notes, findings }], effects };
}

async function foresee(
  request: Request<'apply'>,
  target: Target,
  block: Plans,
): Promise<Foreseen & { live?: JsonObject }> {
  const [{ prior, config }, { object, shape }] = [request, target];
  const reply = await rehearseWrite(request, keyOfPath(target), block);
  const live = objectIn(await target.cluster.ask({ method: 'GET', path: target.path }));
  const owners = Owners.of(live, managerIn(jsonIn(config) ?? jsonIn(prior)));
  const { effects, notes } = judge({ object, forms: [live], writer: 'partial', live, reply, shape, owners });
  const removed = effects
    .flatMap(({ differences = [] }) => differences.filter(({ after }) => isAbsent(after)))
    .map(({ place }) => place);
  const { overwritten } = privateIn(request);
  // Only `force` overwrites. Of plain Terraform's applies, nobody has noted what.
  const isUnknown = !overwritten && field(jsonIn(prior), 'force') === true;
  const lost = removed.filter(
    ({ steps }) => isUnknown || overwritten?.some((each) => startsWith(fromPointer(each), steps)),
  );
  return {
    live,
    effects: live ? effects : [{ object, action: 'update', unchecked: UNCHECKED.needsMore }],
    notes: lost.length > 0 ? [...notes, removesFormerKeys(object, lost, !isUnknown)] : notes,
  };
}

const pathOfDifference = ({ place }: Difference) => toPointer(place.steps);
const keyOfPath = ({ path }: Target) => idAt(path) ?? '';

/** Notes the values of others that an apply overwrites. A later destroy removes those keys, and puts nothing back. */
export const applyPartial: Handler<'apply', FindsSchemas & Tells & Needs<'interceptions'>> = async (
  request,
  forward,
  block,
) => {
  const [{ typeName }, planned] = [request, jsonIn(request.planned)];
  const object = objectNamedBy(typeName, planned);
  const target = object && (await targetOf(object, block));
  if (!target) return forward(request);
  const isNew = jsonIn(request.prior) === undefined;
  let overwritten = isNew ? [] : privateIn(request).overwritten;

  const noting: Send = async (each) => {
    const { cluster, path, shape } = target;
    const mayOverwrite = each.method === 'PATCH' && field(planned, 'force') === true;
    const live = mayOverwrite ? objectIn(await cluster.ask({ method: 'GET', path })) : undefined;
    const reply = await cluster.send({ ...each, headers: { ...each.headers, accept: 'application/json' } });
    const result = live && objectIn(reply);
    if (!result || !overwritten) return reply;
    const [effect] = effectsOfUpdate(live, result, shape, Owners.of(live, managerIn(planned)));
    const ofOthers = (effect?.differences ?? []).filter(({ before, place }) => !isAbsent(before) && place.owners.other);
    const standing = overwritten.filter((pointer) => follow(fromPointer(pointer), result, shape));
    overwritten = [...new Set([...standing, ...ofOthers.map(pathOfDifference)])];
    return reply;
  };
  const answer = await block.interceptions.inTurn(keyOfPath(target), noting, () => forward(request));
  if (!answer.diagnostics.some(isError)) tell(block, subjectFor(target.object, typeName, planned), {});
  return attributesIn(answer.state) ? withPrivate(answer, { overwritten }) : answer;
};
