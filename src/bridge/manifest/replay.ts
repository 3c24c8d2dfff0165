import type { Send } from '../../cluster/api';
import type { Outcome } from '../../reconcile/target';

/** Gives the provider an outcome that tfk already has, good or bad, so that no request is sent twice. */
export function replayingOnce(outcome: Promise<Outcome> | undefined, afterwards: Send): Send {
  let pending = outcome;
  return async (request) => {
    const replayed = pending;
    pending = undefined;
    return replayed ? (await replayed).reply : afterwards(request);
  };
}
