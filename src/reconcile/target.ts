import { APPLY_PATCH, describeRefusal, succeeded, type Reply } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import { messageOf } from '../errors';
import { nameOf } from '../report/describe';
import type { Reporter } from '../report/report';
import { refOf, type Intent, type ObjectRef } from '../rewrite/intent';
import type { JsonObject } from '../rewrite/json';
import type { Shape } from '../rewrite/shape';
import type { View } from '../rewrite/view';
import { parseObject, toBytes } from '../wire/json';

/** One object in one cluster. */
export interface Target {
  readonly cluster: Cluster;
  readonly path: string;
  readonly shape: Shape;
  readonly reporter: Reporter;
}

/** The answer for the provider. Without a view, it is the server's own. */
export interface Outcome {
  readonly reply: Reply;
  readonly view?: View;
}

export const objectIn = (reply: Reply): JsonObject | undefined =>
  succeeded(reply) ? parseObject(reply.body) : undefined;

/** A bug in tfk may never cost a write or the state: the caller goes on with what it had. */
export function unlessItThrows<T>(reporter: Reporter, object: ObjectRef, rewrite: () => T): T | undefined {
  try {
    return rewrite();
  } catch (error) {
    const cause = error instanceof RangeError ? 'it is nested too deeply' : `${(error as Error).name} inside tfk`;
    reporter.notice(
      `${nameOf(object)} was passed on unchanged (${cause}). Please report this, with the object's kind.`,
    );
    return undefined;
  }
}

/** What a forced apply of `body` would store. The only request on which tfk sets `force`. */
export async function dryRun(target: Target, intent: Intent, body: JsonObject): Promise<JsonObject | undefined> {
  const query = new URLSearchParams({ dryRun: 'All', fieldManager: intent.fieldManager, force: 'true' });
  let cause: string;
  try {
    const reply = await target.cluster.ask({
      method: 'PATCH',
      path: `${target.path}?${query.toString()}`,
      headers: { 'content-type': APPLY_PATCH },
      body: toBytes(body),
    });
    const result = objectIn(reply);
    if (result) return result;
    cause = succeeded(reply) ? 'the answer is not JSON' : describeRefusal(reply);
  } catch (error) {
    cause = messageOf(error);
  }
  const shown = 'Differences that only the server can judge are shown in the plan.';
  target.reporter.notice(`the dry run of ${nameOf(refOf(intent.declared))} failed (${cause}). ${shown}`);
  return undefined;
}

/** Without a schema tfk cannot tell noise from drift, so it leaves the object to the provider. */
export async function locate(object: ObjectRef, cluster: Cluster, reporter: Reporter): Promise<Target | undefined> {
  if (!object.apiVersion || !object.kind || !object.name) return undefined;
  try {
    return { ...(await cluster.schemas.locate(object)), cluster, reporter };
  } catch (error) {
    reporter.notice(
      `no schema for ${object.apiVersion} ${object.kind}, so its differences show as they are: ${messageOf(error)}`,
    );
    return undefined;
  }
}
