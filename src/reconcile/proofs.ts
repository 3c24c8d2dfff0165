import type { Cluster } from '../cluster/cluster';
import { NAMES_ONLY } from '../cluster/discovery';
import { field, isObject, itemsOf, textOf, type JsonObject } from '../json/value';
import { refOf } from '../rewrite/intent';
import { versionOf } from '../rewrite/subject';
import { objectIn } from './target';

/** An object of a release that was found to hold what was rendered, at this `resourceVersion`. */
export interface Proof {
  readonly path: string;
  readonly version: string;
  /** While this stays, at most its metadata and its status have changed. */
  readonly generation?: number;
}

const OF_HELM = new URLSearchParams({ labelSelector: 'app.kubernetes.io/managed-by=Helm', limit: '500' }).toString();

/**
 * Finds the metadata of an object that nobody has written since its proof. That takes one request for each kind and
 * namespace, and spares reading and comparing a definition of a megabyte.
 */
export function provenIn(cluster: Cluster): (proof: Proof) => Promise<JsonObject | undefined> {
  const lists = new Map<string, Promise<JsonObject[]>>();
  async function list(collection: string): Promise<JsonObject[]> {
    const reply = await cluster.ask({
      method: 'GET',
      path: `${collection}?${OF_HELM}`,
      headers: { accept: NAMES_ONLY },
    });
    return itemsOf(objectIn(reply)?.items).filter(isObject);
  }
  return async ({ path, version }) => {
    const collection = path.slice(0, path.lastIndexOf('/'));
    const heads = lists.get(collection) ?? list(collection).catch(() => []);
    lists.set(collection, heads);
    return (await heads).find(
      (head) => versionOf(head) === version && path.endsWith(`/${encodeURIComponent(refOf(head).name)}`),
    );
  };
}

export function generationOf({ metadata }: JsonObject): number | undefined {
  const generation = field(metadata, 'generation');
  return typeof generation === 'number' ? generation : undefined;
}

export const proofOf = (path: string, live: JsonObject): Proof => ({
  path,
  version: textOf(versionOf(live)),
  generation: generationOf(live),
});
