import { isDeepStrictEqual } from 'node:util';
import { attributesIn, dynamicValue, isNull, isUnknown, type Attributes } from '../../plugin/cty';
import { isError, withDiagnostics } from '../../plugin/diagnostics';
import type { Request, Response } from '../../plugin/protocol';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import type { Block, Forward, Handler, RoutedBlock } from '../block';
import type { FirstPlan } from '../objects';
import { decideRepeat } from '../repeat';
import { tellNotes } from '../warnings';
import { foreseeUninstall } from './foresight';
import { planInstall } from './install';
import { localPathOf } from './local-chart';
import { unknownIn, withChanging } from './metadata';
import { privateOfRelease, withReleasePrivate, type Private } from './private';
import { repairsIn, withRepairs } from './repair';
import { digestOfValues, metadataOf, noteSecrets, recordOf, refOfRelease, resourceKeyOfRelease } from './resource';
import { planUpdate, planUpdateWithoutCluster } from './update';

type Context = Block & { state: 'routed' | 'unknown' };

export const planRelease: Handler<'plan', Context> = async (request, forward, block) => {
  const [prior, config] = [attributesIn(request.prior), attributesIn(request.config)];
  const stored = privateOfRelease(request).applied;
  const own = withReleasePrivate(await askProvider(withReleasePrivate(request, {}), forward, block), {
    applied: stored,
  });
  const planned = own.diagnostics.some(isError) ? undefined : attributesIn(own.state);
  if (prior && !config) return block.state === 'routed' ? planUninstall(own, prior, block) : own;
  if (!config || !planned || !block.command.plansUpdates) return own;
  noteSecrets(planned, block.objects);
  if (!prior) return block.state === 'routed' ? planInstall(request, own, planned, block) : own;

  const key = resourceKeyOfRelease(prior);
  const firstPlans = block.objects.firstPlans(key, block.provider);
  block.objects.takeRefresh(key);
  recordOf(refOfRelease(prior), block.objects).held = prior;
  const applied = stored?.values === digestOfValues(prior) ? stored : undefined;
  const encode = (state: Attributes, upgrade: Private['upgrade']) =>
    withReleasePrivate({ ...own, state: dynamicValue(state) }, { applied, upgrade });
  if (own.requiresReplace.length > 0) return block.state === 'routed' ? planUninstall(own, prior, block) : own;

  const { fresh, earlier } = correctedAs(firstPlans.at(-1), prior, planned);
  const decision = decideRepeat({ prior, config, fresh, isCorrected: !isDeepStrictEqual(fresh, planned), firstPlans });
  block.noteDecision(decision);
  if (decision.kind === 'empty') return encode(prior, undefined);
  if (decision.kind === 'repeat') return encode(decision.planned, earlier);
  if (decision.kind === 'provider' || block.command.appliesSavedPlan) return own;

  const call = { request, prior, planned, config, applied };
  const update = await (block.state === 'routed' ? planUpdate(call, block) : planUpdateWithoutCluster(call, block));
  const plan = encode(update.planned, update.upgrade);
  block.objects.notePlan(key, {
    state: plan.state,
    private: plan.private,
    basis: request.config,
    maker: block.provider,
  });
  return withDiagnostics(plan, update.diagnostics);
};

/** With `upgrade_install`, the provider plans the version of the oldest revision, and then installs that of a local chart. */
async function askProvider(request: Request<'plan'>, forward: Forward<'plan'>, block: Context) {
  const config = attributesIn(request.config);
  const plansOldVersion = config?.upgrade_install === true && config.version === null && !isNull(request.prior);
  if (!plansOldVersion || !localPathOf(config, block)) return forward(request);
  const set = (value: DynamicValue | undefined, isOn: boolean) => {
    const attributes = attributesIn(value);
    return attributes ? dynamicValue({ ...attributes, upgrade_install: isOn }) : value;
  };
  const [prior, proposed] = [set(request.prior, false), set(request.proposed, false)];
  const plan = await forward({ ...request, prior, proposed, config: set(request.config, false) });
  return { ...plan, state: set(plan.state, true) };
}

/** The provider's plan, with the corrections that a first plan has. */
function correctedAs(
  first: FirstPlan | undefined,
  prior: Attributes,
  planned: Attributes,
): { fresh: Attributes; earlier?: Private['upgrade'] } {
  const promised = first && attributesIn(first.state);
  if (!promised) return { fresh: planned };
  // An encrypted plan has no private data, but only tfk leaves a revision unknown beside a known name.
  const earlier = privateOfRelease(first).upgrade ?? (isUnknown(metadataOf(promised)?.revision) ? 'chart' : undefined);
  const isUpgrade = earlier !== undefined || !isDeepStrictEqual(planned, prior);
  const upgraded = isUpgrade ? withChanging(planned, unknownIn(promised)) : planned;
  return { fresh: withRepairs(upgraded, repairsIn(promised)), earlier };
}

async function planUninstall(plan: Response<'plan'>, prior: Attributes, block: RoutedBlock): Promise<Response<'plan'>> {
  const foreseen = await foreseeUninstall(prior, block);
  block.noteEffects(foreseen?.effects);
  return withDiagnostics(plan, tellNotes(block.report, foreseen?.lasting ?? []));
}
