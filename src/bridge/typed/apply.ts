import { isDryRun, pathOf, statusReply, succeeded, type Send } from '../../cluster/api';
import { refOf } from '../../identity/id';
import { typedRef } from '../../identity/typed-kinds';
import { attributesIn, jsonIn } from '../../plugin/cty';
import { isError, type Diagnostic } from '../../plugin/diagnostics';
import { requestOf, responseOf, type Request, type Response } from '../../plugin/protocol';
import { theNamespace } from '../../proxy/patience';
import { dryOnly } from '../../proxy/rehearsal-route';
import { objectIn } from '../../reconcile/target';
import { isUpdate } from '../../reconcile/typed-write';
import { versionOf } from '../../rewrite/intent/subject';
import type { Forward, Handler, Needs } from '../block';
import { hasGate, STOPPED, stopOf, tellWrite, type Gates } from '../gate';
import { noProof } from '../misses';
import { beginWriting, explainingWait, whyWaiting } from '../waiting';
import { tell } from '../warnings';
import { overridesIn } from './create';
import { RESOURCE_VERSION } from './forecast';
import { judgeUpdate } from './judge';
import { shortfallOfApply } from './outcome';
import { privateIn, repaired, withCopiesNoted, withoutFormerValues, withPrivate } from './private';
import { withCorrectedState } from './state';
import { subjectOf, typedId, type FindsSchemas } from './subject';
import { rawAt } from './values';
import { creatingAsDeclared, forProvider, sendUpdate, type SentUpdate } from './write';

const TRIES = 5;

type Context = FindsSchemas &
  Gates &
  Needs<'interceptions' | 'misses' | 'patience' | 'provider' | 'surroundings' | 'switches'>;

/** What has become of the provider's writes. */
interface Progress {
  isStored?: boolean;
  update?: SentUpdate;
  /** The gate's error. */
  stop?: Diagnostic;
}

export const applyTyped: Handler<'apply', Context> = async (given, forward, block) => {
  const request = repaired(given);
  const [prior, planned] = [jsonIn(request.prior), attributesIn(request.planned)];
  const key = typedId(request.typeName, jsonIn(request.planned) ?? prior);
  const record = block.objects.of(key);
  const before = record.seen;
  const progress: Progress = {};
  const applying =
    prior && planned
      ? applyUpdate(request, forward, key, progress, block)
      : createOrDelete(request, forward, key, block);
  const answer = await explainingWait(applying, block, () => {
    // The provider reads an object only once it has written it, and waits.
    const now = record.seen;
    const written = now && now !== before ? { cluster: block.clusters.typed, path: now.path } : undefined;
    return whyWaiting(written);
  });
  if (progress.stop) return responseOf('apply', { diagnostics: [progress.stop] });
  if (progress.update && block.command.appliesSavedPlan && !hasGate(block))
    tellWrite(judgeUpdate(request, progress.update, block), block);
  if (!planned) return block.misses.doubtsTyped(request.typeName, prior) ? notDeleted(request) : answer;
  if (!answer.legacyTypeSystem || !attributesIn(answer.state)) return answer;

  const failed = answer.diagnostics.some(isError);
  const { applied, planned: ofPlan } = privateIn(request);
  const intended = ofPlan && withCopiesNoted(ofPlan, attributesIn(request.config) ?? {});
  // The answer may have been lost, and the write made all the same.
  const doubted = applied && { ...applied, isComplete: false };
  // The provider would save the plan as the state, and with it a revision whose values never arrived.
  if (failed && prior && !progress.isStored)
    return withoutFormerValues(withPrivate({ ...answer, state: request.prior }, { applied: doubted }));

  const live = record.seen?.live;
  const corrected = withCorrectedState(answer, planned, live);
  const remembered = progress.update?.fellBack ? doubted : (intended ?? doubted);
  const response = withoutFormerValues(withPrivate(corrected, { applied: remembered }));
  if (failed || !live) return response;
  // A foreseen refusal or override may not have come true.
  const { update } = progress;
  const after = attributesIn(response.state);
  const ofUpdate = update && after && shortfallOfApply({ request, update, after }, planned);
  const outcome =
    !prior && after && block.switches.foresight ? await overridesIn(after, planned, live, block) : ofUpdate;
  const findings = [...(record.findings ?? []), ...(outcome ?? [])];
  tell(block, subjectOf(refOf(live)), { findings });
  return response;
};

function createOrDelete(request: Request<'apply'>, forward: Forward<'apply'>, key: string, block: Context) {
  const { kind, name } = typedRef(request.typeName, jsonIn(request.planned));
  if (kind === 'Namespace') beginWriting(theNamespace(name), block);
  const creating = creatingAsDeclared(request, block.clusters.typed.send);
  return creating ? block.interceptions.inTurn(key, creating, () => forward(request)) : forward(request);
}

function notDeleted({ typeName, prior, private: own, identity }: Request<'apply'>): Response<'apply'> {
  const diagnostics = [
    noProof(`Error deleting resource ${typeName} ${typedRef(typeName, jsonIn(prior)).name}`, 'its kind'),
  ];
  return responseOf('apply', { state: prior, private: own, identity, diagnostics });
}

async function applyUpdate(
  request: Request<'apply'>,
  forward: Forward<'apply'>,
  key: string,
  progress: Progress,
  block: Context,
): Promise<Response<'apply'>> {
  const answer = await block.interceptions.inTurn(key, updating(request, progress, block), () =>
    forward(forProvider(request)),
  );
  const written = progress.update && objectIn(progress.update.reply);
  const recorded = rawAt(attributesIn(answer.state) ?? null, RESOURCE_VERSION);
  const isBehind =
    written &&
    recorded !== versionOf(written) &&
    (!recorded || recorded === rawAt(attributesIn(request.prior) ?? null, RESOURCE_VERSION));
  if (!isBehind || answer.diagnostics.some(isError)) return answer;

  // After waiting for a StatefulSet, the provider does not read it.
  const { state, identity, private: own } = answer;
  const read = await block.provider
    .call('read', repaired(requestOf('read', { typeName: request.typeName, state, identity, private: own })))
    .catch(() => undefined);
  return read && attributesIn(read.state) && !read.diagnostics.some(isError)
    ? { ...answer, state: read.state, identity: read.identity }
    : answer;
}

function updating(request: Request<'apply'>, progress: Progress, block: Context): Send {
  const cluster = block.clusters.typed;
  const send: Send = async (each) => {
    const reply = await cluster.send(each);
    progress.isStored ||= each.method !== 'GET' && !isDryRun(each) && succeeded(reply);
    return reply;
  };
  return async (write) => {
    if (!isUpdate(write)) return send(write);
    for (let tries = 1; ; tries++) {
      const read = await cluster.ask({ method: 'GET', path: pathOf(write) });
      const live = objectIn(read);
      if (!live) return read;
      if (hasGate(block) && block.switches.foresight && !progress.isStored) {
        const dryRun = async () =>
          judgeUpdate(request, await sendUpdate(dryOnly(cluster.ask), write, live, request, block), block);
        progress.stop = await stopOf(request, dryRun, block);
        if (progress.stop) return statusReply(424, STOPPED);
      }
      const { reply } = (progress.update = await sendUpdate(send, write, live, request, block));
      // Someone has written since the read, and nothing was stored.
      if (reply.status !== 409 || tries === TRIES) return reply;
    }
  };
}
