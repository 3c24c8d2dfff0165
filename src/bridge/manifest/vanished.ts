import type { Reply } from '../../cluster/api';
import { mayBeDefined, type Served } from '../../cluster/discovery';
import { valueAt } from '../../json/path';
import { parseObject } from '../../json/text';
import type { ObjectRef } from '../../rewrite/intent';
import type { RoutedBlock } from '../block';

/** The server's word on this very object. A 404 for a path that it does not serve has no name in it. */
export const saysAbsent = ({ status, body }: Reply, { name }: ObjectRef): boolean =>
  status === 404 && valueAt(parseObject(body), ['details', 'name']) === name;

/**
 * What became of an object whose version the cluster no longer serves: it has `gone`, or it is there under another
 * version. Undefined if that is not certain.
 */
export async function traceObject(
  { clusters }: RoutedBlock,
  object: ObjectRef,
  group: readonly Served[],
): Promise<'gone' | Served | undefined> {
  const other = group.find(({ kind }) => kind === object.kind);
  try {
    if (!other) return (await mayBeDefined((request) => clusters.manifest.ask(request), object)) ? undefined : 'gone';
    const reply = await clusters.manifest.ask({ method: 'GET', path: other.path });
    return reply.status === 200 ? other : saysAbsent(reply, object) ? 'gone' : undefined;
  } catch {
    return undefined;
  }
}
