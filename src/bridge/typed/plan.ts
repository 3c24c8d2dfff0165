import { isUtf8 } from 'node:buffer';
import { isDeepStrictEqual } from 'node:util';
import type { Json } from '../../json/value';
import { attributesIn, dynamicValue, holdsUnknown, plainJson, type Attributes } from '../../plugin/cty';
import { isError, withDiagnostics } from '../../plugin/diagnostics';
import { requestOf, type Request, type Response } from '../../plugin/protocol';
import type { Finding } from '../../rewrite/finding';
import { refOf } from '../../rewrite/intent';
import { Keeper } from '../../rewrite/typed/keep';
import type { Forward, Handler, Needs } from '../block';
import type { ResourceKey } from '../objects';
import { tell } from '../warnings';
import { decideTyped } from './decide';
import { judge, type Judgement } from './judge';
import { leftoversOf } from './leftovers';
import { withoutNullIdentity } from './read';
import { rehearse, type Rehearses } from './rehearse';
import { bytesIn } from './secret/lossy';
import { hasRules, jsonIn, keyOf, resourceKeyOf, rootOf, subjectOf } from './subject';

/** The provider's plan of an update, with the request for which it was made. */
interface Update {
  readonly request: Request<'plan'>;
  readonly config: Attributes;
  readonly plan: Response<'plan'>;
  readonly planned: Attributes;
  readonly findings: readonly Finding[];
}

type Recording = Needs<'objects' | 'provider'>;
type Context = Rehearses & Recording & Needs<'command' | 'switches'>;

const emptied = (plan: Response<'plan'>, { prior, private: own, identity }: Request<'plan'>): Response<'plan'> => ({
  ...plan,
  state: prior,
  private: own,
  identity,
});

export const planTyped: Handler<'plan', Context> = async (given, forward, block) => {
  const request = withoutNullIdentity(given);
  const [prior, config] = [attributesIn(request.prior), attributesIn(request.config)];
  const own = await forward(request);
  if (!config || !block.command.plansUpdates) return own;
  if (!prior) return forgetUpdate(keyOf(request.typeName, plainJson(config)), own, block);

  const key = resourceKeyOf(request.typeName, plainJson(prior));
  const firstPlans = block.objects.firstPlans(key, block.provider);
  block.objects.takeRefresh(key);
  const planned = own.legacyTypeSystem && !own.diagnostics.some(isError) ? attributesIn(own.state) : undefined;
  if (!planned) return own;
  const asGiven = { request, config, plan: own, planned, findings: [] };
  const keeps = hasRules(block) && !isDeepStrictEqual(planned, prior);
  const kept = (keeps && (await withIgnoredKept(asGiven, prior, forward, block))) || asGiven;
  if (kept.plan.diagnostics.some(isError)) return kept.plan;

  const decision = decideTyped({ prior, config, planned, kept: keeps ? kept.planned : undefined, firstPlans });
  switch (decision.kind) {
    case 'provider':
      return decision.keeps ? kept.plan : own;
    case 'empty':
      return emptied(own, request);
    case 'repeat':
      return { ...kept.plan, state: dynamicValue(decision.planned) };
    case 'rehearsed': {
      // A saved plan that cannot be read has been shown as it is.
      const plan = block.command.appliesSavedPlan ? kept.plan : await rehearsedPlan(kept, prior, block);
      notePlan(key, request, plan, block);
      return plan;
    }
  }
};

/** The provider plans a typed resource without a request. The second plan may add nothing to that. */
export const planTypedWithoutCluster: Handler<'plan', Recording> = async (request, forward, block) => {
  const [prior, plan] = [jsonIn(request.prior), await forward(request)];
  if (prior) notePlan(resourceKeyOf(request.typeName, prior), request, plan, block);
  return plan;
};

function notePlan(key: ResourceKey, { config }: Request<'plan'>, plan: Response<'plan'>, block: Recording): void {
  block.objects.notePlan(key, { state: plan.state, private: plan.private, basis: config, maker: block.provider });
}

/** A replacement is first planned as an update, whose warnings no longer hold. */
function forgetUpdate(object: string, create: Response<'plan'>, block: Context): Response<'plan'> {
  const record = block.objects.of(object);
  record.findings = [];
  if (record.seen) block.report.hold(subjectOf(record.seen.live, block), {});
  return create;
}

async function rehearsedPlan(update: Update, before: Attributes, block: Context): Promise<Response<'plan'>> {
  const [{ request, config, plan, planned }, prior] = [update, plainJson(before)];
  const record = block.objects.of(keyOf(request.typeName, prior));
  const values = { prior, config: plainJson(config), planned: plainJson(planned) };
  const isUpdate = plan.requiresReplace.length === 0;
  const leftovers = isUpdate && record.seen ? await leftoversOf(values, record.seen, block) : [];
  const mayRehearse = isUpdate && !isDeepStrictEqual(planned, before) && !holdsUnknown(config);
  const rehearsal = mayRehearse ? await rehearse(request, plan, prior, block).catch(() => undefined) : undefined;
  const live = rehearsal?.live ?? record.seen?.live;
  if (!live) return plan;

  const subject = subjectOf(live, block);
  const root = rehearsal?.after ? await rootOf(live, block) : undefined;
  const { findings = [], notes = [], isEmpty }: Judgement = rehearsal ? judge(values, rehearsal, root, subject) : {};
  record.findings = [...update.findings, ...leftovers, ...findings];
  const due = notes.filter(({ warning }) => !warning || block.switches.foresight);
  // -replace may be meant for this very resource.
  const later = block.command.replacesByFlag && due.some(({ warning }) => warning);
  const warnings = tell(block.report, subject, { findings: record.findings, notes: due }, later);
  return withDiagnostics(isEmpty ? emptied(plan, request) : plan, warnings);
}

/** The plan, as if the configuration declared what others hold at ignored paths. Undefined if they hold nothing. */
async function withIgnoredKept(
  { request, config }: Update,
  prior: Attributes,
  forward: Forward<'plan'>,
  block: Context,
): Promise<Update | undefined> {
  const { typeName, prior: state, identity } = request;
  // Such bytes would not survive as text. The write keeps them all the same.
  if (!bytesIn(attributesIn(state, true)?.data).every(([, bytes]) => isUtf8(bytes))) return undefined;
  const record = block.objects.of(keyOf(typeName, plainJson(prior)));
  if (!record.seen)
    await block.provider.call('read', requestOf('read', { typeName, state, identity, private: request.private }));
  const live = record.seen?.live;
  const root = live && hasRules(block, live) && (await rootOf(live, block));
  if (!root) return undefined;

  const keeper = new Keeper('attributes', refOf(live));
  const kept = keeper.keep(config as Json, { ...prior, status: null }, root) as Attributes;
  if (kept === config) return undefined;
  const changed = Object.fromEntries(Object.entries(kept).filter(([name, value]) => value !== config[name]));
  const proposed = dynamicValue({ ...attributesIn(request.proposed), ...changed });
  const keeping = { ...request, config: dynamicValue(kept), proposed };
  const plan = await forward(keeping);
  return { request: keeping, config: kept, plan, planned: attributesIn(plan.state) ?? {}, findings: keeper.findings };
}
