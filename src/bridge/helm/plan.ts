import { setImmediate } from 'node:timers/promises';
import { isDeepStrictEqual } from 'node:util';
import type { ChartFiles } from '../../helm/chart-files';
import { attributesIn, dynamicValue, holdsUnknown, isUnknown, UNKNOWN, type Attributes } from '../../plugin/cty';
import { isError, withDiagnostics } from '../../plugin/diagnostics';
import type { Response } from '../../plugin/protocol';
import type { JsonObject } from '../../json/value';
import type { Note } from '../../report/note';
import { chartWasEdited, isStuck, nameIsTaken } from '../../report/release-notes';
import { HELM_MANAGER } from '../../rewrite/release';
import { takeRuleOver } from '../../rewrite/take';
import type { Block, Handler, RoutedBlock } from '../block';
import { decideRepeat } from '../repeat';
import { tellRelease, type Checked } from './check';
import { isEdited, localChartOf } from './local-chart';
import { privateOfRelease, withReleasePrivate, type Applied, type Private } from './private';
import { repairsIn, repairsOf, withRepairs } from './repair';
import {
  digestOfValues,
  historyOf,
  metadataOf,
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
  if (!config || !planned || !block.command.plansUpdates) return own;
  if (!prior) return block.state === 'routed' ? planInstall(own, planned, block) : own;

  const [release, key] = [refOfRelease(prior), resourceKeyOfRelease(prior)];
  const record = recordOf(release, block.objects);
  const firstPlans = block.objects.firstPlans(key, block.provider);
  block.objects.takeRefresh(key);
  record.isHeld = true;
  const applied = stored?.values === digestOfValues(prior) ? stored : undefined;
  const encode = (state: Attributes, upgrade: Private['upgrade']) =>
    withReleasePrivate({ ...own, state: dynamicValue(state) }, { applied, upgrade });
  if (own.requiresReplace.length > 0) return own;

  const [first] = firstPlans.slice(-1);
  const promised = first && attributesIn(first.state);
  // An encrypted plan has no private data, but only tfk leaves a revision unknown beside a known name.
  const isOpened = promised && isUnknown(metadataOf(promised)?.revision);
  const earlier = first && (privateOfRelease(first).upgrade ?? (isOpened ? 'chart' : undefined));
  const fresh = corrected(planned, prior, earlier, promised ? repairsIn(promised) : {});
  const decision = decideRepeat({ prior, config, fresh, isCorrected: !isDeepStrictEqual(fresh, planned), firstPlans });
  if (decision.kind === 'empty') return encode(prior, undefined);
  if (decision.kind === 'repeat') return encode(decision.planned, earlier);
  if (decision.kind === 'provider' || block.command.appliesSavedPlan) return own;

  const { refreshed } = record;
  const upgrade = upgradeFor(planned, await reading, applied, block);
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
  const notes = [
    ...checked.notes,
    ...(refreshed?.outside && upgrade !== 'outside' ? [refreshed.outside] : []),
    ...(upgrade === 'chart' && isDeepStrictEqual(planned, prior) ? [chartWasEdited(release, server)] : []),
    ...(refreshed?.latest && /^(pending|uninstall)/.test(refreshed.latest.status)
      ? [isStuck(release, server, refreshed.latest)]
      : []),
  ];
  const areRepaired = Object.keys(repairs).length > 0;
  const objects = checked.objects.map((each) =>
    areRepaired && each.repaired ? { object: each.object, findings: each.repaired } : each,
  );
  // -replace may be meant for this very release.
  return withDiagnostics(plan, tellRelease(release, { objects, notes }, block, block.command.replacesByFlag));
};

/** Why the release needs an upgrade that the provider may not see. */
function upgradeFor(
  planned: Attributes,
  files: ChartFiles | undefined,
  applied: Applied | undefined,
  block: Context,
): Private['upgrade'] {
  const release = refOfRelease(planned);
  const { refreshed } = recordOf(release, block.objects);
  const isTaken = block.command.mayTake && takeRuleOver(block.config.take, release, HELM_MANAGER) !== undefined;
  if (refreshed?.outside && isTaken) return 'outside';
  return files && isEdited(files, applied, refreshed?.outside ? undefined : refreshed?.record) ? 'chart' : undefined;
}

/** An unknown `name` could replace what reads it, and an unknown `values` would print the old ones. */
const STAYING = ['name', 'namespace', 'values'];

/** Provider 3 plans `metadata` to stay unless an argument changes, and then fails on the new revision. */
function corrected(
  planned: Attributes,
  prior: Attributes,
  upgrade: Private['upgrade'],
  repairs: JsonObject,
): Attributes {
  const metadata = metadataOf(planned);
  if (!metadata || (!upgrade && isDeepStrictEqual(planned, prior))) return withRepairs(planned, repairs);
  const opened = Object.entries(metadata).map(([name, value]) => [name, STAYING.includes(name) ? value : UNKNOWN]);
  return withRepairs(withMetadata(planned, Object.fromEntries(opened) as Attributes), repairs);
}

/** Warns of a name that is taken. A replacement's name is held by the release that it replaces. */
async function planInstall(plan: Response<'plan'>, planned: Attributes, block: RoutedBlock): Promise<Response<'plan'>> {
  const release = refOfRelease(planned);
  if (holdsUnknown([planned.name ?? null, planned.namespace ?? null]) || block.command.appliesSavedPlan) return plan;
  const mayAsk = block.switches.foresight && !recordOf(release, block.objects).isHeld;
  const revisions = mayAsk ? await historyOf(release, block).revisions() : [];
  const latest = Array.isArray(revisions) ? revisions.at(-1) : undefined;
  const notes: Note[] = [];
  if (latest?.status.startsWith('pending')) notes.push(isStuck(release, block.objects.server, latest));
  else if (latest && !planned.upgrade_install && !(planned.replace && /^(failed|uninstalled)$/.test(latest.status)))
    notes.push(nameIsTaken(release, block.objects.server, latest));
  return withDiagnostics(plan, tellRelease(release, { objects: [], notes }, block));
}
