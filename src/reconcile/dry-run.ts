import {
  APPLY_PATCH,
  createRequest,
  describeRefusal,
  JSON_PATCH,
  patchRequest,
  succeeded,
  type Reply,
} from '../cluster/api';
import { isMalformed } from '../cluster/refusal';
import { messageOf } from '../errors';
import { toPointer, valueAt, type Path } from '../json/path';
import type { Json, JsonObject, Maybe } from '../json/value';
import type { Intent } from '../rewrite/intent/intent';
import type { Defaults, PossibleDefault } from '../rewrite/view/leftovers';
import { objectIn, type Address, type Target } from './target';

/** What the server would store, or else why it did not say. */
export interface DryRun {
  readonly reply?: Reply;
  readonly result?: JsonObject;
  readonly refusal?: Reply;
  readonly cause?: string;
}

async function dryRunPatch({ cluster, path }: Address, type: string, query: object, body: Json): Promise<DryRun> {
  try {
    const reply = await cluster.ask(patchRequest(path, body, { dryRun: 'All', ...query }, type));
    const result = objectIn(reply);
    if (result) return { reply, result };
    return succeeded(reply)
      ? { cause: 'the answer is not JSON' }
      : { reply, cause: describeRefusal(reply), refusal: reply };
  } catch (error) {
    return { cause: messageOf(error) };
  }
}

/** An apply of `body` that stores nothing. The only request on which tfk sets `force` of its own accord. */
export function dryRun(target: Target, { fieldManager }: Intent, body: JsonObject, force = true): Promise<DryRun> {
  return dryRunPatch(target, APPLY_PATCH, { fieldManager, force: String(force) }, body);
}

/**
 * The server's answer to creating an object that exists. It says `AlreadyExists` only once all else has passed. The
 * real request is an apply, which counts as an update for now, but is the stricter reader of the body. So both are asked.
 */
export async function dryRunAsNew(target: Target, intent: Intent, body: JsonObject): Promise<Reply | undefined> {
  const { refusal } = await dryRun(target, intent, body);
  return refusal && isMalformed(refusal) ? refusal : dryRunCreate(target, body, intent.fieldManager);
}

export function dryRunCreate(
  target: Address,
  body: JsonObject,
  fieldManager = 'Terraform',
): Promise<Reply | undefined> {
  return target.cluster.ask(createRequest(target.path, body, { dryRun: 'All', fieldManager })).catch(() => undefined);
}

const CONTENT_OF_METADATA = ['labels', 'annotations', 'finalizers', 'ownerReferences'];

/** An update that gives the live object this content, whoever owns its fields. */
export function dryRunContent(target: Address, live: JsonObject, content: JsonObject): Promise<DryRun> {
  const keys = [...new Set([...Object.keys(live), ...Object.keys(content)])];
  const paths = [
    ...keys.filter((key) => !['apiVersion', 'kind', 'metadata', 'status'].includes(key)).map((key) => [key]),
    ...CONTENT_OF_METADATA.map((key) => ['metadata', key]),
  ];
  const operations = paths.map((path) => ({ op: 'add', path: toPointer(path), value: valueAt(content, path) ?? null }));
  return dryRunPatch(target, JSON_PATCH, {}, operations);
}

function dryRunRemoval(target: Address, paths: readonly Path[]): Promise<DryRun> {
  const operations = paths.map((path) => ({ op: 'remove', path: toPointer(path) }));
  return dryRunPatch(target, JSON_PATCH, {}, operations);
}

const MOST_TRIES = 16;

/** Dry-runs the removal of each possible default. One that may not be removed spoils the whole patch, so that is then halved. */
export async function askDefaults(
  target: Address,
  possibleDefaults: readonly PossibleDefault[],
  forbids = (refusal: Reply) => refusal.status === 422,
): Promise<Defaults> {
  const defaults = new Map<string, { restored: Maybe; isRefused: boolean }>();
  const queue = possibleDefaults.length > 0 ? [possibleDefaults] : [];
  for (let tries = 0; tries < Math.min(queue.length, MOST_TRIES); tries++) {
    const batch = queue[tries] ?? [];
    const { result, refusal } = await dryRunRemoval(
      target,
      batch.map(({ livePath }) => livePath),
    );
    const invalid = refusal !== undefined && forbids(refusal);
    if (invalid && batch.length > 1) queue.push(batch.slice(0, batch.length / 2), batch.slice(batch.length / 2));
    else if (result || invalid)
      for (const { rulePath, livePath } of batch)
        defaults.set(rulePath, { restored: valueAt(result, livePath), isRefused: invalid });
  }
  return defaults;
}
