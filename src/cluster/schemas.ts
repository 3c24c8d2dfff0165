import { LRUCache } from 'lru-cache';
import type { ObjectRef } from '../identity/id';
import { valueAt } from '../json/path';
import { parseObject } from '../json/text';
import { fieldsOf, type JsonObject } from '../json/value';
import { BUILT_IN, findKind, type KindSchema } from '../rewrite/schema/openapi';
import type { Shape } from '../rewrite/schema/shape';
import { describeStatus, type Send } from './api';

export interface Located {
  readonly shape: Shape;
  /** The object's path in the API. */
  readonly path: string;
  /** When tfk first saw this schema. */
  readonly knownSince: number;
}

interface Document {
  readonly fetched: number;
  readonly content?: JsonObject;
  readonly etag?: string;
  readonly kinds: Map<string, KindSchema | undefined>;
  /** Why there is no content. Remembered, so that a cluster without schemas is not asked for each object. */
  readonly failure?: Error;
}

const LIFETIME = 30_000;
const FAILURE_LIFETIME = 5_000;

/** The OpenAPI v3 documents of one cluster, fetched by group and revalidated by ETag. */
export class Schemas {
  private readonly documents: LRUCache<string, Document>;

  constructor(ask: Send) {
    this.documents = new LRUCache({
      max: 64,
      ttl: LIFETIME,
      ignoreFetchAbort: true,
      fetchMethod: async (apiVersion, stale, { options }) => {
        const fresh = await fetchDocument(ask, apiVersion, stale).catch((error: unknown) => failed(error as Error));
        if (fresh.failure) options.ttl = FAILURE_LIFETIME;
        return fresh;
      },
    });
  }

  /** Undefined if the cluster has published no schema for the kind. Throws if it does not say. */
  async locate(object: ObjectRef, afresh = false): Promise<Located | undefined> {
    const found = (afresh ? undefined : await this.find(object, false)) ?? (await this.find(object, true));
    const path = found?.pathTemplate
      .replace('{namespace}', encodeURIComponent(object.namespace))
      .replace('{name}', encodeURIComponent(object.name));
    return found && path ? { shape: found.shape, path, knownSince: found.knownSince } : undefined;
  }

  /** The API server itself has published them: for its own kinds, or for a definition's. */
  async areFromMainServer(apiVersion: string): Promise<boolean> {
    const { content } = await this.documents.forceFetch(apiVersion);
    const names = fieldsOf(valueAt(content, ['components', 'schemas'])).map(([name]) => name);
    const kinds = names.filter((name) => !name.startsWith('io.k8s.apimachinery.'));
    const areBuiltIn = kinds.length > 0 && kinds.every((name) => BUILT_IN.test(name));
    return areBuiltIn || valueAt(content, ['info', 'title']) === 'Kubernetes CRD Swagger';
  }

  /** Call it when the definition `plural.group` was written. */
  expire(definitionName: string): void {
    const group = definitionName.slice(definitionName.indexOf('.') + 1);
    const outdated = [...this.documents.keys()].filter((apiVersion) => apiVersion.startsWith(`${group}/`));
    for (const apiVersion of outdated) this.documents.delete(apiVersion);
  }

  private async find({ apiVersion, kind }: ObjectRef, forceRefresh: boolean) {
    const { content, kinds, failure, fetched } = await this.documents.forceFetch(apiVersion, { forceRefresh });
    if (failure) throw failure;
    if (!kinds.has(kind)) kinds.set(kind, findKind(content, kind));
    const found = kinds.get(kind);
    return found && { ...found, knownSince: fetched };
  }
}

const failed = (failure: Error): Document => ({ fetched: 0, kinds: new Map(), failure });

async function fetchDocument(ask: Send, apiVersion: string, stale: Document | undefined): Promise<Document> {
  const root = `/openapi/v3/${apiVersion.includes('/') ? 'apis' : 'api'}`;
  const path = [root, ...apiVersion.split('/').map(encodeURIComponent)].join('/');
  const reply = await ask({ method: 'GET', path, headers: stale?.etag ? { 'if-none-match': stale.etag } : {} });
  if (reply.status === 304 && stale) return stale;
  if (reply.status === 404) return { fetched: 0, kinds: new Map() };
  const content = reply.status === 200 ? parseObject(reply.body) : undefined;
  if (!content)
    throw new Error(`GET ${path} answered ${reply.status === 200 ? 'with no JSON' : describeStatus(reply)}`);
  return { fetched: Date.now(), content, etag: reply.headers.etag?.toString(), kinds: new Map() };
}
