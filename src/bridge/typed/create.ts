import { isVerdict, saysExists } from '../../cluster/refusal';
import { judge } from '../../foresight/judge';
import { idOf, refOf, type ObjectRef } from '../../identity/id';
import { typedRef } from '../../identity/typed-kinds';
import { field, textOf, type JsonObject } from '../../json/value';
import { attributesIn, holdsUnknown, jsonIn, plainJson, type Attributes } from '../../plugin/cty';
import { requestOf, type Request, type Response } from '../../plugin/protocol';
import { theNamespace } from '../../proxy/patience';
import { locate, objectIn, QUIET } from '../../reconcile/target';
import { createsFirst } from '../../report/notes';
import type { Remarks } from '../../report/report';
import { UNCHECKED } from '../../report/unchecked';
import { asObject } from '../../rewrite/typed/attributes';
import { shortfallOf } from '../../rewrite/typed/outcome';
import { pitfallsOf } from '../../rewrite/typed/pitfalls';
import { isWarning, type Finding } from '../../rewrite/view/finding';
import type { Effect } from '../../rewrite/write/effect';
import type { ResourceKey } from '../objects';
import { isFirstPlan } from '../plan-course';
import { whatIsInTheWay } from '../review/creates';
import { tell } from '../warnings';
import type { Plans } from './call';
import { outlineOf } from './outline';
import { withPrivate } from './private';
import { rehearseWrite, stateOf } from './rehearse';
import { rootOf, subjectOf, typedId, type FindsSchemas } from './subject';
import { forPitfalls } from './values';

export interface Foreseen extends Remarks {
  readonly effects?: readonly Effect[];
}

/** The resource types that create no object of their name. */
export const NO_CREATE = /^kubernetes_(default_|token_request)/;

export const keyOfCreate = ({ typeName, config }: Request<'plan'>): ResourceKey => ({
  object: typedId(typeName, jsonIn(config)),
  resource: typeName + textOf(field(jsonIn(config), 'field_manager')),
});

/** The provider's plan of a create stands. A rehearsal tells what the server will refuse or override. */
export async function planCreate(request: Request<'plan'>, own: Response<'plan'>, block: Plans) {
  const { typeName } = request;
  const [config = {}, planned = {}] = [attributesIn(request.config), attributesIn(own.state)];
  const record = block.objects.of(typedId(typeName, plainJson(planned)));
  const plan = withPrivate(own, { planned: { config: outlineOf(config), isComplete: true, carried: [] } });
  const pitfalls = (record.findings = pitfallsOf(typeName, {
    config: forPitfalls(config),
    planned: plainJson(planned),
  }));
  const isFirst = isFirstPlan(keyOfCreate(request), block);
  // A replacement is first planned as an update, whose warnings no longer hold.
  if (record.seen && isFirst) tell(block, subjectOf(refOf(record.seen.live)), {});

  // Only the plan has a namespace that the code leaves to the provider.
  const named = typedRef(typeName, plainJson(planned));
  if (named.kind === 'Namespace') block.objects.coming.set(theNamespace(named.name), undefined);
  const mayAsk = isFirst && block.switches.foresight && !holdsUnknown(config) && !NO_CREATE.test(typeName);
  const foreseen =
    named.name && mayAsk ? await foreseeCreate(applyOf(request, own), request.private.length > 0, named, block) : {};
  block.noteEffects(foreseen.effects);
  const findings = [...pitfalls, ...(foreseen.findings ?? [])];
  if (findings.length === 0 && !foreseen.notes?.length) return plan;
  // Terraform drops the warnings of a replacement's second half.
  const later = record.seen !== undefined;
  tell(block, subjectOf(named), { ...foreseen, findings }, later);
  return plan;
}

export const applyOf = ({ typeName, prior, config }: Request<'plan'>, plan: Response<'plan'>): Request<'apply'> =>
  requestOf('apply', { typeName, prior, config, planned: plan.state, private: plan.private });

/** Only the second half of a replacement brings private bytes to the plan of a create: then it `hadPrivate`. */
export async function foreseeCreate(
  applying: Request<'apply'>,
  hadPrivate: boolean,
  named: ObjectRef,
  block: Plans,
): Promise<Foreseen> {
  const { typeName } = applying;
  const reply = await rehearseWrite(applying, idOf(named), block);
  if (!reply) return {};
  const continues = hadPrivate && block.objects.of(idOf(named)).seen !== undefined;
  const isReplaced = continues && !(await block.surroundings.isKept(named));
  const inTheWay = isReplaced ? undefined : await whatIsInTheWay(reply, named, block);
  const replaces = isReplaced || inTheWay?.holder === 'tainted';
  // The state's object of this name may be in another cluster, or be replaced without a refresh.
  const doubt = inTheWay?.holder === 'managed' && saysExists(reply) ? UNCHECKED.namesake : inTheWay?.doubt;
  const shape = isVerdict(reply) ? (await locate(named, block.clusters.typed, QUIET))?.shape : undefined;
  const { effects, notes } = judge({ object: named, forms: [], writer: 'typed', shape, reply, replaces, doubt });
  if (replaces && (await block.surroundings.createsFirst(named))) notes.push(createsFirst(named));
  const [result, planned] = [objectIn(reply), attributesIn(applying.planned) ?? {}];
  const id = [named.namespace, named.name].filter(Boolean).join('/');
  const after = result && (await stateOf(result, { ...planned, id }, { typeName }, block));
  return { effects, notes, findings: after && (await overridesIn(after, planned, result, block)) };
}

/** The planned values that the new object does not get. `after` is its state. */
export async function overridesIn(
  after: Attributes,
  planned: Attributes,
  created: JsonObject,
  block: FindsSchemas,
): Promise<Finding[]> {
  const root = await rootOf(created, block);
  if (!root) return [];
  const [wanted, got] = [planned, after].map((each) => asObject(plainJson(each), root.shape));
  const { findings } = shortfallOf(refOf(created), { place: root, before: undefined, after: wanted, beside: got }, [
    [],
  ]);
  return findings.filter(isWarning);
}
