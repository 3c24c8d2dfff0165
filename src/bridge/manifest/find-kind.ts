import { discover, type Served } from '../../cluster/discovery';
import type { ObjectRef } from '../../identity/id';
import { locate, targetAt, type Target } from '../../reconcile/target';
import type { Needs } from '../block';

export type FindsKinds = Needs<'clusters' | 'objects' | 'patience' | 'report'>;

/** Where a kind is served. Without `target` and `instead`, tfk does not know, and leaves the object to the provider. */
export interface Kind {
  readonly target?: Target;
  /** The cluster certainly does not serve this version of this kind. These are in its group. */
  readonly instead?: readonly Served[];
}

export function servedGroup({ clusters }: Needs<'clusters'>, object: ObjectRef): Promise<Served[] | undefined> {
  return discover(clusters.manifest.ask, object);
}

export const serves = (group: readonly Served[], { apiVersion, kind }: ObjectRef): boolean =>
  group.some((each) => each.apiVersion === apiVersion && each.kind === kind);

const checks = new WeakMap<object, Map<string, Promise<Served[] | undefined>>>();

/** The server goes on publishing the schema of a version that a definition has dropped. Each kind is checked once. */
async function servedInstead(block: Needs<'clusters'>, object: ObjectRef): Promise<Served[] | undefined> {
  const asked = checks.get(block.clusters) ?? new Map<string, Promise<Served[] | undefined>>();
  const answer = asked.get(object.apiVersion) ?? servedGroup(block, object);
  checks.set(block.clusters, asked.set(object.apiVersion, answer));
  const group = await answer;
  if (!group || serves(group, object)) return undefined;
  // The kind may have come since the group was first listed.
  const now = await servedGroup(block, object);
  asked.set(object.apiVersion, Promise.resolve(now));
  return now && !serves(now, object) ? now : undefined;
}

export async function findKind(block: FindsKinds, object: ObjectRef, afresh = false): Promise<Kind> {
  if (!object.apiVersion || !object.kind) return {};
  const cluster = block.clusters.manifest;
  // Null where the server gives an error, which no wait would cure.
  const inSchemas = () => cluster.schemas.locate(object, afresh).catch(() => null);
  let located = await inSchemas();
  const instead = located?.shape.custom && (await servedInstead(block, object));
  if (instead) return { instead };
  if (!located) {
    const group = await servedGroup(block, object);
    if (group && !serves(group, object)) return { instead: group };
    // A new kind is served a moment before its schema.
    if (group && located === undefined)
      located = await block.patience.briefly(block.objects, `${object.apiVersion} ${object.kind}`, inSchemas);
  }
  return {
    target: located ? targetAt(located, object, cluster, block.report) : await locate(object, cluster, block.report),
  };
}
