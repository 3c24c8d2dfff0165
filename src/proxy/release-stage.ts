import {
  jsonReply,
  pathOf,
  queryOf,
  statusReply,
  succeeded,
  type ApiRequest,
  type Reply,
  type Send,
} from '../cluster/api';
import { DEFINITIONS } from '../cluster/discovery';
import { alreadyExists, saysExists } from '../cluster/refusal';
import { objectsOf } from '../helm/yaml';
import { isOfRecords, parseApiPath } from '../identity/api-path';
import { groupOf, type ObjectRef } from '../identity/id';
import { parseObject } from '../json/text';
import type { Json, JsonObject } from '../json/value';
import { objectIn } from '../reconcile/target';
import { versionOf } from '../rewrite/intent/subject';
import { nameIn } from './bodies';
import { dryOnly, REHEARSED } from './rehearsal-route';

/** One write of a rehearsal. Without `sent`, it is a delete, and without `live` a create. */
export interface StagedWrite {
  /** The object's. */
  readonly path: string;
  readonly live?: JsonObject;
  readonly sent?: Buffer;
  /** The answer to its dry run. */
  readonly reply?: Reply;
}

const DELETED = jsonReply(200, { kind: 'Status', apiVersion: 'v1', status: 'Success' });
const ESTABLISHED = { conditions: [{ type: 'Established', status: 'True' }] };

/**
 * The cluster, as Helm sees it in a rehearsal. All that it sends on goes through `dryOnly`. Deletes and the updates of
 * records end here. A refused write passes for made, so that Helm goes on to the other objects.
 */
export class ReleaseStage {
  readonly writes: StagedWrite[] = [];
  /** The create of Helm's new record. */
  record?: StagedWrite;
  hasBeenAsked = false;
  /** What a template's `lookup` has met. Helm itself reads no object before it has rendered, but for those that it will create. */
  readonly lookups = { secrets: [] as Json[], missed: false };
  /** The first read that the cluster did not answer. */
  failedRead?: Reply;
  private readonly reads = new Map<string, Reply>();
  private readonly created = new Map<string, JsonObject>();
  private readonly begun = new Set<string>();
  private readonly upstream: Send;

  constructor(
    private readonly release: ObjectRef,
    ask: Send,
  ) {
    this.upstream = dryOnly(ask);
  }

  readonly send: Send = async (request) => {
    this.hasBeenAsked = true;
    const { method, body, headers } = request;
    if (method === 'GET') return this.read(request);
    const path = pathOf(request) + (method === 'POST' && body ? `/${encodeURIComponent(nameIn(body))}` : '');
    const at = parseApiPath(path);
    if (isOfRecords(at) && at.name.startsWith(`sh.helm.release.v1.${this.release.name}.v`)) {
      if (method === 'POST') this.record = { path, sent: body, reply: await this.dryRun(request) };
      return method === 'DELETE' || !body
        ? DELETED
        : { status: 200, headers: { 'content-type': headers?.['content-type'] }, body };
    }
    if (method !== 'DELETE') return this.write(request, path);
    this.writes.push({ path, live: await this.liveAt(path) });
    return DELETED;
  };

  /** Helm has written a definition of this group. */
  defines(group: string): boolean {
    return this.writes.some(({ path }) => path.startsWith(DEFINITIONS) && path.endsWith(`.${group}`));
  }

  private async read(request: ApiRequest): Promise<Reply> {
    const path = pathOf(request);
    const { apiVersion, plural } = parseApiPath(path);
    const created = this.created.get(path);
    if (created) return jsonReply(200, created);
    const reply = await this.upstream(request).catch(() => statusReply(502, 'the cluster did not answer'));
    if (!this.record && queryOf(request).get('labelSelector')?.includes('owner=helm') !== true) {
      const found = plural === 'secrets' && objectIn(reply);
      if (found) this.lookups.secrets.push(...objectsOf(found).flatMap(({ data }) => data ?? []));
      this.lookups.missed ||= reply.status === 404;
    }
    if (succeeded(reply)) this.reads.set(path, reply);
    // Helm goes on without a group whose own server is down.
    else if (reply.status !== 404 && (plural || !groupOf({ apiVersion }))) this.failedRead ??= reply;
    return reply;
  }

  /** Helm asks for some answers in protobuf, which the judge cannot read. */
  private dryRun(request: ApiRequest): Promise<Reply | undefined> {
    return this.upstream({ ...request, headers: { ...request.headers, accept: 'application/json' } }).catch(
      () => undefined,
    );
  }

  private async write(request: ApiRequest, path: string): Promise<Reply> {
    const { method, body: sent = Buffer.alloc(0) } = request;
    if (method === 'POST' && this.begun.has(path)) return alreadyExists(path);
    this.begun.add(path);
    const reply = await this.dryRun(request);
    // Helm creates its namespace and the definitions in `crds/` without looking first.
    if (reply && saysExists(reply)) return reply;
    const result = reply && objectIn(reply);
    const live = method === 'POST' ? undefined : await this.liveAt(path, result);
    this.writes.push({ path, live, sent, reply });
    const stored = result ?? live ?? parseObject(sent) ?? {};
    // Helm waits until a new definition is served.
    if (!live) this.created.set(path, path.startsWith(DEFINITIONS) ? { ...stored, status: ESTABLISHED } : stored);
    return jsonReply(200, stored);
  }

  /** Helm has just read it, but a controller may have written since. */
  private async liveAt(path: string, result?: JsonObject): Promise<JsonObject | undefined> {
    const read = this.reads.get(path);
    const live = read && objectIn(read);
    if (live && (!result || versionOf(result) === versionOf(live))) return live;
    return this.upstream({ method: 'GET', path }).then(objectIn, () => live);
  }
}

/** On this cluster, which has no release yet, an install gets as far as the definitions in `crds/`. It sends no write on. */
export function collectingDefinitions(ask: Send, found: JsonObject[]): Send {
  let hasListed = false;
  return async (request) => {
    const [{ method, body }, path] = [request, pathOf(request)];
    if (method === 'POST' && path === DEFINITIONS) {
      found.push((body && parseObject(body)) ?? {});
      return alreadyExists(path);
    }
    // Helm's next step begins with asking for the version again.
    if (method !== 'GET' || (hasListed && path === '/version')) return statusReply(424, REHEARSED);
    const at = parseApiPath(path);
    const plural = isOfRecords(at) ? at.plural : undefined;
    hasListed ||= plural !== undefined;
    const kind = plural === 'secrets' ? 'SecretList' : 'ConfigMapList';
    return plural ? jsonReply(200, { kind, apiVersion: 'v1', metadata: {}, items: [] }) : ask(request);
  };
}
