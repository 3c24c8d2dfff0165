import { pathOf, type Send } from '../../cluster/api';
import type { Maybe } from '../../json/value';
import { isError } from '../../plugin/diagnostics';
import { objectIn } from '../../reconcile/target';
import { isUpdate, sendKeeping } from '../../reconcile/typed-write';
import { refOf } from '../../rewrite/intent';
import { responseOf } from '../../plugin/protocol';
import { typedRef } from '../../rewrite/typed/key';
import type { Handler, RoutedBlock } from '../block';
import { noProof } from '../misses';
import { explainingWait } from '../waiting';
import { typedExposure } from '../warnings';
import { withoutNullIdentity } from './read';
import { jsonIn, keeping, keyOf } from './subject';

const TRIES = 5;

export const applyTyped: Handler<'apply'> = async (request, forward, block) => {
  const [prior, planned] = [jsonIn(request.prior), jsonIn(request.planned)];
  const key = keyOf(request.typeName, planned ?? prior);
  const { seen } = block.typedObjects;
  const before = seen.get(key);
  const ask = () => forward(withoutNullIdentity(request));
  const applying = prior && planned ? block.interceptions.inTurn(key, updating(prior, block), ask) : ask();
  const response = await explainingWait(applying, block, typedExposure(block), () => {
    // The provider reads an object only once it has written it, and waits.
    const now = seen.get(key);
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
  const written = !response.diagnostics.some(isError) && seen.get(key)?.live;
  if (written)
    block.report.retract(
      block.clusters.manifest.connection.server,
      refOf(written),
      (each) => !planned || isRefusal(each),
    );
  return response;
};

const isRefusal = ({ rule }: { rule: string }): boolean => rule === 'refused' || rule === 'immutable';

function updating(prior: Maybe, block: RoutedBlock): Send {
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
