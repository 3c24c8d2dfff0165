import { setTimeout as sleep } from 'node:timers/promises';
import { isDryRun, statusReply, type ApiRequest, type Reply } from '../cluster/api';
import { parseApiPath } from '../identity/api-path';
import { valueAt } from '../json/path';
import { textOf } from '../json/value';
import type { Reporter } from '../report/report';
import { ACCOUNT_ANNOTATION, TOKEN_SECRET } from '../rewrite/intent/secret';
import { secretIn } from './bodies';
import { isManifestClient, isOwnClient, isTypedClient, type Route } from './route';

export interface HoldOptions {
  readonly seconds: number;
  readonly reporter: Reporter;
  /** Ends every wait at once. */
  readonly interrupted: AbortSignal;
}

/** Kubernetes deletes a token Secret whose ServiceAccount does not exist, so a provider's write of one waits for it. */
export function holdingTokenSecrets(route: Route, options: HoldOptions): Route {
  return { ...route, send: async (request) => (await hold(route, request, options)) ?? route.send(request) };
}

/** Resolves to a refusal, or to nothing once the write may pass. */
async function hold(route: Route, request: ApiRequest, { seconds, reporter, interrupted }: HoldOptions) {
  const { namespace, plural } = parseApiPath(request.path);
  const { body, headers = {}, signal } = request;
  const isOfProvider = [isManifestClient, isTypedClient, isOwnClient].some((is) => is(headers));
  if (plural !== 'secrets' || !body || isDryRun(request) || !isOfProvider) return;
  const { name, type, account } = readSecret(body);
  if (type !== TOKEN_SECRET || !account) return;

  const [secret, wanted] = [`the token Secret ${namespace}/${name}`, `the ServiceAccount ${namespace}/${account}`];
  const path = `/api/v1/namespaces/${encodeURIComponent(namespace)}/serviceaccounts/${encodeURIComponent(account)}`;
  const deadline = Date.now() + seconds * 1000;
  // Any other answer, such as a 403, says nothing against the write.
  while ((await route.cluster(headers).ask({ method: 'GET', path, signal })).status === 404) {
    if (Date.now() >= deadline || interrupted.aborted) return refusal(secret, wanted);
    reporter.notice(`${secret} waits up to ${seconds} s for ${wanted}.`);
    await sleep(250, undefined, { signal });
  }
}

function refusal(secret: string, account: string): Reply {
  return statusReply(
    424,
    `${secret} was not written, because ${account} does not exist and Kubernetes would delete the Secret at once. ` +
      'Give the Secret a depends_on for the account, and let the account not refer to the Secret resource. ' +
      'If the account is only slow to come, raise --token-wait, and keep -parallelism above the number of Secrets that wait.',
  );
}

function readSecret(body: Buffer): { name: string; type: string; account: string } {
  const secret = secretIn(body);
  const text = (...path: string[]) => textOf(valueAt(secret, path));
  return {
    name: text('metadata', 'name'),
    type: text('type'),
    account: text('metadata', 'annotations', ACCOUNT_ANNOTATION),
  };
}
