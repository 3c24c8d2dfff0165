import {
  APPLY_PATCH,
  describeStatus,
  messageIn,
  statusReply,
  succeeded,
  type ApiRequest,
  type Reply,
} from '../../cluster/api';
import { messageOf } from '../../errors';
import { toBytes } from '../../json/text';
import { itemsOf } from '../../json/value';
import { infer, plainJson } from '../../plugin/cty';
import { fillUnknowns } from '../../plugin/cty-edit';
import { error, type Diagnostic } from '../../plugin/diagnostics';
import { responseOf, type Request, type Response } from '../../plugin/protocol';
import { printable } from '../../report/safe-text';
import { answersItself, type Forward } from '../block';
import { isUnchanged } from './unchanged';
import type { ManifestWrite } from './write';

/** As in client-go. */
const RETRIES = 10;

/**
 * The provider sends five requests a second, and a create takes two. tfk sends them itself where the provider would do
 * nothing more, and where the plan proves that both would send the same.
 */
export async function mayCreateItself({ target, planned, prior, block }: ManifestWrite): Promise<boolean> {
  const hasTimeouts = itemsOf(plainJson(planned.attributes.timeouts)).length > 0;
  if (prior || !answersItself(block) || planned.waits || hasTimeouts) return false;
  const { declared } = planned.intent(target.shape, block);
  const filled = { type: planned.object.type, raw: fillUnknowns(planned.object, declared) };
  if (!isUnchanged(filled, declared, target.shape)) return false;
  // The provider has the words for an object that exists, and for a read that fails.
  const existing = await target.cluster.ask({ method: 'GET', path: target.path }).catch(() => undefined);
  return existing?.status === 404;
}

/** tfk writes what it has planned, unless there is a `wait` block. That takes a provider that has seen the kind. */
export async function writeOpenPlan(
  write: ManifestWrite,
  request: Request<'apply'>,
  forward: Forward<'apply'>,
): Promise<Response<'apply'>> {
  const { target, planned, prior, block } = write;
  if (planned.waits) {
    if (target.shape.custom) block.renewProvider(target.knownSince);
    const { declared } = planned.intent(target.shape, block);
    const ask = () => forward({ ...request, planned: planned.withObject(infer(declared)) });
    return write.hidesMaps ? block.interceptions.during('GET', target.path, write.readTypable, ask) : ask();
  }
  const existing = prior ? undefined : await sendOwn(write, { method: 'GET', path: target.path });
  if (!existing || existing.status === 404) return writeItself(write);
  const id = `"${target.object.namespace}/${target.object.name}"`;
  const refusal = succeeded(existing)
    ? error('Cannot create resource that already exists', printable(`resource ${id} already exists`))
    : error(
        printable(`Failed to determine if resource ${id} exists`),
        printable(messageIn(existing) || describeStatus(existing)),
      );
  return responseOf('apply', { diagnostics: [refusal] });
}

async function sendOwn({ block }: ManifestWrite, request: ApiRequest): Promise<Reply> {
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
  const reply = await sendOwn(write, {
    method: 'PATCH',
    path: `${target.path}?${new URLSearchParams({ fieldManager: name, force: String(force) }).toString()}`,
    headers: { 'content-type': APPLY_PATCH },
    body: toBytes(planned.intent(target.shape, block).declared),
    signal: timeout === undefined ? undefined : AbortSignal.timeout(Math.min(timeout, 2 ** 31 - 1)),
  });
  return responseOf('apply', { diagnostics: succeeded(reply) ? [] : [refusalOf(reply, write)] });
}

/** Under the provider's own headings, which people search for. */
function refusalOf(reply: Reply, { planned: { ref } }: ManifestWrite): Diagnostic {
  const message = printable(messageIn(reply));
  const id = `"${ref.namespace}/${ref.name}"`;
  if (!message) return error(`PATCH for resource ${id} failed to apply`, describeStatus(reply));
  if (reply.status !== 409) return error('API response status: Failure', message);
  return error(`There was a field manager conflict when trying to apply the manifest for ${id}`, message);
}
