import { jsonReply, pathOf, statusReply, type ApiRequest, type Reply, type Send } from '../../cluster/api';
import type { Path } from '../../json/path';
import { withField, type JsonObject, type Maybe } from '../../json/value';
import { isError } from '../../plugin/diagnostics';
import { requestOf, type Request, type Response } from '../../plugin/protocol';
import { dryOnly, REHEARSED } from '../../proxy/rehearsal-route';
import { objectIn } from '../../reconcile/target';
import { isUpdate, pathsSentBy, sendKeeping } from '../../reconcile/typed-write';
import { versionOf } from '../../rewrite/subject';
import type { Needs } from '../block';
import { jsonIn, keeping, keyOf, type FindsSchemas } from './subject';

export interface Rehearsal {
  readonly live: JsonObject;
  /** The server's answer to the dry run. */
  readonly reply: Reply;
  readonly sent: readonly Path[];
  /** The state that the apply would leave, unless the server refuses it. */
  readonly after?: Maybe;
}

export type Rehearses = FindsSchemas & Needs<'objects' | 'rehearsals'>;

const MOST_TRIES = 3;

/** Has the provider apply its plan on a route that only dry-runs. Undefined if it sends no update. */
export async function rehearse(
  request: Request<'plan'>,
  plan: Response<'plan'>,
  before: Maybe,
  block: Rehearses,
): Promise<Rehearsal | undefined> {
  // The plan's own identity may be all null, which a read would refuse.
  const { typeName, prior, config, identity } = request;
  const { provider, interceptions } = block.rehearsals;
  const send = dryOnly((each) => block.clusters.typed.ask(each));
  const key = keyOf(typeName, before);
  let rehearsal: Rehearsal | undefined;

  async function dryRunOn(known: JsonObject | undefined, write: ApiRequest, tries = 1): Promise<Rehearsal | undefined> {
    const live = known ?? objectIn(await send({ method: 'GET', path: pathOf(write) }));
    if (!live) return undefined;
    // The refresh may be older than a controller's last word on the status, which is no reason to refuse.
    const unversioned = { ...live, metadata: withField(live.metadata, 'resourceVersion', undefined) };
    const reply = await sendKeeping(send, write, unversioned, ...(await keeping(live, before, block)));
    // What a controller has written since, such as a Deployment's revision, would pass for the update's doing.
    const overtaken = versionOf(objectIn(reply) ?? live) !== versionOf(live);
    if (overtaken && tries < MOST_TRIES) return dryRunOn(undefined, write, tries + 1);
    return { live, reply, sent: pathsSentBy(write) };
  }

  const onWrite: Send = async (write) => {
    if (write.method === 'GET') return send(write);
    if (isUpdate(write)) rehearsal ??= await dryRunOn(block.objects.of(key).seen?.live, write);
    // The provider must not go on to wait for a rollout.
    return statusReply(424, REHEARSED);
  };
  const applying = requestOf('apply', {
    typeName,
    prior,
    planned: plan.state,
    config,
    private: plan.private,
    identity,
  });
  await interceptions.inTurn(key, onWrite, () => provider.call('apply', applying));
  const result = rehearsal && objectIn(rehearsal.reply);
  if (!rehearsal || !result) return rehearsal;

  // Only the provider knows which attributes it takes from the object, and which only Terraform keeps.
  const showResult: Send = ({ method }) =>
    Promise.resolve(method === 'GET' ? jsonReply(200, result) : statusReply(424, REHEARSED));
  const reading = requestOf('read', { typeName, state: plan.state, private: plan.private, identity });
  const read = await interceptions.inTurn(key, showResult, () => provider.call('read', reading));
  return { ...rehearsal, after: read.diagnostics.some(isError) ? undefined : jsonIn(read.state) };
}
