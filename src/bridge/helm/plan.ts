import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { ChartFiles } from '../../helm/chart-files';
import { attributesIn, dynamicValue, holdsUnknown, isUnknown, UNKNOWN, type Attributes } from '../../plugin/cty';
import { isError, withDiagnostics } from '../../plugin/diagnostics';
import type { Request, Response } from '../../plugin/protocol';
import type { JsonObject } from '../../json/value';
import type { Note } from '../../report/note';
import { createsFirst } from '../../report/notes';
import { chartWasEdited, isStuck, nameIsTaken } from '../../report/release-notes';
import { keyOfObject } from '../../rewrite/intent';
import { HELM_MANAGER } from '../../rewrite/release';
import { takeRuleOver } from '../../rewrite/take';
import type { Block, Handler, RoutedBlock } from '../block';
import { decideRepeat } from '../repeat';
import { tellNotes } from '../warnings';
import { tellRelease, type Checked } from './check';
import { withRepairEffects } from './effects';
import { foreseeUninstall, foreseeWrite } from './foresight';
import { isEdited, localChartOf } from './local-chart';
import { privateOfRelease, withReleasePrivate, type Applied, type Private } from './private';
import { repairsIn, repairsOf, withRepairs } from './repair';
import {
  digestOfValues,
  historyOf,
  metadataOf,
  noteSecrets,
  recordOf,
  refOfRelease,
  resourceKeyOfRelease,
  withMetadata,
} from './resource';

type Context = Block & { state: 'routed' | 'unknown' };

const NOTHING: Checked = { objects: [], notes: [] };

export const planRelease: Handler<'plan', Context> = async (request, forward, block) => {
  const [prior, config] = [attributesIn(request.prior), attributesIn(request.config)];
  const stored = privateOfRelease(request).applied;
  const asking = forward(withReleasePrivate(request, {}));
  // The provider reads the chart at the same time.
  const reading = setImmediate().then(() =>
    prior && config && block.command.plansUpdates ? localChartOf(config, block) : undefined,
  );
  const own = withReleasePrivate(await asking, { applied: stored });
  const planned = own.diagnostics.some(isError) ? undefined : attributesIn(own.state);
  if (prior && !config) return block.state === 'routed' ? planUninstall(own, prior, block) : own;
  if (!config || !planned || !block.command.plansUpdates) return own;
  noteSecrets(planned, block.objects);
  if (!prior) return planInstall(request, own, planned, block);

  const [release, key] = [refOfRelease(prior), resourceKeyOfRelease(prior)];
  const record = recordOf(release, block.objects);
  const firstPlans = block.objects.firstPlans(key, block.provider);
  block.objects.takeRefresh(key);
  record.held = prior;
  const applied = stored?.values === digestOfValues(prior) ? stored : undefined;
  const encode = (state: Attributes, upgrade: Private['upgrade']) =>
    withReleasePrivate({ ...own, state: dynamicValue(state) }, { applied, upgrade });
  if (own.requiresReplace.length > 0) return block.state === 'routed' ? planUninstall(own, prior, block) : own;

  const [first] = firstPlans.slice(-1);
  const promised = first && attributesIn(first.state);
  // An encrypted plan has no private data, but only tfk leaves a revision unknown beside a known name.
  const isOpened = promised && isUnknown(metadataOf(promised)?.revision);
  const earlier = first && (privateOfRelease(first).upgrade ?? (isOpened ? 'chart' : undefined));
  const fresh = corrected(planned, prior, earlier, promised ? repairsIn(promised) : {});
  const decision = decideRepeat({ prior, config, fresh, isCorrected: !isDeepStrictEqual(fresh, planned), firstPlans });
  block.noteDecision(decision);
  if (decision.kind === 'empty') return encode(prior, undefined);
  if (decision.kind === 'repeat') return encode(decision.planned, earlier);
  if (decision.kind === 'provider' || block.command.appliesSavedPlan) return own;

  const { refreshed } = record;
  const files = await reading;
  const upgrade = await upgradeFor(planned, files, applied, block);
  const checked = refreshed?.checked ?? NOTHING;
  const repairs = isUnknown(planned.manifest) ? {} : repairsOf(checked);
  const plan = encode(corrected(planned, prior, upgrade, repairs), upgrade);
  block.objects.notePlan(key, {
    state: plan.state,
    private: plan.private,
    basis: request.config,
    maker: block.provider,
  });
  if (block.state !== 'routed') return plan;

  const { server } = block.objects;
  const stuck =
    refreshed?.latest && /^(pending|uninstall)/.test(refreshed.latest.status)
      ? [isStuck(release, server, refreshed.latest)]
      : [];
  const areRepaired = Object.keys(repairs).length > 0;
  const drifted = checked.objects.map((each) =>
    areRepaired && each.repaired ? { object: each.object, findings: each.repaired } : each,
  );
  const upgraded = corrected(planned, prior, upgrade, {});
  const isUpgrade = !isDeepStrictEqual(upgraded, prior);
  const change = { request, plan, planned: upgraded, drifted, edited: upgrade === 'chart' ? files : undefined };
  const foreseen = isUpgrade && stuck.length === 0 ? await foreseeWrite(change, block) : undefined;
  if (foreseen || !isUpgrade)
    block.noteEffects(withRepairEffects(foreseen?.effects ?? [], areRepaired ? checked.objects : []));

  const notes = [
    ...checked.notes,
    ...(refreshed?.outside && upgrade !== 'outside' ? [refreshed.outside] : []),
    ...(upgrade === 'chart' && isDeepStrictEqual(planned, prior) ? [chartWasEdited(release, server)] : []),
    ...stuck,
    ...(foreseen?.notes ?? []),
  ];
  // -replace may be meant for this very release.
  const told = tellRelease(
    release,
    { objects: foreseen?.objects ?? drifted, notes },
    block,
    block.command.replacesByFlag,
  );
  return withDiagnostics(plan, [...told, ...tellNotes(block.report, foreseen?.lasting ?? [])]);
};

