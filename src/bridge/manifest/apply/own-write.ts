import {
  APPLY_PATCH,
  describeStatus,
  messageIn,
  patchRequest,
  statusReply,
  succeeded,
  type ApiRequest,
  type Reply,
} from '../../../cluster/api';
import { messageOf } from '../../../errors';
import { error, type Diagnostic } from '../../../plugin/diagnostics';
import { responseOf, type Response } from '../../../plugin/protocol';
import { printable } from '../../../report/safe-text';
import type { Needs } from '../../block';
import type { ManifestWrite } from './write';

/** As in client-go. */
const RETRIES = 10;

export async function sendOwn(block: Needs<'route'>, request: ApiRequest): Promise<Reply> {
  const headers = { accept: 'application/json', 'user-agent': 'tfk', ...request.headers };
  for (let retries = 0; ; retries++) {
    const reply = await block.route
      .send({ ...request, headers })
      .catch((cause: unknown) => statusReply(502, messageOf(cause)));
    if (reply.status !== 429 || retries === RETRIES) return reply;
  }
}

/** Sends the provider's request down the provider's route. The response has no state yet. */
export async function writeItself(write: ManifestWrite): Promise<Response<'apply'>> {
  const { target, planned, prior, block } = write;
  const { name, force } = planned.fieldManager;
  const timeout = planned.timeout(prior ? 'update' : 'create');
  const { declared } = planned.intent(target.shape, block.config);
  const request = patchRequest(target.path, declared, { fieldManager: name, force: String(force) }, APPLY_PATCH);
  const signal = timeout === undefined ? undefined : AbortSignal.timeout(Math.min(timeout, 2 ** 31 - 1));
  const reply = await sendOwn(block, { ...request, signal });
  return responseOf('apply', { diagnostics: succeeded(reply) ? [] : [errorFor(reply, write)] });
}

/** Under the provider's own headings, which people search for. */
function errorFor(reply: Reply, { planned: { ref } }: ManifestWrite): Diagnostic {
  const message = printable(messageIn(reply));
  const id = `"${ref.namespace}/${ref.name}"`;
  if (!message) return error(`PATCH for resource ${id} failed to apply`, describeStatus(reply));
  if (reply.status !== 409) return error('API response status: Failure', message);
  return error(`There was a field manager conflict when trying to apply the manifest for ${id}`, message);
}
