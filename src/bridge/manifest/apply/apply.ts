import { messageOf } from '../../../errors';
import { isLean, lean } from '../../../object/lean';
import { infer } from '../../../plugin/cty-build';
import { isCompatible } from '../../../plugin/cty-compatible';
import { completed } from '../../../plugin/cty-edit';
import { error, warning } from '../../../plugin/diagnostics';
import { responseOf, type Request, type Response } from '../../../plugin/protocol';
import { nameOf } from '../../../report/describe';
import type { Forward, Handler, Needs } from '../../block';
import { hasGate, stopOf, tellWrite, type Gates } from '../../gate';
import { beginWriting, explainingWait, whyWaiting } from '../../waiting';
import { findKind, type FindsKinds } from '../find-kind';
import { hasMarks, lasting } from '../marks';
import { awaitedFrom } from '../missing-kind';
import { inFullTypes, wantsLean } from '../object-setting';
import type { Foresees } from '../plan/foresight';
import { forProvider, privateData, privateIn } from '../private';
import { ManifestResource } from '../resource';
import { decideApply, looksOpen, mayWriteItself, type ApplyDecision, type ApplyFacts } from './decide';
import { destroyManifest, type Destroys } from './destroy';
import { judgeAfterWrite, judgeBeforeWrite } from './judge';
import { sendOwn, writeItself } from './own-write';
import { awaitKind } from './readiness';
import { resultOf, type Applied } from './result';
import { ManifestWrite, type Writes } from './write';

type Context = FindsKinds &
  Destroys &
  Writes &
  Gates &
  Foresees &
  Needs<'noteDecision' | 'ownAnswers' | 'surroundings'>;

/** Has the provider apply this. */
type Ask = (planned: ManifestResource) => Promise<Response<'apply'>>;

export const applyManifest: Handler<'apply', Context> = async (request, forward, block) => {
  const [prior, planned] = [ManifestResource.in(request.prior), ManifestResource.in(request.planned)];
  if (!planned) return prior ? destroy(request, forward, prior, block) : forward(request);
  // An import whose manifest is ignored has only settings such as `field_manager` to save.
  if (prior && !planned.manifest)
    return responseOf('apply', { state: request.planned, private: request.private, identity: request.identity });
  const facts = await gather(request, prior, planned, block);
  const ask: Ask = (resource) => {
    const before = facts.prior?.marked({}).encoded ?? request.prior;
    return forward({ ...request, prior: before, planned: resource.marked({}).encoded, private: forProvider(request) });
  };
  const stop =
    hasGate(block) && !facts.failure ? await stopOf(request, () => judgeBeforeWrite(facts, block), block) : undefined;
  const { answer, object, remains } = await act(
    decideApply({ ...facts, failure: facts.failure ?? stop }),
    facts,
    ask,
    block,
  );
  if (object) {
    const leaner = wantsLean(block.config) && lean(object);
    // The plan may have been saved with full types.
    const sized = leaner && isCompatible(planned.object, leaner) ? leaner : object;
    const identity = answer.identity ?? (facts.target && block.ownAnswers.identityOf(facts.target.object));
    // Marks that ignore_changes has copied into the plan may leave only under this flag.
    return {
      ...answer,
      identity,
      state: planned.withObject(sized).marked({}).encoded,
      legacyTypeSystem: hasMarks(planned.marks),
    };
  }
  if (!prior || !(remains || hasMarks(prior.marks))) return answer;
  // Left alone, Terraform would save the refreshed state with its marks.
  const state = (remains ?? prior).marked(lasting(prior.marks)).encoded;
  return { ...answer, state, identity: request.identity, private: privateData({ isImported: !prior.manifest }) };
};

