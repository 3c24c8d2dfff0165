import { pathOf, type Send } from '../../cluster/api';
import type { Maybe } from '../../json/value';
import { isError, withDiagnostics } from '../../plugin/diagnostics';
import { objectIn } from '../../reconcile/target';
import { isUpdate, sendKeeping } from '../../reconcile/typed-write';
import { responseOf } from '../../plugin/protocol';
import type { Finding } from '../../rewrite/finding';
import { typedRef } from '../../rewrite/typed/key';
import type { Handler, Needs } from '../block';
import { noProof } from '../misses';
import { explainingWait } from '../waiting';
import { tell, typedExposure } from '../warnings';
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
  const unwritten: Finding[] = [];
  const applying = prior && planned ? block.interceptions.inTurn(key, updating(prior, block, unwritten), ask) : ask();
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
  if (!written) return response;
  // A foreseen refusal has not come true.
  const findings = [...(record.findings ?? []), ...unwritten];
  return withDiagnostics(response, tell(block.report, subjectOf(written, block), { findings }));
};

function updating(prior: Maybe, block: FindsSchemas, unwritten: Finding[]): Send {
  const cluster = block.clusters.typed;
  const send: Send = (request) => cluster.send(request);
  return async (request) => {
    if (!isUpdate(request)) return send(request);
    for (let tries = 1; ; tries++) {
      const read = await cluster.ask({ method: 'GET', path: pathOf(request) });
      const live = objectIn(read);
      if (!live) return read;
      const reply = await sendKeeping(send, request, live, ...(await keeping(live, prior, block, unwritten)));
      // Someone has written since the read, and nothing was stored.
      if (reply.status !== 409 || tries === TRIES) return reply;
    }
  };
}
