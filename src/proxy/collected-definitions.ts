import { jsonReply, pathOf, statusReply, type Send } from '../cluster/api';
import { DEFINITIONS } from '../cluster/discovery';
import { alreadyExists } from '../cluster/refusal';
import { isOfRecords, parseApiPath } from '../identity/api-path';
import { parseObject } from '../json/text';
import type { JsonObject } from '../json/value';
import { REHEARSED } from './rehearsal-route';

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