/** Why the release needs an upgrade that the provider may not see. */
async function upgradeFor(
  planned: Attributes,
  files: ChartFiles | undefined,
  applied: Applied | undefined,
  block: Context,
): Promise<Private['upgrade']> {
  const release = refOfRelease(planned);
  const { refreshed } = recordOf(release, block.objects);
  const isTaken = block.command.mayTake && takeRuleOver(block.config.take, release, HELM_MANAGER) !== undefined;
  // With reuse_values, an upgrade would keep the values from outside.
  if (refreshed?.outside && isTaken && planned.reuse_values !== true) return 'outside';
  const isOtherChart = files && isEdited(files, applied, refreshed?.outside ? undefined : refreshed?.record);
  return isOtherChart && !(await block.surroundings.ignoresChart(release)) ? 'chart' : undefined;
}

/** Any other unknown could replace what reads it, or print the old notes. The next refresh brings those up to date. */
const CHANGING = ['revision', 'last_deployed'];

/** Provider 3 plans `metadata` to stay unless an argument changes, and then fails on the new revision. */
function corrected(
  planned: Attributes,
  prior: Attributes,
  upgrade: Private['upgrade'],
  repairs: JsonObject,
): Attributes {
  const metadata = metadataOf(planned);
  if (!metadata || (!upgrade && isDeepStrictEqual(planned, prior))) return withRepairs(planned, repairs);
  const opened = Object.entries(metadata).map(([name, value]) => [name, CHANGING.includes(name) ? UNKNOWN : value]);
  return withRepairs(withMetadata(planned, Object.fromEntries(opened) as Attributes), repairs);
}

async function planUninstall(plan: Response<'plan'>, prior: Attributes, block: RoutedBlock): Promise<Response<'plan'>> {
  const foreseen = await foreseeUninstall(prior, block);
  block.noteEffects(foreseen?.effects);
  return withDiagnostics(plan, tellNotes(block.report, foreseen?.lasting ?? []));
}

async function planInstall(request: Request<'plan'>, plan: Response<'plan'>, planned: Attributes, block: Context) {
  const release = refOfRelease(planned);
  const isFirst = block.objects.notesFirstPlan({ object: keyOfObject(release), resource: '' }, block.provider);
  const isNamed = !holdsUnknown([planned.name ?? null, planned.namespace ?? null]);
  if (block.state !== 'routed' || !isFirst || !isNamed || block.command.appliesSavedPlan) return plan;

  // The name of a replacement is held by the release that it replaces, whose objects would be in a rehearsal's way.
  const { held } = recordOf(release, block.objects);
  if (held) {
    const { effects, lasting = [] } = (await foreseeUninstall(held, block)) ?? {};
    const unchecked = 'the release is uninstalled first, and only then shows what comes back';
    block.noteEffects(effects?.map((each) => ({ ...each, unchecked })));
    const clash = (await block.surroundings.createsFirst(release)) ? [createsFirst(release, block.objects.server)] : [];
    return withDiagnostics(plan, tellRelease(release, { objects: [], notes: [...lasting, ...clash] }, block, true));
  }
  const obstacles = block.switches.foresight ? await obstaclesTo(planned, block) : [];
  // Without a refresh, only the state tells of a tainted release.
  if (obstacles.length > 0 && (await block.surroundings.holderOf(release)) === 'tainted') return plan;
  if (obstacles.length > 0)
    return withDiagnostics(plan, tellRelease(release, { objects: [], notes: obstacles }, block));
  const foreseen = await foreseeWrite({ request, plan, planned, drifted: [] }, block);
  block.noteEffects(foreseen.effects);
  return withDiagnostics(plan, tellRelease(release, foreseen, block));
}

/** A name that is taken, or a release of it that is pending. */
async function obstaclesTo(planned: Attributes, block: RoutedBlock): Promise<Note[]> {
  const release = refOfRelease(planned);
  const revisions = await historyOf(release, block).revisions();
  const latest = Array.isArray(revisions) ? revisions.at(-1) : undefined;
  if (!latest) return [];
  if (latest.status.startsWith('pending')) return [isStuck(release, block.objects.server, latest)];
  const isReused = planned.upgrade_install || (planned.replace && /^(failed|uninstalled)$/.test(latest.status));
  return isReused ? [] : [nameIsTaken(release, block.objects.server, latest)];
}
