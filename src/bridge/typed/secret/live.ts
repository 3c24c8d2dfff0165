import { objectIn } from '../../../reconcile/target';
import type { JsonObject } from '../../../json/value';
import type { Needs } from '../../block';

/** `id` is a typed Secret's: `namespace/name`. */
export function liveSecret(id: string, { clusters }: Needs<'clusters'>): Promise<JsonObject | undefined> {
  const [namespace, name] = id.split('/').map(encodeURIComponent);
  const path = `/api/v1/namespaces/${namespace}/secrets/${name}`;
  return clusters.typed.ask({ method: 'GET', path }).then(objectIn, () => undefined);
}
