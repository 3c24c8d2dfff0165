import pLimit from 'p-limit';
import {
  failureReply,
  jsonReply,
  pathOf,
  queryOf,
  statusReply,
  succeeded,
  type ApiRequest,
  type Reply,
  type Send,
} from '../cluster/api';
import { DEFINITIONS, METADATA_ONLY } from '../cluster/discovery';
import { alreadyExists, saysExists } from '../cluster/refusal';
import { recordPrefixOf } from '../helm/record';
import { objectsOf } from '../helm/yaml';
import { isOfRecords, parseApiPath } from '../identity/api-path';
import { groupOf, type ObjectRef } from '../identity/id';
import { valueAt } from '../json/path';
import { parseObject } from '../json/text';
import type { Json, JsonObject } from '../json/value';
import { objectIn } from '../reconcile/target';
import { versionOf } from '../rewrite/intent/subject';
import { nameIn } from './bodies';
import { dryOnly } from './rehearsal-route';

/** One write of a rehearsal. Without `sent`, it is a delete, and without `live` a create. */
export interface StagedWrite {
  /** The object's. */
  readonly path: string;
  readonly live?: JsonObject;
  readonly sent?: Buffer;
  /** The answer to its dry run. */
  readonly reply?: Reply;
}

export interface StageOptions {
  /** The objects that Helm is likely to read, one after another. They are fetched side by side. */
  readonly expected?: readonly string[];
  /** Helm hears at once that an object is absent. `hasMisled` tells afterwards if one was not. */
  readonly assumesAbsent?: boolean;
  /** Hears of each object that Helm updates, while Helm goes on. */
  readonly onUpdate?: (live: JsonObject) => void;
  readonly interrupted?: AbortSignal;
}

/** As many as Terraform's own parallelism sends. */
const DRY_RUNS_AT_ONCE = 10;
const DELETED = jsonReply(200, { kind: 'Status', apiVersion: 'v1', status: 'Success' });
const ABSENT = failureReply(404, 'NotFound', 'not found');
const ESTABLISHED = { conditions: [{ type: 'Established', status: 'True' }] };

/**
 * The cluster, as Helm sees it in a rehearsal. All that it sends on goes through `dryOnly`. Deletes and the updates of
 * records end here. Each write passes for made at once, and its dry run follows beside the others.
 */
export class ReleaseStage {
  /** These two are complete once the stage has `settled`. The record is the create of Helm's new one. */
  writes: StagedWrite[] = [];
  record?: StagedWrite;
  hasBeenAsked = false;
  hasMisled = false;
  /** What a template's `lookup` has met. Helm itself reads no object before it has rendered, but for those that it will create. */
  readonly lookups = { secrets: [] as Json[], missed: false };
  /** The first read that the cluster did not answer. */
  failedRead?: Reply;
  private readonly reads = new Map<string, Promise<Reply>>();
  private readonly assumed: Promise<Reply>[] = [];
  private readonly pending: Promise<StagedWrite>[] = [];
  private pendingRecord?: Promise<StagedWrite>;
  private readonly created = new Map<string, Reply>();
  /** By namespace, the answer that it does not exist. */
  private readonly lacking = new Map<string, Reply>();
  private readonly inTurn = pLimit(DRY_RUNS_AT_ONCE);
  private readonly upstream: Send;

  constructor(
    private readonly release: ObjectRef,
    ask: Send,
    private readonly options: StageOptions = {},
  ) {
    const signal = options.interrupted;
    this.upstream = dryOnly((request) => (signal?.aborted ? Promise.reject(new Error('interrupted')) : ask(request)));
    for (const path of options.expected ?? []) void this.objectAt(path);
  }

  readonly send: Send = async (request) => {
    this.hasBeenAsked = true;
    const { method, body, headers } = request;
    if (method === 'GET') return this.read(request);
    const path = pathOf(request) + (method === 'POST' && body ? `/${encodeURIComponent(nameIn(body))}` : '');
    if (this.isRecord(path)) {
      if (method === 'POST') this.pendingRecord = this.dryRun(request).then((reply) => ({ path, sent: body, reply }));
      return method === 'DELETE' || !body
        ? DELETED
        : { status: 200, headers: { 'content-type': headers?.['content-type'] }, body };
    }
    if (method === 'POST') return this.create(request, path);
    if (method !== 'DELETE') return this.update(request, path);
    this.pending.push(this.objectAt(path).then((reply) => ({ path, live: objectIn(reply) })));
    return DELETED;
  };

