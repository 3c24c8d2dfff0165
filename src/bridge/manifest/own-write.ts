import { APPLY_PATCH, describeStatus, statusReply, succeeded, type Reply } from '../../cluster/api';
import { messageOf } from '../../errors';
import { parseObject, toBytes } from '../../json/text';
import { field, itemsOf, textOf } from '../../json/value';
import { plainJson } from '../../plugin/cty';
import { fillUnknowns } from '../../plugin/cty-edit';
import { error, type Diagnostic } from '../../plugin/diagnostics';
import { responseOf, type Response } from '../../plugin/protocol';
import { redacted } from '../../report/safe-text';
import { answersItself } from '../block';
import type { ManifestResource } from './resource';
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

/** Sends the provider's request down the provider's route. The response has no state yet. */
export async function writeItself({ target, planned, block }: ManifestWrite): Promise<Response<'apply'>> {
  const { name, force } = planned.fieldManager;
  const request = {
    method: 'PATCH',
    path: `${target.path}?${new URLSearchParams({ fieldManager: name, force: String(force) }).toString()}`,
    headers: { accept: 'application/json', 'content-type': APPLY_PATCH, 'user-agent': 'tfk' },
    body: toBytes(planned.intent(target.shape, block).declared),
  };
  for (let retries = 0; ; retries++) {
    const reply = await block.route.send(request).catch((cause: unknown) => statusReply(502, messageOf(cause)));
    if (reply.status !== 429 || retries === RETRIES)
      return responseOf('apply', { diagnostics: succeeded(reply) ? [] : [refusalOf(reply, planned)] });
  }
}

/** Under the provider's own headings, which people search for. */
function refusalOf(reply: Reply, { ref, manifest }: ManifestResource): Diagnostic {
  const message = redacted(textOf(field(parseObject(reply.body), 'message')), manifest);
  const id = `"${ref.namespace}/${ref.name}"`;
  if (!message) return error(`PATCH for resource ${id} failed to apply`, describeStatus(reply));
  if (reply.status !== 409) return error('API response status: Failure', message);
  const next = 'To take the field, set force_conflicts in the field_manager block.';
  return error(
    `There was a field manager conflict when trying to apply the manifest for ${id}`,
    `${message}\n\n${next}`,
  );
}
