import { succeeded, type Reply } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import type { Located } from '../cluster/schemas';
import { messageOf } from '../errors';
import type { ObjectRef } from '../identity/id';
import { parseObject } from '../json/text';
import type { JsonObject } from '../json/value';
import { nameOf } from '../report/describe';
import type { Reporter } from '../report/report';
import { versionOf } from '../rewrite/intent/subject';
import type { View } from '../rewrite/view/view';

/** One object in one cluster. */
export interface Target extends Located {
  readonly cluster: Cluster;
  /** Without the namespace that a manifest may give a cluster-wide object. */
  readonly object: ObjectRef;
  readonly reporter: Reporter;
}

export type Address = Pick<Target, 'cluster' | 'path'>;

/** For an object whose differences no plan shows, which is what a refresh's own words are about. */
export const QUIET: Reporter = { notice: () => {}, unchecked: () => {} };

/** The answer for the provider. Without a view, it is the server's own. */
export interface Outcome {
  readonly reply: Reply;
  readonly view?: View;
  /** The object as the server has it. */
  readonly live?: JsonObject;
}

export const objectIn = (reply: Reply): JsonObject | undefined =>
  succeeded(reply) ? parseObject(reply.body) : undefined;

/** A bug in tfk may never cost a write or the state: the caller goes on with what it had. */
export function unlessItThrows<T>(reporter: Reporter, object: ObjectRef, rewrite: () => T): T | undefined {
  try {
    return rewrite();
  } catch (error) {
    const cause = error instanceof RangeError ? 'it is nested too deeply' : `${(error as Error).name} inside tfk`;
    reporter.unchecked(
      `${nameOf(object)} was passed on unchanged (${cause}). Please report this, with the object's kind.`,
    );
    return undefined;
  }
}

/** Without a schema tfk cannot tell noise from drift, so it leaves the object to the provider. */
export async function locate(object: ObjectRef, cluster: Cluster, reporter: Reporter): Promise<Target | undefined> {
  if (!object.apiVersion || !object.kind || !object.name) return undefined;
  let cause = 'the cluster has published none';
  try {
    const located = await cluster.schemas.locate(object);
    if (located) return targetAt(located, object, cluster, reporter);
  } catch (error) {
    cause = messageOf(error);
  }
  const next = 'Its differences show as they are, and what the cluster overrides goes unreported';
  reporter.unchecked(`no schema for ${object.apiVersion} ${object.kind} (${cause}). ${next}.`);
  return undefined;
}

export function targetAt(located: Located, object: ObjectRef, cluster: Cluster, reporter: Reporter): Target {
  return { ...located, object: located.shape.clusterWide ? { ...object, namespace: '' } : object, cluster, reporter };
}

/** With this operation, a patch is refused with 409 if someone has written since `live` was read. */
export const versionGuard = (live: JsonObject): JsonObject => ({
  op: 'replace',
  path: '/metadata/resourceVersion',
  value: versionOf(live) ?? null,
});
