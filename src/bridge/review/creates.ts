import type { Reply } from '../../cluster/api';
import { isDueToOldObject, saysExists } from '../../cluster/refusal';
import { idOf, type ObjectRef } from '../../identity/id';
import { UNCHECKED } from '../../report/unchecked';
import type { Needs } from '../block';
import type { Holder } from '../surroundings';

/** Who holds the name, the port or the quota for which a create is refused, and whether that leaves a `doubt`. */
export async function whatIsInTheWay(
  reply: Reply | undefined,
  object: ObjectRef,
  { objects: { going }, surroundings }: Needs<'objects' | 'surroundings'>,
): Promise<{ holder: Holder; doubt?: string }> {
  if (!reply || !isDueToOldObject(reply)) return { holder: 'none' };
  const holder = await surroundings.holderOf(object);
  if (holder === 'unknown') return { holder, doubt: UNCHECKED.unreadState };
  const isFreed = saysExists(reply) ? going.has(idOf(object)) : going.size > 0;
  return { holder, doubt: holder === 'none' && isFreed ? UNCHECKED.inTheWay : undefined };
}
