import { isDeepStrictEqual } from 'node:util';
import { currentOf, differOnlyByChance, hasSubchartObjects, haveSameChart, renderAlike } from '../../helm/revisions';
import { equal, isZero } from '../../json/value';
import { plainJson } from '../../plugin/cty';
import { responseOf } from '../../plugin/protocol';
import type { RoutedBlock } from '../block';
import { localPathOf } from './local-chart';
import { withChanging } from './metadata';
import { applyOf, rehearseRelease } from './rehearse';
import { historyOf, recordOf, refOfRelease, revisionOf } from './resource';
import { dropsRevision } from './state-only';
import { trialOf } from './trial';
import type { ReleaseUpdate } from './update-call';
import { forHelm, hasMoreValues } from './values';

/** The same arguments leave a release as it is only if it has them: without a refresh, its last upgrade may have failed. */
export async function mayNeedUpgrade(call: ReleaseUpdate, block: RoutedBlock): Promise<boolean> {
  const { prior, planned, stateOnly } = call;
  if (!stateOnly || isDeepStrictEqual(planned, prior)) return false;
  const history = historyOf(refOfRelease(prior), block);
  const revisions = await history.revisions();
  const latest = Array.isArray(revisions) ? revisions.at(-1) : undefined;
  if (latest?.status !== 'deployed' || latest.number !== revisionOf(prior)) return true;
  if (dropsRevision(prior, planned) && (await hasMoreValues(prior, history))) return true;
  // An upgrade from outside that tfk knows of has its warning, and stays until someone decides.
  return !recordOf(history.release, block.objects).refreshed?.outside && !(await bringsNothingNew(call, block));
}

/** A chart may have been published anew under its version, and the record may have values that the state has never seen. */
async function bringsNothingNew({ request, prior, planned }: ReleaseUpdate, block: RoutedBlock): Promise<boolean> {
  const history = historyOf(refOfRelease(prior), block);
  // A plan runs no post-renderer, and its program may have changed.
  if (!isZero(plainJson(planned.postrender))) return false;
  const upgrade = applyOf(request, responseOf('plan'), withChanging(planned, []));
  const given = await forHelm(upgrade, history);
  if (given.unkept) return false;
  const [deployed, first] = await Promise.all([
    history.latest(currentOf),
    rehearseRelease(given.request, block, false),
  ]);
  if ('cause' in deployed || first.kind !== 'staged' || !first.record) return false;
  const [before, after] = [deployed.record, first.record];
  if (!equal(before.config ?? {}, after.config ?? {})) return false;
  if (renderAlike(before, after)) return true;
  const isLocal = localPathOf(planned, block) !== undefined;
  if (!isLocal && !haveSameChart(before, after)) return false;
  // A record has no subcharts. A local chart's digests tell of each edit, from tfk's first look on.
  const mayHaveOtherSubcharts = isLocal
    ? recordOf(history.release, block.objects).hasNewSubcharts
    : [before, after].some(hasSubchartObjects);
  if (!mayHaveOtherSubcharts) return true;
  const trial = await trialOf(before, first, block);
  return trial !== undefined && differOnlyByChance(trial);
}
