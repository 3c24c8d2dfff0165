import { setTimeout as sleep } from 'node:timers/promises';
import { describeStatus, isDryRun, patchRequest, succeeded, type ApiRequest, type Reply } from '../cluster/api';
import { ClusterError } from '../cluster/failure';
import { refOf } from '../identity/id';
import { toPointer, valueAt } from '../json/path';
import { toBytes } from '../json/text';
import type { JsonObject } from '../json/value';
import { nameOf } from '../report/describe';
import type { Intent } from '../rewrite/intent/intent';
import { declaresSecret } from '../rewrite/intent/subject';
import { Owners } from '../rewrite/ownership/owners';
import { aftermath } from '../rewrite/view/aftermath';
import { buildWrite, type Patch } from '../rewrite/write/write';
import { leftoverKeys } from '../rewrite/write/write-leftovers';
import { askDefaults, dryRun } from './dry-run';
import { withoutInvalidDefaults } from './invalid-defaults';
import { sendUpdate, setManagedFields } from './managed-fields';
import { outcomeOf } from './refresh';
import { objectIn, unlessItThrows, type Outcome, type Target } from './target';

const LONGEST_READ_BACK = 20;

/** The object as it is just before a write. `refused` is an answer that says neither what it is nor that it is absent. */
export async function readBeforeWrite({ cluster, path }: Target): Promise<{ live?: JsonObject; refused?: Reply }> {
  const reply = await cluster.ask({ method: 'GET', path });
  const live = objectIn(reply);
  return live || reply.status === 404 ? { live } : { refused: reply };
}

/** What an apply sends. Undefined if the rewrite throws. */
export async function preparePatch(target: Target, intent: Intent, live?: JsonObject): Promise<Patch | undefined> {
  const build = (result?: JsonObject) =>
    unlessItThrows(target.reporter, refOf(intent.declared), () => buildWrite(intent, live, result));
  const patch = build();
  if (!patch?.contested || (intent.force && !intent.newlyForced)) return patch;
  const { result } = await dryRun(target, intent, patch.body);
  return (result && build(result)) ?? patch;
}

/** Sends the provider's apply with a safe body, once, and answers with what was declared. */
export async function apply(
  target: Target,
  request: ApiRequest,
  intent: Intent,
  live: JsonObject | undefined,
): Promise<Outcome> {
  const object = refOf(intent.declared);
  const guarded = <T>(rewrite: () => T) => unlessItThrows(target.reporter, object, rewrite);
  const patch = await preparePatch(target, intent, live);
  const safe = patch ? { ...request, body: toBytes(patch.body) } : request;
  if (isDryRun(request)) return { reply: await target.cluster.send(safe) };

  let reply = await (live ? sendUpdate(target, safe) : create(target, safe, intent));
  // A refused write has stored nothing.
  const retry =
    live && patch && (await withoutInvalidDefaults(target, intent, { body: patch.body, live, refusal: reply }));
  if (retry && succeeded(await setManagedFields(target, live, retry.entries)))
    reply = await sendUpdate(target, { ...request, body: toBytes(retry.body) });
  if (object.kind === 'CustomResourceDefinition') target.cluster.schemas.expire(object.name);
  if (declaresSecret(intent)) reply = await removeLeftoverKeys(target, intent, reply);
  const written = objectIn(reply);
  const first = written && guarded(() => aftermath(intent, written));
  if (!first) return { reply };
  const defaults = await askDefaults(target, first.possibleDefaults);
  const shown = (defaults.size > 0 && guarded(() => aftermath(intent, written, defaults))) || first;
  const findings = [...shown.findings, ...(patch?.findings ?? []).filter(({ code }) => code === 'not-written')];
  return guarded(() => outcomeOf(reply, written, { ...shown, findings })) ?? { reply };
}

/** If the answer to a create is lost, the object exists outside the state, and every later run fails on it. */
async function create(target: Target, request: ApiRequest, intent: Intent): Promise<Reply> {
  let reply: Reply;
  try {
    reply = await target.cluster.send(request);
  } catch (error) {
    const found = error instanceof ClusterError && error.mayHaveArrived && (await readBack(target, intent, 'was lost'));
    if (found) return found;
    throw error;
  }
  const unclear = reply.status >= 500 || (reply.status < 300 && !reply.body.includes('"metadata"'));
  const fate = `was an unusable ${describeStatus(reply)}`;
  return (unclear && (await readBack(target, intent, fate, reply.status === 502 || reply.status === 504))) || reply;
}

/** If the server never gave its own verdict, the write may be `underWay` still, and a 404 is not the last word. */
async function readBack(
  { cluster, path, reporter }: Target,
  intent: Intent,
  fate: string,
  underWay = true,
): Promise<Reply | undefined> {
  const deadline = Date.now() + Math.min(cluster.options.requestTimeout, LONGEST_READ_BACK) * 1000;
  do {
    const reply = await cluster.ask({ method: 'GET', path }).catch(() => undefined);
    const live = reply && objectIn(reply);
    if (live && Owners.of(live, intent.fieldManager).terraform) {
      reporter.notice(
        `the answer to creating ${nameOf(refOf(live))} ${fate}, but the object exists and was read back.`,
      );
      return reply;
    }
    if (live || (reply?.status === 404 && !underWay)) return undefined;
    await sleep(500);
  } while (Date.now() < deadline);
  const next = 'If the next run says that it exists, import it.';
  reporter.notice(`cannot tell whether ${nameOf(refOf(intent.declared))} was created. ${next}`);
  return undefined;
}

async function removeLeftoverKeys({ cluster, path }: Target, intent: Intent, reply: Reply): Promise<Reply> {
  const written = objectIn(reply);
  const keys = written ? leftoverKeys(intent, written) : [];
  // Each test keeps a value that someone writes in this very moment. The key then stays, with a warning.
  const removals = keys.flatMap((key): JsonObject[] => [
    { op: 'test', path: toPointer(['data', key]), value: valueAt(written, ['data', key]) ?? null },
    { op: 'remove', path: toPointer(['data', key]) },
  ]);
  if (removals.length === 0) return reply;
  const removed = await cluster.ask(patchRequest(path, removals, { fieldManager: intent.fieldManager }));
  return removed.status === 422 ? reply : removed;
}
