import { isDeepStrictEqual } from 'node:util';
import { holdsOthers } from '../../cluster/contents';
import { idOf } from '../../identity/id';
import { objectOfResource } from '../../identity/resource';
import { PARTIAL } from '../../identity/typed-kinds';
import { valueAt } from '../../json/path';
import { field, textOf, type JsonObject, type Maybe } from '../../json/value';
import { attributesIn, holdsUnknown, isNull, plainJson } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import type { Call, Request, Response } from '../../plugin/protocol';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import { UNCHECKED } from '../../report/unchecked';
import type { Effect } from '../../rewrite/write/effect';
import { writersOf } from '../../rewrite/write/newer-edits';
import type { Block } from '../block';
import { hasGate, STOPPED } from '../gate';
import type { Resource, ResourceChange } from './ledger';
import { withReviewed } from './reviewed';

// Every plan and apply passes here, whoever answers it. So no change is left out: at worst it is listed as not checked.

export async function observed(
  request: Request<Call>,
  respond: (block: Block) => Promise<Response<Call>>,
  block: Block,
): Promise<Response<Call>> {
  let effects: readonly Effect[] | undefined;
  let response: Response<Call> | undefined;
  const seen: JsonObject[] = [];
  try {
    response = await respond({
      ...block,
      noteEffects: (learnt) => (effects = learnt ?? effects),
      noteSeen: (live) => live && seen.push(live),
    });
    return request.$typeName === 'tfplugin.PlanRequest'
      ? keepingReview(request, response as Response<'plan'>, seen, block)
      : response;
  } finally {
    if (request.$typeName === 'tfplugin.ApplyRequest')
      observeApply(request, response as Response<'apply'>, effects, block);
    else if (request.$typeName === 'tfplugin.PlanRequest' && response)
      await observePlan(request, response as Response<'plan'>, effects, block);
  }
}

function keepingReview(
  request: Request<'plan'>,
  plan: Response<'plan'>,
  seen: readonly JsonObject[],
  block: Block,
): Response<'plan'> {
  if (block.command.savesPlan && isNull(request.prior) && block.report.foreseesFailure(block.provenance))
    return withReviewed(request.typeName, plan, { fails: true });
  const isWanted = block.command.savesPlan || hasGate(block);
  if (!isWanted || seen.length === 0 || plan.requiresReplace.length > 0 || areSame(request.prior, plan.state))
    return plan;
  const writers = seen.flatMap(writersOf);
  for (const each of writers) block.records.writers.add(each);
  return block.command.savesPlan ? withReviewed(request.typeName, plan, { writers }) : plan;
}

const NAMESPACES = [['namespace'], ['metadata', 0, 'namespace'], ['manifest', 'metadata', 'namespace']];

export function resourceOf(type: string, attributes: Maybe, cluster = ''): Resource | undefined {
  const object = attributes ? objectOfResource(type, attributes) : undefined;
  const writer = type in PARTIAL ? textOf(field(attributes, 'field_manager')) : '';
  const hasOpenNamespace = NAMESPACES.some((path) => valueAt(attributes, path) === null);
  return object && { type, object, writer, cluster, hasOpenNamespace };
}

const resourceIn = (type: string, value: DynamicValue | undefined, block: Block) =>
  resourceOf(type, plainJson(attributesIn(value)), block.state === 'routed' ? block.objects.server : '');

const areSame = (a: DynamicValue | undefined, b: DynamicValue | undefined) =>
  (a && b && Buffer.compare(a.msgpack, b.msgpack) === 0) || isDeepStrictEqual(attributesIn(a), attributesIn(b));

async function observePlan(
  request: Request<'plan'>,
  response: Response<'plan'>,
  effects: readonly Effect[] | undefined,
  block: Block,
): Promise<void> {
  const { ledger } = block;
  if (response.diagnostics.some(isError)) return;
  const isEmpty = areSame(request.prior, response.state);
  if (isEmpty && !ledger.isRead) return;
  const prior = resourceIn(request.typeName, request.prior, block);
  const planned = isEmpty ? prior : resourceIn(request.typeName, response.state, block);
  if (prior && !planned) return note({ ...prior, action: 'delete', effects }, block);
  // Before a destroy, Terraform plans updates that it never applies.
  if (!planned || !block.command.plansUpdates) return;

  if (prior) ledger.noteHeld(prior);
  if (isEmpty) return;
  const replaces = prior && response.requiresReplace.length > 0;
  const isKept = (replaces || !prior) && (await block.surroundings.isKept((prior ?? planned).object));
  if (isKept) ledger.noteKept(prior ?? planned);
  if (replaces) return isKept ? undefined : note({ ...prior, action: 'delete', effects }, block);
  const unchecked = effects ? undefined : whyUnchecked(request, block);
  note({ ...(prior ?? planned), action: prior ? 'update' : 'create', effects, unchecked }, block);
}

function note(change: ResourceChange, block: Block): void {
  block.ledger.note({ ...change, provenance: block.provenance });
  if (block.state !== 'routed') return;
  const all = [...(change.type in PARTIAL ? [] : [change]), ...(change.effects ?? []).filter(({ isHook }) => !isHook)];
  for (const { object, action, unchecked } of all) {
    if (action === 'delete') block.objects.going.set(idOf(object), object);
    if (object.kind === 'CustomResourceDefinition') block.objects.redefined.add(object.name.replace(/^[^.]*\./, ''));
    const mayBringAnything = change.type === 'helm_release' && object.kind === 'Release' && unchecked !== undefined;
    block.objects.isGaining ||=
      action === 'create' || (action === 'update' && (holdsOthers(object) || mayBringAnything));
  }
}

function whyUnchecked({ config }: Request<'plan'>, block: Block): string | undefined {
  if (block.command.appliesSavedPlan) return undefined;
  if (block.state === 'unknown') return UNCHECKED.unknownCluster;
  if (block.state !== 'routed') return UNCHECKED.unrouted;
  if (holdsUnknown(attributesIn(config))) return UNCHECKED.unknownValues;
  return block.switches.foresight ? UNCHECKED.noRehearsal : UNCHECKED.switchedOff;
}

/** Without a response, the provider has crashed. */
function observeApply(
  request: Request<'apply'>,
  response: Response<'apply'> | undefined,
  effects: readonly Effect[] | undefined,
  block: Block,
): void {
  if (!block.ledger.isRead) return;
  const [prior, planned, made] = [request.prior, request.planned, response?.state].map((value) =>
    resourceIn(request.typeName, value, block),
  );
  const resource = prior ?? made ?? planned;
  const action = !planned ? 'delete' : prior ? 'update' : 'create';
  const errors = response?.diagnostics.filter(isError);
  const outcome =
    errors?.length === 0 ? 'done' : errors?.some(({ summary }) => summary === STOPPED) ? 'not-applied' : 'failed';
  // What the apply could not ask about, the plan may have.
  const known = effects?.some(({ unchecked }) => unchecked && unchecked !== UNCHECKED.hooks) ? undefined : effects;
  if (resource) block.ledger.note({ ...resource, action, outcome, effects: known, provenance: block.provenance });
}
