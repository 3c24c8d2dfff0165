import { pathOf, type Send } from '../../cluster/api';
import type { Maybe } from '../../json/value';
import { isError } from '../../plugin/diagnostics';
import { objectIn } from '../../reconcile/target';
import { isUpdate, sendKeeping } from '../../reconcile/typed-write';
import { responseOf } from '../../plugin/protocol';
import { typedRef } from '../../rewrite/typed/key';
import type { Handler, Needs } from '../block';
import { noProof } from '../misses';
import { explainingWait } from '../waiting';
import { typedExposure } from '../warnings';
import { withoutNullIdentity } from './read';
import { jsonIn, keeping, keyOf, subjectOf, type FindsSchemas } from './subject';

const TRIES = 5;

export const applyTyped: Handler<'apply', FindsSchemas & Needs<'interceptions' | 'misses' | 'objects'>> = async (
  request,
  forward,
  block,
) => {
  const [prior, planned] = [jsonIn(request.prior), jsonIn(request.planned)];
  const key = keyOf(request.typeName, planned ?? prior);
  const record = block.objects.of(key);
  const before = record.seen;
  const ask = () => forward(withoutNullIdentity(request));
  const applying = prior && planned ? block.interceptions.inTurn(key, updating(prior, block), ask) : ask();
  const response = await explainingWait(applying, block, typedExposure(block), () => {
    // The provider reads an object only once it has written it, and waits.
    const now = record.seen;
    return now && now !== before ? { cluster: block.clusters.typed, path: now.path } : undefined;
  });
  if (!planned && block.misses.doubtsTyped(request.typeName, prior)) {
    const diagnostics = [noProof(`Error deleting resource ${request.typeName} ${typedRef(prior).name}`, 'its kind')];
    return responseOf('apply', {
      state: request.prior,
      private: request.private,
      identity: request.identity,
      diagnostics,
    });
  }
  const written = planned && !response.diagnostics.some(isError) && record.seen?.live;
  // A foreseen refusal has not come true.
  if (written) block.report.hold(subjectOf(written, block), { findings: record.findings });
  return response;
};

function updating(prior: Maybe, block: FindsSchemas): Send {
  const cluster = block.clusters.typed;
  const send: Send = (request) => cluster.send(request);
  return async (request) => {
    if (!isUpdate(request)) return send(request);
    for (let tries = 1; ; tries++) {
      const read = await cluster.ask({ method: 'GET', path: pathOf(request) });
      const live = objectIn(read);
      if (!live) return read;
      const reply = await sendKeeping(send, request, live, ...(await keeping(live, prior, block)));
      // Someone has written since the read, and nothing was stored.
      if (reply.status !== 409 || tries === TRIES) return reply;
    }
  };
}
