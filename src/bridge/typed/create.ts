import type { Reply } from '../../cluster/api';
import { isDueToOldObject, isVerdict, refusesReplacement, saysExists } from '../../cluster/refusal';
import { refOf, type ObjectRef } from '../../identity/id';
import { objectOfResource } from '../../identity/resource';
import { field, textOf, type JsonObject } from '../../json/value';
import { attributesIn, holdsUnknown, plainJson, type Attributes } from '../../plugin/cty';
import { withDiagnostics } from '../../plugin/diagnostics';
import { requestOf, type Request, type Response } from '../../plugin/protocol';
import { objectIn } from '../../reconcile/target';
import { failureNote, type ForeseenFailure } from '../../report/refusal';
import type { Remarks } from '../../report/report';
import { UNCHECKED, whyNoResult } from '../../report/unchecked';
import { isWarning, type Finding } from '../../rewrite/finding';
import { asObject } from '../../rewrite/typed/attributes';
import { outcomeOf } from '../../rewrite/typed/outcome';
import { pitfallsOf } from '../../rewrite/typed/pitfalls';
import type { ResourceKey } from '../objects';
import { isFreedByPlan } from '../review/losses';
import { tell, typedExposure } from '../warnings';
import type { Plans } from './call';
import { outlineOf, withPrivate } from './private';
import { rehearseWrite, stateOf } from './rehearse';
import { jsonIn, rootOf, subjectAbout, subjectOf, typedId, type FindsSchemas } from './subject';
import { forPitfalls } from './values';

/** These create no object of their name. */
const NO_CREATE = /^kubernetes_(default_|token_request)/;

export const keyOfCreate = ({ typeName, config }: Request<'plan'>): ResourceKey => ({
  object: typedId(typeName, jsonIn(config)),
  resource: typeName + textOf(field(jsonIn(config), 'field_manager')),
});

/** A warning would come too late for the plan that the apply makes. */
export function isFirstPlan(request: Request<'plan'>, block: Plans): boolean {
  return !block.command.appliesSavedPlan && block.objects.notesFirstPlan(keyOfCreate(request), block.provider);
}

/** The provider's plan of a create stands. A rehearsal tells what the server will refuse or override. */
export async function planCreate(request: Request<'plan'>, own: Response<'plan'>, block: Plans) {
  const { typeName } = request;
  const [config = {}, planned = {}] = [attributesIn(request.config), attributesIn(own.state)];
  const record = block.objects.of(typedId(typeName, plainJson(config)));
  const plan = withPrivate(own, { planned: { config: outlineOf(config), isComplete: true, carried: [] } });
  const pitfalls = (record.findings = pitfallsOf(typeName, {
    config: forPitfalls(config),
    planned: plainJson(planned),
  }));
  const isFirst = isFirstPlan(request, block);
  // A replacement is first planned as an update, whose warnings no longer hold.
  if (record.seen && isFirst) block.report.hold(subjectOf(record.seen.live, block), {});

  const named = objectOfResource(typeName, plainJson(config));
  const mayAsk = isFirst && block.switches.foresight && !holdsUnknown(config) && !NO_CREATE.test(typeName);
  const foreseen = named?.name && mayAsk ? await foresee(request, own, named, block) : {};
  const findings = [...pitfalls, ...(foreseen.findings ?? [])];
  const object = findings[0]?.object ?? foreseen.notes?.[0]?.object;
  if (!object) return plan;
  // Terraform drops the warnings of a replacement's second half.
  const later = record.seen !== undefined;
  return withDiagnostics(plan, tell(block.report, subjectAbout(object, block), { ...foreseen, findings }, later));
}

async function foresee(
  request: Request<'plan'>,
  own: Response<'plan'>,
  named: ObjectRef,
  block: Plans,
): Promise<Remarks> {
  const { typeName, prior, config } = request;
  const key = typedId(typeName, jsonIn(config));
  const applying = requestOf('apply', { typeName, prior, config, planned: own.state, private: own.private });
  const reply = await rehearseWrite(applying, key, block);
  if (!reply) return {};
  const result = objectIn(reply);
  const known = result ?? block.objects.of(key).seen?.live;
  const object = known ? refOf(known) : named;
  const id = [object.namespace, object.name].filter(Boolean).join('/');
  if (result) {
    block.noteEffects([{ object, action: 'create' }]);
    const planned = attributesIn(own.state) ?? {};
    const after = await stateOf(result, { ...planned, id }, { typeName }, block);
    return { findings: after && (await overridesIn(after, planned, result, block)) };
  }

  const isHeld = isDueToOldObject(reply) && (known || (await block.surroundings.holderOf(named)) !== 'none');
  const mayMakeWay = !isHeld && isFreedByPlan(reply, named, block.objects);
  const failure = isHeld || mayMakeWay ? undefined : failureIn(reply, id, known !== undefined);
  const cause = failure ? UNCHECKED.refused : mayMakeWay ? UNCHECKED.inTheWay : whyNoResult(reply);
  block.noteEffects([{ object, action: 'create', unchecked: isHeld ? undefined : cause }]);
  const quotable = { object, exposure: typedExposure(block), forms: [jsonIn(config)] };
  return { notes: failure ? [failureNote(block.objects.server, failure, quotable)] : [] };
}

function failureIn(reply: Reply, id: string, replaces: boolean): ForeseenFailure | undefined {
  if (saysExists(reply)) return { code: 'exists', id };
  return (replaces ? refusesReplacement : isVerdict)(reply) ? { code: 'refused', refusal: reply } : undefined;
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
  const { findings } = outcomeOf(refOf(created), { prior: undefined, planned: wanted, after: got }, root, [[]]);
  return findings.filter(isWarning);
}