async function destroy(request: Request<'apply'>, forward: Forward<'apply'>, prior: ManifestResource, block: Context) {
  const locate = async () => (await findKind(block, prior.held)).target;
  const shape = isLean(prior.object) ? (await locate())?.shape : undefined;
  // The delete of a replacement brings the private data of its create.
  const destroying = destroyManifest(
    { ...request, private: forProvider(request) },
    forward,
    inFullTypes(prior, shape),
    block,
  );
  return explainingWait(destroying, block, async () => whyWaiting(await locate()));
}

async function gather(
  request: Request<'apply'>,
  prior: ManifestResource | undefined,
  planned: ManifestResource,
  block: Context,
): Promise<ApplyFacts> {
  const awaited = awaitedFrom(planned);
  if (awaited) beginWriting(awaited, block);
  const { target, failure } = await awaitKind(planned, block);
  const { isOpen, taken = prior?.marks.taken } = privateIn(request);
  const facts = {
    prior: prior && inFullTypes(prior, target?.shape).marked({ taken }),
    planned: inFullTypes(planned, target?.shape),
    target,
    failure,
    isOpen: isOpen || looksOpen(planned),
    config: block.config,
    forSpeed: block.ownAnswers.forSpeed,
  };
  if (prior || !target || !mayWriteItself(facts)) return facts;
  return { ...facts, existing: await sendOwn(block, { method: 'GET', path: target.path }) };
}

async function act(decision: ApplyDecision, facts: ApplyFacts, ask: Ask, block: Context): Promise<Applied> {
  const { prior, planned, isOpen } = facts;
  block.noteDecision(decision);
  if (decision.kind === 'refuse') return { answer: responseOf('apply', { diagnostics: [decision.error] }) };
  if (decision.kind === 'unchecked') {
    if (isOpen) block.renewProvider(Date.now());
    const answer = await ask(isOpen ? planned.withObject(infer(planned.manifest)) : planned);
    const result = ManifestResource.in(answer.state);
    return { answer, object: result && completed(planned.object, result.content, () => result.object) };
  }

  const write = new ManifestWrite(decision.target, planned, prior, block);
  const send = () => (decision.kind === 'own' ? writeItself(write) : askProvider(write, isOpen, ask, block));
  const writing = write.during(send).catch((cause: unknown) => afterCrash(write, cause));
  const look = () => whyWaiting(write.written && write.target, planned.awaited);
  const answer = await (planned.waits ? explainingWait(writing, block, look) : writing);
  try {
    const judged = block.command.appliesSavedPlan && !hasGate(block) && judgeAfterWrite(write, block);
    if (judged) tellWrite(judged, block);
    return resultOf(answer, write, block);
  } catch (cause) {
    // Passing the call on now would have the provider refuse to create what exists, and leave it out of the state.
    if (!write.written) throw cause;
    block.report.unchecked(
      `${nameOf(planned.ref)} was written, but ${(cause as Error).name} inside tfk followed. Please report this.`,
    );
    return { answer, object: completed(planned.object, planned.manifest, () => undefined) };
  }
}

function askProvider(write: ManifestWrite, isOpen: boolean, ask: Ask, block: Context): Promise<Response<'apply'>> {
  const { target, planned, prior } = write;
  // The `wait` block of an open plan takes a provider that has seen the kind.
  if (isOpen && target.shape.custom) block.renewProvider(target.knownSince);
  const asking = () =>
    ask(isOpen ? planned.withObject(infer(planned.intent(target.shape, block.config).declared)) : planned);
  // Only after an update can a status be of an earlier generation.
  const watchesReads = (isOpen && write.hidesMaps) || (planned.waits && prior !== undefined);
  return watchesReads ? block.interceptions.during('GET', target.path, write.readForWait, asking) : asking();
}

function afterCrash(write: ManifestWrite, cause: unknown): Response<'apply'> {
  if (!write.written) throw cause;
  const detail = 'The object was written before the provider failed, and is in the state.';
  return responseOf('apply', { diagnostics: [(write.planned.waits ? error : warning)(messageOf(cause), detail)] });
}