  /** Waits for the answers that Helm has not waited for. */
  async settled(): Promise<void> {
    this.hasMisled = (await Promise.all(this.assumed)).some(({ status }) => status !== 404);
    [this.record, this.writes] = await Promise.all([this.pendingRecord, Promise.all(this.pending)]);
  }

  /** The objects that have been read. */
  get paths(): string[] {
    return [...this.reads.keys()];
  }

  /** Helm has written a definition of this group. */
  defines(group: string): boolean {
    return this.writes.some(({ path }) => path.startsWith(DEFINITIONS) && path.endsWith(`.${group}`));
  }

  private isRecord(path: string): boolean {
    const at = parseApiPath(path);
    return isOfRecords(at) && at.name.startsWith(recordPrefixOf(this.release));
  }

  private async read(request: ApiRequest): Promise<Reply> {
    const path = pathOf(request);
    const { apiVersion, plural, name, subresource } = parseApiPath(path);
    const created = this.created.get(path);
    if (created) return created;
    const isOfObject =
      name && !subresource && !this.isRecord(path) && !String(request.headers?.accept).includes('protobuf');
    const reading = isOfObject ? this.objectAt(path) : this.fetch(request);
    const assumes = isOfObject && this.options.assumesAbsent;
    if (assumes) this.assumed.push(reading);
    const reply = assumes ? ABSENT : await reading;
    if (!this.pendingRecord && queryOf(request).get('labelSelector')?.includes('owner=helm') !== true) {
      const found = plural === 'secrets' && objectIn(reply);
      if (found) this.lookups.secrets.push(...objectsOf(found).flatMap(({ data }) => data ?? []));
      this.lookups.missed ||= reply.status === 404;
    }
    // Helm goes on without a group whose own server is down.
    if (!succeeded(reply) && reply.status !== 404 && (plural || !groupOf({ apiVersion }))) this.failedRead ??= reply;
    return reply;
  }

  private fetch(request: ApiRequest): Promise<Reply> {
    return this.upstream(request).catch(() => statusReply(502, 'the cluster did not answer'));
  }

  private objectAt(path: string): Promise<Reply> {
    const reply = this.reads.get(path) ?? this.fetch({ method: 'GET', path });
    this.reads.set(path, reply);
    return reply;
  }

  /** Helm asks for some answers in protobuf, which the judge cannot read. */
  private dryRun(request: ApiRequest): Promise<Reply | undefined> {
    const { namespace } = parseApiPath(pathOf(request));
    const asked = { ...request, headers: { ...request.headers, accept: 'application/json' }, signal: undefined };
    return this.inTurn(async () => {
      const reply = this.lacking.get(namespace) ?? (await this.upstream(asked).catch(() => undefined));
      const isLacking = reply?.status === 404 && valueAt(parseObject(reply.body), ['details', 'kind']) === 'namespaces';
      if (namespace && isLacking) this.lacking.set(namespace, reply);
      return reply;
    });
  }

  private async create(request: ApiRequest, path: string): Promise<Reply> {
    const { body: sent = Buffer.alloc(0) } = request;
    // Helm creates its namespace and the definitions in `crds/` without looking first, and expects them to exist.
    const headers = { accept: METADATA_ONLY };
    const looked = this.reads.has(path) ? ABSENT : await this.fetch({ method: 'GET', path, headers });
    if (succeeded(looked) || this.created.has(path)) return alreadyExists(path);
    // Helm waits until a new definition is served.
    const established = path.startsWith(DEFINITIONS) && jsonReply(200, { ...parseObject(sent), status: ESTABLISHED });
    const stored = established || { ...jsonReply(200, {}), body: sent };
    this.created.set(path, stored);
    const trying = this.dryRun(request);
    const answer = looked.status === 404 ? undefined : await trying;
    if (answer && saysExists(answer)) {
      this.created.delete(path);
      return answer;
    }
    this.pending.push(trying.then((reply) => ({ path, sent, reply })));
    return stored;
  }

  private async update(request: ApiRequest, path: string): Promise<Reply> {
    const read = await this.objectAt(path);
    const live = objectIn(read);
    if (live) this.options.onUpdate?.(live);
    const tried = async (): Promise<StagedWrite> => {
      const reply = await this.dryRun(request);
      const result = reply && objectIn(reply);
      // A controller may have written since the read.
      const isOvertaken = live && result && versionOf(result) !== versionOf(live);
      const current = isOvertaken ? objectIn(await this.fetch({ method: 'GET', path })) : undefined;
      return { path, live: current ?? live, sent: request.body ?? Buffer.alloc(0), reply };
    };
    this.pending.push(tried());
    return this.created.get(path) ?? read;
  }
}
