import pMap from 'p-map';
import type { ObjectRef } from '../identity/id';
import { valueAt } from '../json/path';
import { parseObject } from '../json/text';
import { field, isObject, itemsOf, textOf, type JsonObject } from '../json/value';
import type { Send } from './api';
import { DEFINITIONS, kindsServed, NAMES_ONLY, preferredVersions } from './discovery';

/** What the cluster deletes together with a namespace or a definition. Each object has its kind and its metadata alone. */
export interface Contents {
  readonly objects: readonly JsonObject[];
  readonly isComplete: boolean;
}

interface Collection {
  readonly apiVersion: string;
  readonly kind: string;
  readonly path: string;
}

const AT_ONCE = 8;

export const holdsOthers = ({ kind }: ObjectRef): boolean =>
  kind === 'Namespace' || kind === 'CustomResourceDefinition';

/** `isWanted` is asked only if the object exists. */
export async function contentsOf(
  { kind, name }: ObjectRef,
  ask: Send,
  isWanted: () => Promise<boolean>,
): Promise<Contents> {
  const isNamespace = kind === 'Namespace';
  const path = `${isNamespace ? '/api/v1/namespaces' : DEFINITIONS}/${encodeURIComponent(name)}`;
  const reply = await ask({ method: 'GET', path });
  if (reply.status === 404 || !(await isWanted())) return { objects: [], isComplete: true };
  if (reply.status !== 200) return { objects: [], isComplete: false };
  const collections = isNamespace ? await collectionsIn(name, ask) : [collectionDefinedBy(parseObject(reply.body))];
  const lists = await pMap(collections, (each) => each && headsIn(each, ask), { concurrency: AT_ONCE });
  return { objects: lists.flatMap((each) => each ?? []), isComplete: !lists.includes(undefined) };
}

/** Undefined stands for a group that does not answer. */
async function collectionsIn(namespace: string, ask: Send): Promise<(Collection | undefined)[]> {
  const groups = await pMap(
    await preferredVersions(ask),
    async (apiVersion) => {
      const kinds = await kindsServed(ask, apiVersion).catch(() => undefined);
      const stored = kinds?.filter(({ kind, isNamespaced, isStored }) => isNamespaced && isStored && kind !== 'Event');
      return (
        stored?.map(({ kind, collectionIn }) => ({ apiVersion, kind, path: collectionIn(namespace) })) ?? [undefined]
      );
    },
    { concurrency: AT_ONCE },
  );
  return groups.flat();
}

function collectionDefinedBy(definition: JsonObject | undefined): Collection | undefined {
  const spec = (...path: string[]) => textOf(valueAt(definition, ['spec', ...path]));
  const served = itemsOf(valueAt(definition, ['spec', 'versions'])).find((each) => field(each, 'served') === true);
  const apiVersion = `${spec('group')}/${textOf(field(served, 'name'))}`;
  return served
    ? { apiVersion, kind: spec('names', 'kind'), path: `/apis/${apiVersion}/${spec('names', 'plural')}` }
    : undefined;
}

async function headsIn({ apiVersion, kind, path }: Collection, ask: Send): Promise<JsonObject[] | undefined> {
  const reply = await ask({ method: 'GET', path, headers: { accept: `${NAMES_ONLY},application/json` } });
  const items = reply.status === 200 ? parseObject(reply.body)?.items : undefined;
  return items === undefined
    ? undefined
    : itemsOf(items)
        .filter(isObject)
        .map((item) => ({ apiVersion, kind, metadata: item.metadata ?? null }));
}
