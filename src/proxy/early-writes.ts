import { isDryRun, statusReply, type ApiRequest, type Reply } from '../cluster/api';
import { parseApiPath } from '../identity/api-path';
import { parseObject } from '../json/text';
import { field, textOf } from '../json/value';
import { GAVE_WAY } from '../terraform/second-pass';
import { theNamespace, type Expectations, type Patience } from './patience';
import type { Route } from './route';

/** Repeats a write that came too early. The server refuses these two before it stores anything. */
export function retryingEarlyWrites(route: Route, patience: Patience, cluster: Expectations): Route {
  const send = async (request: ApiRequest) => {
    if (request.method === 'GET' || isDryRun(request)) return route.send(request);
    const { result, lacking, gaveWay } = await patience.until(
      cluster,
      () => route.send(request),
      (reply) => (request.signal?.aborted ? undefined : lackedBy(request, reply)),
    );
    return gaveWay ? statusReply(424, `${GAVE_WAY}, ${lacking}`) : result;
  };
  return { ...route, send };
}

function lackedBy(request: ApiRequest, reply: Reply): string | undefined {
  if (reply.status !== 404 && reply.status !== 500) return undefined;
  const status = parseObject(reply.body);
  // A typed client may be answered in protobuf, which holds the same words.
  const message = status ? textOf(field(status, 'message')) : reply.body.toString('latin1');
  if (reply.status === 500) {
    const webhook = /failed calling webhook ("[\w.-]+"): failed to call webhook/.exec(message)?.[1];
    return webhook && `the webhook ${webhook}`;
  }
  const { namespace } = parseApiPath(request.path);
  const lacksIt = namespace && request.method !== 'DELETE' && message.includes(`namespaces "${namespace}" not found`);
  return lacksIt ? theNamespace(namespace) : undefined;
}
