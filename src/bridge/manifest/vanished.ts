import { definitionIsGone, type Served } from '../../cluster/discovery';
import { saysAbsent } from '../../cluster/refusal';
import type { ObjectRef } from '../../identity/id';
import type { Needs } from '../block';
import { servedGroup } from './find-kind';

/** What became of an object that was not found at its own path: it has `gone`, or is there under this version. Undefined without proof. */
export async function traceObject(block: Needs<'clusters'>, object: ObjectRef): Promise<'gone' | Served | undefined> {
  const cluster = block.clusters.manifest;
  const group = await servedGroup(block, object);
  if (!group) return undefined;
  const served = group.find(({ kind }) => kind === object.kind);
  try {
    if (!served) return (await definitionIsGone(cluster.ask, object)) ? 'gone' : undefined;
    const reply = await cluster.ask({ method: 'GET', path: served.path });
    if (reply.status === 200) return served;
    return saysAbsent(reply, object.name) ? 'gone' : undefined;
  } catch {
    return undefined;
  }
}
