import pMap from 'p-map';
import { saysAbsent } from '../../cluster/refusal';
import type { Unread } from '../../errors';
import {
  changedWriteOnly,
  deletedData,
  deletedHooks,
  emptiedValues,
  lostKeys,
  lostWithInstall,
  redrawnValues,
  skippedHooks,
} from '../../helm/losses';
import { isUninstalled, membersIn, type Member } from '../../helm/members';
import type { History, Revision } from '../../helm/record';
import { chartNameIn, wasNeverDeployed } from '../../helm/revisions';
import { field, textOf } from '../../json/value';
import { attributesIn, dynamicValue, plainJson, type Attributes } from '../../plugin/cty';
import type { Request } from '../../plugin/protocol';
import { objectIn } from '../../reconcile/target';
import type { Needs } from '../block';
import { AT_ONCE } from './check';
import { withArguments, type RehearsesReleases, type Staging } from './rehearse';
import { recordOf, refOfRelease } from './resource';
import { trialOf } from './trial';
import { writeOnlyIn } from './values';

// An install that has failed may be running, and hold data. So its retry upgrades it, and uninstalls nothing.

/** An install sends the code's values and no others, and does none of the rest. */
export const AS_AN_INSTALL = {
  reset_values: true,
  reuse_values: false,
  force_update: false,
  recreate_pods: false,
  cleanup_on_fail: false,
  max_history: 0,
};

/** Whether this create meets a failed install, over which the provider would not write. */
export async function meetsUnfinished(
  planned: Attributes,
  revisions: readonly Revision[] | Unread,
  { objects, surroundings }: Needs<'objects' | 'surroundings'>,
): Promise<boolean> {
  if ('cause' in revisions || !wasNeverDeployed(revisions) || planned.upgrade_install || planned.replace) return false;
  // A resource that has it may uninstall it later in this apply, as under `create_before_destroy`.
  const release = refOfRelease(planned);
  return !recordOf(release, objects).held && (await surroundings.holderOf(release)) === 'none';
}

/** The update that does the work of this create. With `upgrade_install`, Helm could reuse the values that failed. */
export function asUpgrade(create: Request<'apply'>): Request<'apply'> {
  const planned = attributesIn(create.planned) ?? {};
  const id = refOfRelease(planned).name;
  const prior = { ...(plainJson(planned) as Attributes), id, status: 'failed' };
  const withoutRevision = 'set_wo_revision' in prior ? { ...prior, set_wo_revision: null } : prior;
  return withArguments({ ...create, prior: dynamicValue(withoutRevision) }, { id, ...AS_AN_INSTALL });
}

/** Why the rehearsed upgrade must not be made. Undefined if it may. */
export async function whyNotFinished(
  staging: Staging,
  revisions: readonly Revision[],
  history: History,
  block: RehearsesReleases,
): Promise<string | undefined> {
  const [first, failed] = await Promise.all([history.record(1), history.record(revisions.length)]);
  if ('cause' in first) return first.cause;
  if ('cause' in failed) return failed.cause;
  const trial = await trialOf(failed.record, staging, block);
  if (!trial) return 'a second rehearsal has failed';
  if (chartNameIn(trial.after) !== chartNameIn(trial.before)) return 'it is of another chart';
  // Only the first revision was an install, and has run its hooks.
  const installed = { ...trial, before: first.record };
  const costs = [
    ...deletedData(trial),
    ...deletedHooks(installed),
    ...redrawnValues(trial),
    ...lostKeys(trial),
    ...lostWithInstall(installed),
    ...emptiedValues(trial),
    ...changedWriteOnly(trial, writeOnlyIn(attributesIn(staging.request.config))),
    ...skippedHooks(installed),
  ];
  return costs.length > 0 ? `that would ${costs.join(' and ')}` : undefined;
}

/** Whether all that an uninstall would delete is proven to be the failed install's work. Helm adopts one that has its labels. */
export async function hasOnlyNewObjects(history: History, { clusters }: Needs<'clusters'>): Promise<boolean> {
  const [revisions, read] = await Promise.all([history.revisions(), history.record(1)]);
  const begun = Array.isArray(revisions) ? revisions[0]?.created : undefined;
  if (!begun || 'cause' in read) return false;
  const { ask } = clusters.typed;
  async function isNew({ object, path }: Member): Promise<boolean> {
    if (!path) return false;
    const reply = await ask({ method: 'GET', path });
    const created = textOf(field(objectIn(reply)?.metadata, 'creationTimestamp'));
    return saysAbsent(reply, object.name) || created >= (begun ?? '');
  }
  const { members, isComplete } = await membersIn(read.record, history.release, ask, isUninstalled);
  const verdicts = await pMap(members, isNew, { concurrency: AT_ONCE }).catch(() => [false]);
  return isComplete && !verdicts.includes(false);
}
