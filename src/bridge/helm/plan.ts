import { isDeepStrictEqual } from 'node:util';
import type { JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, isNull, isUnknown, type Attributes } from '../../plugin/cty';
import type { Request, Response } from '../../plugin/protocol';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import type { Block, Forward, Handler, RoutedBlock } from '../block';
import type { FirstPlan } from '../objects';
import { followCourse, type DraftedUpdate, type Planner } from '../plan-course';
import { tellNotes } from '../warnings';
import { foreseeUninstall } from './foresight';
import { planInstall } from './install';
import { localPathOf, noteChartFiles } from './local-chart';
import { haveSameArguments, unknownIn, withChanging, withUnknownMembers } from './metadata';
import { privateOfRelease, withReleasePrivate, type Private } from './private';
import { repairsIn, withRepairs } from './repair';
import { digestOfValues, metadataOf, recordOf, refOfRelease, resourceKeyOfRelease } from './resource';
import { planUpdate, planUpdateWithoutCluster, type ReleaseUpdate } from './update';

type Context = Block & { state: 'routed' | 'unknown' };

export const planRelease: Handler<'plan', Context> = async (request, forward, block) => {
  const { applied } = privateOfRelease(request);
  const answer = withReleasePrivate(await askProvider(withReleasePrivate(request, {}), forward, block), { applied });
  noteChartFiles(attributesIn(answer.state) ?? {}, block);
  const withCluster = block.state === 'routed' && {
    create: (planned: Attributes) => planInstall(request, answer, planned, block),
    delete: (prior: Attributes) => planUninstall(answer, prior, block),
  };
  const draft: Planner['draft'] = (update) => draftOf({ ...update, request }, answer, block);
  // Only Helm's record has the time of an install to the nanosecond.
  const isOwn = (first: FirstPlan) => {
    const installed = privateOfRelease(first).applied?.installed;
    return !installed || !applied?.installed || installed === applied.installed;
  };
  return followCourse(request, { answer, keyOf: resourceKeyOfRelease, isOwn, draft, ...withCluster }, block);
};

function draftOf(
  given: ReleaseUpdate & { firstPlans: readonly FirstPlan[] },
  plan: Response<'plan'>,
  block: Context,
): DraftedUpdate {
  const { request, prior, firstPlans } = given;
  const promised = attributesIn(firstPlans.at(-1)?.state);
  const hasMembers = promised ? metadataOf(promised) !== undefined : block.config.helm === 'hidden';
  const planned = hasMembers ? withUnknownMembers(given.planned, prior) : given.planned;
  recordOf(refOfRelease(prior), block.objects).held = prior;
  const stored = privateOfRelease(request).applied;
  const applied = stored?.values === digestOfValues(prior) ? stored : undefined;
  const encode = (state: Attributes, upgrade?: Private['upgrade'], repairs?: JsonObject) =>
    withReleasePrivate({ ...plan, state: dynamicValue(state) }, { applied, upgrade, repairs });
  const { fresh, earlier } = correctedAs(firstPlans.at(-1), prior, planned);
  return {
    plan,
    fresh,
    isCorrected: !isDeepStrictEqual(fresh, given.planned),
    replaces: plan.requiresReplace.length > 0,
    empty: () => encode(prior),
    repeat: (repeated, first) => encode(repeated, earlier, privateOfRelease(first).repairs),
    async tryWrites() {
      const call = { ...given, planned, applied };
      const update = await (block.state === 'routed' ? planUpdate(call, block) : planUpdateWithoutCluster(call, block));
      return encode(update.planned, update.upgrade, update.repairs);
    },
  };
}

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
  // An encrypted plan has no private data, but only tfk changes nothing but `metadata`.
  const isForced = isUnknown(metadataOf(promised)?.revision) && haveSameArguments(promised, prior);
  const earlier = privateOfRelease(first).upgrade ?? (isForced ? 'chart' : undefined);
  const isUpgrade = earlier !== undefined || !isDeepStrictEqual(planned, prior);
  const upgraded = isUpgrade ? withChanging(planned, unknownIn(promised)) : planned;
  return { fresh: withRepairs(upgraded, repairsIn(promised)), earlier };
}

async function planUninstall(plan: Response<'plan'>, prior: Attributes, block: RoutedBlock): Promise<Response<'plan'>> {
  const foreseen = await foreseeUninstall(prior, block);
  block.noteEffects(foreseen.effects);
  tellNotes(block, foreseen.lasting);
  return plan;
}
