import { discover, type Served } from '../../cluster/discovery';
import { targetAt, type Target } from '../../reconcile/target';
import type { ObjectRef } from '../../rewrite/intent';
import { locateIn, type RoutedBlock } from '../block';

/** With neither, tfk does not know, and the provider is left to it. */
export interface Kind {
  readonly target?: Target;
  /** The cluster certainly does not serve this version of this kind. These are in its group. */
  readonly instead?: readonly Served[];
}

export function servedGroup({ clusters }: RoutedBlock, object: ObjectRef): Promise<Served[] | undefined> {
  return discover((request) => clusters.manifest.ask(request), object);
}

export const serves = (group: readonly Served[], { apiVersion, kind }: ObjectRef): boolean =>
  group.some((each) => each.apiVersion === apiVersion && each.kind === kind);

export async function findKind(block: RoutedBlock, object: ObjectRef, afresh = false): Promise<Kind> {
  if (!object.apiVersion || !object.kind) return {};
  const cluster = block.clusters.manifest;
  // Null where the server gives an error, which no wait would cure.
  const locate = () => cluster.schemas.locate(object, afresh).catch(() => null);
  let located = await locate();
  if (!located && block.openPlan) {
    const group = await servedGroup(block, object);
    if (group && !serves(group, object)) return { instead: group };
    // A new kind is served a moment before its schema.
    if (group && located === undefined)
      located = await block.patience.briefly(`${object.apiVersion} ${object.kind}`, locate);
  }
  return { target: located ? targetAt(located, object, cluster, block.report) : await locateIn(block, object) };
}
