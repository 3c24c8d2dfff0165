import { ClusterError } from '../../../cluster/failure';
import { equal } from '../../../json/value';
import { isLean, lean } from '../../../object/lean';
import { dynamicValue, toJson, type Value } from '../../../plugin/cty';
import { error, isError } from '../../../plugin/diagnostics';
import { GrpcFailure } from '../../../plugin/grpc';
import { responseOf, type Request, type Response } from '../../../plugin/protocol';
import { refresh } from '../../../reconcile/refresh';
import { nameOf } from '../../../report/describe';
import { printable } from '../../../report/safe-text';
import type { Forward, Handler, Needs } from '../../block';
import { noProof } from '../../misses';
import { findKind, type FindsKinds } from '../find-kind';
import { inFullTypes, wantsLean } from '../object-setting';
import { ManifestResource } from '../resource';
import { traceObject } from '../vanished';
import { decideRead, type ReadDecision, type ReadFacts } from './decide';
import { withGeneratedManifest, type Generates } from './generate';
import { handOver, type HandsOver } from './hand-over';

type Context = FindsKinds & Generates & HandsOver & Needs<'interceptions' | 'misses' | 'noteDecision' | 'ownAnswers'>;

/** Without an `object`, the read has failed or the object has gone, and the answer says which. */
interface Read {
  readonly answer: Response<'read'>;
  readonly object?: Value;
}

interface Reading extends ReadFacts {
  readonly request: Request<'read'>;
  readonly forward: Forward<'read'>;
}

const FAILED = 'Cannot GET resource';
const failureOf = ({ ref }: ManifestResource) => printable(`${FAILED} ${nameOf(ref)}`);

export const readManifest: Handler<'read', Context> = async (request, forward, block) => {
  const given = ManifestResource.in(request.state);
  if (!given) return forward(request);
  const state = await withGeneratedManifest(given, block);
  const facts = await gather(state, block);
  const { answer, object } = await act(decideRead(facts), { ...facts, request, forward }, block);
  if (!object) return answer;
  const refreshed = await handOver(state.withObject(object), facts, block);
  return { ...answer, state: sized(refreshed, facts, block).encoded };
};

async function gather(state: ManifestResource, block: Context): Promise<ReadFacts> {
  const { target, instead } = await findKind(block, state.ref);
  const facts = { state, target, instead, forSpeed: block.ownAnswers.forSpeed };
  if (!target || !state.manifest) return facts;
  const intent = { ...state.intent(target.shape, block.config, state), refreshOnly: block.command.refreshesOnly };
  const get = () => target.cluster.ask({ method: 'GET', path: target.path });
  try {
    return { ...facts, intent, outcome: await refresh(target, get, () => intent) };
  } catch (cause) {
    if (!(cause instanceof ClusterError)) throw cause;
    return { ...facts, failure: cause.message };
  }
}

async function act(decision: ReadDecision, reading: Reading, block: Context): Promise<Read> {
  block.noteDecision(decision);
  switch (decision.kind) {
    case 'refuse':
      block.report.notice(decision.why);
      return { answer: responseOf('read', { diagnostics: [error(failureOf(reading.state), `tfk: ${decision.why}`)] }) };
    case 'trace':
      return trace(reading, block);
    case 'own':
      return ownRead(decision.object, reading, block);
    case 'provider': {
      const { fallback, isUnchanged } = decision;
      const read = await askProvider(reading, block).catch((cause: unknown) => {
        if (fallback && cause instanceof GrpcFailure) return ownRead(fallback(), reading, block);
        throw cause;
      });
      if (fallback && read.answer.diagnostics.some(isError)) return ownRead(fallback(), reading, block);
      // The provider gives a free-form value other types than the manifest did, which is no change.
      const isSame = isUnchanged && read.object && equal(toJson(read.object), reading.state.content);
      return isSame ? { ...read, object: reading.state.object } : read;
    }
  }
}

function ownRead(object: Value, { request, target }: Reading, { ownAnswers }: Context): Read {
  const identity = target && ownAnswers.identityOf(target.object);
  return { answer: responseOf('read', { private: request.private, identity }), object };
}

async function askProvider(reading: Reading, block: Context): Promise<Read> {
  const { request, forward, state, target, outcome } = reading;
  const ask = () => forward({ ...request, state: inFullTypes(state, target?.shape).marked({}).encoded });
  const response = await (target && outcome
    ? block.interceptions.during('GET', target.path, () => Promise.resolve(outcome.reply), ask)
    : ask());
  // When a read fails, the provider prints the whole object, a Secret's values included.
  const diagnostics = response.diagnostics.map((each) =>
    each.summary.startsWith(FAILED) ? { ...each, summary: failureOf(state) } : each,
  );
  const object = ManifestResource.in(response.state)?.object;
  const isDropped = !object && !diagnostics.some(isError);
  if (isDropped && block.misses.doubts(state.held)) return trace(reading, block);
  return { answer: { ...response, diagnostics }, object };
}

/** An object that lives on under another version keeps its state, until its manifest names that version. */
async function trace({ request, state }: Reading, block: Context): Promise<Read> {
  const fate = await traceObject(block, state.held);
  if (fate === 'gone') return { answer: responseOf('read', { state: dynamicValue(null) }) };
  if (!fate) return { answer: responseOf('read', { diagnostics: [noProof(failureOf(state), state.ref.apiVersion)] }) };
  // The object is at its own path after all, so the 404 was a passing one, and nothing has been compared.
  if (fate.apiVersion === state.held.apiVersion)
    block.report.unchecked(
      `${nameOf(state.ref)} was not refreshed, because the cluster did not serve it for a moment.`,
    );
  return { answer: responseOf('read', { private: request.private, identity: request.identity }), object: state.object };
}

function sized(resource: ManifestResource, { target }: ReadFacts, { config }: Context): ManifestResource {
  if (!wantsLean(config)) return inFullTypes(resource, target?.shape);
  return isLean(resource.object) ? resource : resource.withObject(lean(resource.object));
}
