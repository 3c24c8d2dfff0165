import type { Cluster } from '../cluster/cluster';
import { DEFINITIONS, METADATA_ONLY, NAMES_ONLY } from '../cluster/discovery';
import { digest } from '../digest';
import { refOf } from '../identity/id';
import { withField } from '../json/build';
import { field, isObject, itemsOf, textOf, type JsonObject } from '../json/value';
import { versionOf } from '../rewrite/intent/subject';
import { objectIn } from './target';

/** An object of a release that was found to hold what was rendered, at this version. */
export interface Proof {
  readonly path: string;
  readonly version: string;
  /** While this stays, at most its metadata and its status have changed. */
  readonly generation?: number;
}

const OF_HELM = new URLSearchParams({ labelSelector: 'app.kubernetes.io/managed-by=Helm', limit: '500' }).toString();

/**
 * The server writes a new definition's status a moment after Helm has made it, and that changes its `resourceVersion`.
 * The rest of its metadata stays, and has the generation, which counts each change of its spec.
 */
function versionAt(path: string, object: JsonObject): string {
  if (!path.startsWith(DEFINITIONS)) return textOf(versionOf(object));
  return digest(withField(withField(object.metadata, 'resourceVersion', undefined), 'managedFields', undefined));
}

export type FindsProven = (proof: Proof) => Promise<JsonObject | undefined>;

/**
 * Finds the metadata of an object that nobody has written since its proof. That takes one request for each kind and
 * namespace, and spares reading and comparing the object. Definitions are asked for one by one: for a list, the server
 * would decode all that the cluster has.
 */
export function provenIn(cluster: Cluster): FindsProven {
  const asked = new Map<string, Promise<JsonObject[]>>();
  async function ask(path: string, accept: string): Promise<JsonObject[]> {
    const found = objectIn(await cluster.ask({ method: 'GET', path, headers: { accept }, isOptional: true }));
    return (accept === NAMES_ONLY ? itemsOf(found?.items) : [found]).filter(isObject);
  }
  return async ({ path, version }) => {
    const collection = `${path.slice(0, path.lastIndexOf('/'))}?${OF_HELM}`;
    const [source, accept] = path.startsWith(DEFINITIONS) ? [path, METADATA_ONLY] : [collection, NAMES_ONLY];
    const heads = asked.get(source) ?? ask(source, accept).catch(() => []);
    asked.set(source, heads);
    return (await heads).find(
      (head) => path.endsWith(`/${encodeURIComponent(refOf(head).name)}`) && versionAt(path, head) === version,
    );
  };
}

export function generationOf({ metadata }: JsonObject): number | undefined {
  const generation = field(metadata, 'generation');
  return typeof generation === 'number' ? generation : undefined;
}

export const proofOf = (path: string, live: JsonObject): Proof => ({
  path,
  version: versionAt(path, live),
  generation: generationOf(live),
});
