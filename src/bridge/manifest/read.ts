import type { Send } from '../../cluster/api';
import { ClusterError } from '../../cluster/failure';
import { equal } from '../../json/value';
import { toJson } from '../../plugin/cty';
import { error, withDiagnostics } from '../../plugin/diagnostics';
import { responseOf, type Response } from '../../plugin/protocol';
import { refresh } from '../../reconcile/refresh';
import type { Outcome } from '../../reconcile/target';
import { nameOf } from '../../report/describe';
import { printable } from '../../report/safe-text';
import { isWarning } from '../../rewrite/finding';
import type { ObjectRef } from '../../rewrite/intent';
import { answersItself, locateIn, type Handler } from '../block';
import { recordFindings } from '../warnings';
import { ManifestResource } from './resource';
import { withReveals } from './reveal';
import { isUnchanged } from './unchanged';

const FAILED = 'Cannot GET resource';

export const readManifest: Handler<'read'> = async (request, forward, block) => {
  const state = ManifestResource.in(request.state);
  if (!state) return forward(request);
  const askProvider = async () => withoutDump(await forward(request), state.ref);
  const target = state.manifest && (await locateIn(block, state.ref));
  if (!target) return askProvider();

  const intent = { ...state.intent(target.shape, block, state), refreshOnly: block.refreshOnly };
  let outcome: Outcome;
  try {
    outcome = await refresh(
      target,
      () => target.cluster.ask({ method: 'GET', path: target.path }),
      () => intent,
    );
  } catch (cause) {
    if (!(cause instanceof ClusterError)) throw cause;
    block.report.notice(cause.message);
    return responseOf('read', { diagnostics: [error(failure(state.ref), `tfk: ${cause.message}`)] });
  }

  const { view, reply } = outcome;
  const unchanged = view !== undefined && isUnchanged(state.object, view.object, target.shape);
  const shown: Send = () => Promise.resolve(reply);
  let response =
    unchanged && answersItself(block)
      ? responseOf('read', {
          state: request.state,
          private: request.private,
          identity: block.ownAnswers.identityOf(state.ref),
        })
      : await block.interceptions.during('GET', target.path, shown, askProvider);
  if (!view || !response.state) return response;

  // The provider gives a free-form value other types than the manifest did, which is no change.
  const kept = unchanged && (answersItself(block) || holdsObject(response, state)) ? request.state : undefined;
  response = { ...response, state: withReveals(kept ?? response.state, view, state) };
  if (!block.refreshOnly) block.refreshed.set(target.path, outcome);
  const findings = view.findings.filter((finding) => block.refreshOnly || !isWarning(finding));
  return withDiagnostics(response, recordFindings(block, findings));
};

function holdsObject(response: Response<'read'>, { object }: ManifestResource): boolean {
  const read = ManifestResource.in(response.state);
  return read !== undefined && equal(toJson(read.object), toJson(object));
}

const failure = (object: ObjectRef) => printable(`${FAILED} ${nameOf(object)}`);

/** When a read fails, the provider prints the whole object, a Secret's values included. */
function withoutDump(response: Response<'read'>, object: ObjectRef): Response<'read'> {
  const diagnostics = response.diagnostics.map((each) =>
    each.summary.startsWith(FAILED) ? { ...each, summary: failure(object) } : each,
  );
  return { ...response, diagnostics };
}
