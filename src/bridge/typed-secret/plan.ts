import { isUtf8 } from 'node:buffer';
import { objectIn } from '../../reconcile/target';
import { printable } from '../../report/safe-text';
import { equal, field, textOf } from '../../rewrite/json';
import { toBase64, TOKEN_SECRET } from '../../rewrite/secret';
import type { Message } from '../../wire/protobuf';
import type { CallContext, Handler } from '../context';
import {
  holdsUnknown,
  isAttributes,
  isUnknown,
  plainJson,
  readAttributes,
  withAttributes,
  type Attributes,
} from '../cty';
import { PLAN, PLAN_ANSWER, withDiagnostics, type Diagnostic } from '../protocol';
import { bytesIn, lossyText, REPLACEMENT, WAY_OUT, withLossyText } from './lossy';

const CONTROLLER_KEYS = new Set(['ca.crt', 'namespace', 'token']);

export const planTypedSecret: Handler = async (request, forward, context) => {
  const prior = readAttributes(request, PLAN.prior, true);
  if (!prior) return forward(request);
  const answer = await forward(withControllerKeys(request, prior));
  const planned = readAttributes(answer, PLAN_ANSWER.state, true);
  const refusals = planned ? await refuseLossyWrites(prior, withLossyText(planned) as Attributes, context) : [];
  return withDiagnostics(answer, PLAN_ANSWER.diagnostics, refusals);
};

/** The token controller adds its keys again after every apply, so they count as declared. */
function withControllerKeys(request: Message, prior: Attributes): Message {
  const data = bytesIn(prior.data);
  if (withLossyText(prior.type ?? null) !== TOKEN_SECRET || !data.every(([, bytes]) => isUtf8(bytes))) return request;
  const added = data
    .filter(([key]) => CONTROLLER_KEYS.has(key))
    .map(([key, bytes]) => [key, lossyText(bytes)] as const);
  return [PLAN.config, PLAN.proposed].reduce((edited, number) => {
    const resource = readAttributes(edited, number);
    if (resource?.type !== TOKEN_SECRET || !isAttributes(resource.data)) return edited;
    return withAttributes(edited, number, { ...resource, data: { ...Object.fromEntries(added), ...resource.data } });
  }, request);
}

/** An update replaces all of `data`. It would write a stand-in from a saved plan, or from a state that was not refreshed. */
async function refuseLossyWrites(
  rawPrior: Attributes,
  planned: Attributes,
  { clusters }: CallContext,
): Promise<Diagnostic[]> {
  const prior = withLossyText(rawPrior) as Attributes;
  const changes = (map: string) =>
    holdsUnknown(planned[map]) || !equal(plainJson(prior[map]) ?? {}, plainJson(planned[map]) ?? {});
  const suspects = bytesIn(rawPrior.data).filter(([key, bytes]) => {
    const standIn = isUtf8(bytes) && lossyText(bytes).includes(REPLACEMENT);
    const kept = isUnknown(planned.data) || field(plainJson(planned.data), key) === lossyText(bytes);
    return standIn && kept && field(plainJson(planned.binary_data), key) === undefined;
  });
  if (suspects.length === 0 || !(changes('data') || changes('binary_data'))) return [];

  const id = textOf(plainJson(prior.id));
  const [namespace, name] = id.split('/').map(encodeURIComponent);
  const path = `/api/v1/namespaces/${namespace}/secrets/${name}`;
  const live = await clusters.typed.ask({ method: 'GET', path }).then(objectIn, () => undefined);
  // U+FFFD may also be what the Secret really holds.
  const lossy = suspects.filter(([key, bytes]) => field(live?.data, key) !== toBase64(lossyText(bytes)));
  return lossy.map(([key]) => ({
    severity: 'error',
    summary: printable(`tfk: this plan would corrupt the key "${key}" of Secret ${id}`),
    detail: `Its bytes are not UTF-8, so the plan holds only a stand-in for them, and an update writes every key. Nothing was written. ${WAY_OUT}`,
  }));
}
