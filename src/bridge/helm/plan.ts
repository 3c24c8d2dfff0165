import { isDeepStrictEqual } from 'node:util';
import { staleDependencies } from '../../helm/chart';
import type { JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, isUnknown, type Attributes } from '../../plugin/cty';
import type { Response } from '../../plugin/protocol';
import { dependencyIsStale } from '../../report/release-notes';
import type { Block, Handler, RoutedBlock } from '../block';
import type { FirstPlan } from '../objects';
import { followCourse, type DraftedUpdate, type Planner } from '../plan-course';
import { tellNotes } from '../warnings';
import { askProvider } from './ask';
import { foreseeUninstall } from './foresight';
import { planInstall } from './install';
import { localChartOf, noteChartFiles } from './local-chart';
import { unknownIn, withChanging, withUnknownMembers } from './metadata';
import { privateOfRelease, withReleasePrivate, type Private } from './private';
import { repairsIn, withRepairs } from './repair';
import { digestOfValues, metadataOf, recordOf, refOfRelease, resourceKeyOfRelease } from './resource';
import { asStateOnly, haveSameArguments, plansUpgrade } from './state-only';
import { planUpdate, planUpdateWithoutCluster } from './update';
import type { ReleaseUpdate } from './update-call';

type Context = Block & { state: 'routed' | 'unknown' };

export const planRelease: Handler<'plan', Context> = async (request, forward, block) => {
  const { applied } = privateOfRelease(request);
  const answer = withReleasePrivate(await askProvider(withReleasePrivate(request, {}), forward, block), { applied });
  const proposed = attributesIn(answer.state) ?? {};
  noteChartFiles(proposed, block);
  const files = block.command.plansUpdates ? localChartOf(proposed, block).chart?.files : undefined;
  const stale = files ? staleDependencies(files) : [];
  if (stale.length > 0) tellNotes(block, [dependencyIsStale(refOfRelease(proposed), stale)]);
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
      const call = { ...given, planned, stateOnly: asStateOnly(planned, prior), applied };
      const update = await (block.state === 'routed' ? planUpdate(call, block) : planUpdateWithoutCluster(call, block));
      return encode(update.planned, update.upgrade, update.repairs);
    },
  };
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
  const isUnasked = isDeepStrictEqual(planned, prior);
  const isForced = isUnasked && isUnknown(metadataOf(promised)?.revision) && haveSameArguments(promised, prior);
  const earlier = privateOfRelease(first).upgrade ?? (isForced ? 'chart' : undefined);
  // An argument that was unknown may have turned out unchanged.
  const isUpgrade = earlier !== undefined || (plansUpgrade(promised, prior) && !isUnasked);
  const upgraded = (!isUpgrade && asStateOnly(planned, prior)) || withChanging(planned, unknownIn(promised));
  return { fresh: withRepairs(upgraded, repairsIn(promised)), earlier };
}

async function planUninstall(plan: Response<'plan'>, prior: Attributes, block: RoutedBlock): Promise<Response<'plan'>> {
  const foreseen = await foreseeUninstall(prior, block);
  block.noteEffects(foreseen.effects);
  tellNotes(block, foreseen.lasting);
  return plan;
}
