import type { History, Revision } from '../../helm/record';
import { idOf } from '../../identity/id';
import { attributesIn, dynamicValue, type Attributes } from '../../plugin/cty';
import { error, isError } from '../../plugin/diagnostics';
import { responseOf, type Request, type Response } from '../../plugin/protocol';
import type { Note } from '../../report/note';
import { isFinished, losesWriteOnly, notFinishedError } from '../../report/release-notes';
import type { Forward, Needs } from '../block';
import { explainingWait } from '../waiting';
import { disclosureOf, tellNotes } from '../warnings';
import type { Checks } from './check';
import { privateOfRelease } from './private';
import { rehearseRelease, type RehearsesReleases } from './rehearse';
import { keyOfInstall, timeoutOf } from './resource';
import { AS_AN_INSTALL, asUpgrade, hasOnlyNewObjects, meetsUnfinished, whyNotFinished } from './unfinished';
import { forHelm } from './values';
import { whatHoldsUp, whatStays } from './wait';

// An install, an upgrade or an uninstall, by the provider.

export type Writes = Checks & RehearsesReleases & Needs<'interceptions' | 'provider' | 'records'>;

export async function upgrade(given: Request<'apply'>, forward: Forward<'apply'>, history: History, block: Writes) {
  const { request, unkept } = await forHelm(given, history);
  const answer = withOwnArguments(await write(request, forward, history, block), given);
  if (unkept) tellNotes(block, [losesWriteOnly(history.release, unkept)]);
  return answer;
}

export function install(request: Request<'apply'>, forward: Forward<'apply'>, history: History, block: Writes) {
  // Two resources may name one release, and the second must not take the first one's install for its own.
  return block.interceptions.inTurn(idOf(history.release), undefined, async () => {
    const before = await history.revisions();
    // What has failed since the plan may be another state's. An encrypted plan does not tell what it has announced.
    const plans = block.objects.firstPlans(keyOfInstall(history.release), block.provider);
    const mayFinish = block.records.lackTypes || plans.some((plan) => privateOfRelease(plan).upgrade === 'unfinished');
    if (
      mayFinish &&
      Array.isArray(before) &&
      (await meetsUnfinished(attributesIn(request.planned) ?? {}, before, block))
    )
      return finish(request, forward, before, history, block);

    const answer = await write(request, forward, history, block);
    if (!answer.diagnostics.some(isError) || !attributesIn(answer.state) || !history.isInCluster) return answer;
    // Provider 2 saves a failed install, which Terraform then uninstalls. That must take nothing that was there before.
    const isNew = Array.isArray(before) && before.length === 0 && (await hasOnlyNewObjects(history, block));
    return isNew ? answer : { ...answer, state: dynamicValue(null) };
  });
}

/** The plan may have been unable to rehearse this, so the proof is made here. */
async function finish(
  create: Request<'apply'>,
  forward: Forward<'apply'>,
  revisions: readonly Revision[],
  history: History,
  block: Writes,
): Promise<Response<'apply'>> {
  const [request, { release }, nothing] = [asUpgrade(create), history, dynamicValue(null)];
  const rehearsed = await rehearseRelease(request, block);
  let obstacle: string | undefined;
  if (rehearsed.kind === 'staged') obstacle = await whyNotFinished(rehearsed, revisions, history, block);
  else
    obstacle =
      rehearsed.kind === 'refused'
        ? `Helm refuses it: ${(await disclosureOf(block, release)).quote(rehearsed.quote)}`
        : rehearsed.cause;
  if (obstacle)
    return responseOf('apply', { state: nothing, diagnostics: [error(...notFinishedError(release, obstacle))] });

  const answer = withOwnArguments(await write(request, forward, history, block), create);
  if (answer.diagnostics.some(isError)) return { ...answer, state: nothing };
  tellNotes(block, [isFinished(release)]);
  return answer;
}

function write(request: Request<'apply'>, forward: Forward<'apply'>, { release }: History, block: Writes) {
  const planned = attributesIn(request.planned) ?? {};
  return explained(forward(request), planned, () => whatHoldsUp(release, planned.wait_for_jobs === true, block), block);
}

/** Helm deletes its records even when it gives up waiting, so the last one is read first. */
export async function uninstalling(
  request: Request<'apply'>,
  forward: Forward<'apply'>,
  history: History,
  block: Writes,
) {
  const read = await history.latest();
  const look = async () => ('record' in read ? whatStays(read.record, history.release, block) : undefined);
  return explained(forward(request), attributesIn(request.prior) ?? {}, look, block);
}

function explained(
  applying: Promise<Response<'apply'>>,
  settings: Attributes,
  find: () => Promise<Note | undefined>,
  block: Writes,
) {
  const [started, timeout] = [Date.now(), timeoutOf(settings)];
  // A release that fails at once was not waiting.
  const soon = Math.min(0.8 * timeout, 5000);
  const look = async () => (Date.now() - started >= soon ? find() : undefined);
  return explainingWait(applying, block, look, Math.max(0.8 * timeout, soon + 1));
}

/** The answer, without what tfk has changed in the `given` request. A failed upgrade leaves the state as it was. */
function withOwnArguments(answer: Response<'apply'>, given: Request<'apply'>): Response<'apply'> {
  if (answer.diagnostics.some(isError)) return { ...answer, state: given.prior };
  const [state, planned = {}] = [attributesIn(answer.state), attributesIn(given.planned)];
  const own: Attributes = Object.fromEntries(Object.keys(AS_AN_INSTALL).map((name) => [name, planned[name] ?? null]));
  return state ? { ...answer, state: dynamicValue({ ...state, ...own }) } : answer;
}
