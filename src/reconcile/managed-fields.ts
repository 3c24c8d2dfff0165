import { messageIn, patchRequest, succeeded, type ApiRequest, type Reply } from '../cluster/api';
import { withField } from '../json/build';
import { field, type Json, type JsonObject } from '../json/value';
import { entriesOf } from '../rewrite/ownership/fieldset';
import { objectIn, versionGuard, type Target } from './target';

const RETIRED = /request to convert CR to an invalid group\/version: (\S+)/;

/** Refused with 409 if someone has written since `live` was read. */
export function setManagedFields({ cluster, path }: Target, live: JsonObject, entries: Json[]): Promise<Reply> {
  const replacement = { op: 'replace', path: '/metadata/managedFields', value: entries };
  return cluster.ask(patchRequest(path, [versionGuard(live), replacement]));
}

/**
 * The server refuses every apply while an entry of `managedFields` names a version that the definition has dropped.
 * Then the entries get today's version, with the same managers and fields, and the apply is sent again.
 */
export async function sendUpdate(target: Target, request: ApiRequest): Promise<Reply> {
  const reply = await target.cluster.send(request);
  if (reply.status !== 500 || !RETIRED.test(messageIn(reply))) return reply;
  const live = objectIn(await target.cluster.ask({ method: 'GET', path: target.path }));
  if (!live) return reply;
  // If one entry were left that the server cannot convert, it would drop this change to all of them.
  const entries = entriesOf(live).map((entry) => withField(entry, 'apiVersion', field(live, 'apiVersion')));
  return succeeded(await setManagedFields(target, live, entries)) ? target.cluster.send(request) : reply;
}
