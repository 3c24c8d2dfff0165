import { setTimeout as sleep } from 'node:timers/promises';
import { hookDataIn, type Trial } from '../../helm/losses';
import { memberFinder } from '../../helm/members';
import { toBytes } from '../../json/text';
import type { JsonObject } from '../../json/value';
import { attributesIn } from '../../plugin/cty';
import { objectIn } from '../../reconcile/target';
import { rehearseRelease, type RehearsesReleases, type Staging } from './rehearse';
import { refOfRelease } from './resource';

/** Rehearses once more. Undefined if that does not come to its end. */
export async function trialOf(
  before: JsonObject,
  first: Staging,
  block: RehearsesReleases,
): Promise<Trial | undefined> {
  // A template's `now` must show as drawn every time, or never.
  await sleep(1000);
  const second = await rehearseRelease(first.request, block, false);
  const [after, again] = [first.record, second.kind === 'staged' ? second.record : undefined];
  if (!after || !again) return undefined;
  // A rehearsal runs no hook. The upgrade puts each in the place of what its last run has left.
  const { ask } = block.clusters.typed;
  const hooks = await memberFinder(refOfRelease(attributesIn(first.request.planned) ?? {}), ask)(hookDataIn(after));
  const ofHooks = hooks.map(async ({ path, declared }) => {
    return { live: path ? objectIn(await ask({ method: 'GET', path })) : undefined, sent: toBytes(declared) };
  });
  const writes = first.stage.writes.map(({ live, sent, reply }) => ({ live, sent, result: reply && objectIn(reply) }));
  return { before, after, again, writes: [...writes, ...(await Promise.all(ofHooks))] };
}
