import { APPLY_PATCH, describeRefusal, succeeded, type Reply } from '../cluster/api';
import { messageOf } from '../errors';
import type { Intent } from '../rewrite/intent';
import type { Json, JsonObject, Maybe } from '../json/value';
import { toPointer, valueAt, type Path } from '../json/path';
import type { Defaults, Suspect } from '../rewrite/strays';
import { toBytes } from '../json/text';
import { objectIn, type Target } from './target';

/** What the server would store, or else why it did not say. */
export type Trial =
  | { readonly result: JsonObject; readonly creates: boolean; readonly cause?: undefined; readonly refusal?: undefined }
  | { readonly result?: undefined; readonly creates?: undefined; readonly cause: string; readonly refusal?: Reply };

async function tryPatch(
  { cluster, path }: Pick<Target, 'cluster' | 'path'>,
  type: string,
  query: object,
  body: Json,
): Promise<Trial> {
  try {
    const reply = await cluster.ask({
      method: 'PATCH',
      path: `${path}?${new URLSearchParams({ dryRun: 'All', ...query }).toString()}`,
      headers: { 'content-type': type },
      body: toBytes(body),
    });
    const result = objectIn(reply);
    if (result) return { result, creates: reply.status === 201 };
    return succeeded(reply) ? { cause: 'the answer is not JSON' } : { cause: describeRefusal(reply), refusal: reply };
  } catch (error) {
    return { cause: messageOf(error) };
  }
}

/** An apply of `body` that stores nothing. The only request on which tfk sets `force` of its own accord. */
export function dryRun(target: Target, { fieldManager }: Intent, body: JsonObject, force = true): Promise<Trial> {
  return tryPatch(target, APPLY_PATCH, { fieldManager, force: String(force) }, body);
}

/** The server's answer to a dry-run create of an object that exists. It says `AlreadyExists` only once all else has passed. */
export function tryAsNew(
  { cluster, path }: Pick<Target, 'cluster' | 'path'>,
  body: JsonObject,
): Promise<Reply | undefined> {
  const collection = path.slice(0, path.lastIndexOf('/'));
  const headers = { 'content-type': 'application/json' };
  return cluster
    .ask({ method: 'POST', path: `${collection}?dryRun=All`, headers, body: toBytes(body) })
    .catch(() => undefined);
}

export function tryRemoving(target: Pick<Target, 'cluster' | 'path'>, paths: readonly Path[]): Promise<Trial> {
  return tryPatch(
    target,
    'application/json-patch+json',
    {},
    paths.map((path) => ({ op: 'remove', path: toPointer(path) })),
  );
}

const MOST_TRIES = 16;

/** Dry-runs the removal of each suspect. One that may not be removed spoils the whole patch, so that is then halved. */
export async function askDefaults(target: Target, suspects: readonly Suspect[]): Promise<Defaults> {
  const defaults = new Map<string, { restored: Maybe }>();
  const queue = suspects.length > 0 ? [suspects] : [];
  for (let tries = 0; tries < Math.min(queue.length, MOST_TRIES); tries++) {
    const batch = queue[tries] ?? [];
    const { result, refusal } = await tryRemoving(
      target,
      batch.map(({ livePath }) => livePath),
    );
    const invalid = refusal?.status === 422;
    if (invalid && batch.length > 1) queue.push(batch.slice(0, batch.length / 2), batch.slice(batch.length / 2));
    else if (result || invalid)
      for (const { rulePath, livePath } of batch) defaults.set(rulePath, { restored: valueAt(result, livePath) });
  }
  return defaults;
}
