import { randomBytes } from 'node:crypto';
import { jsonReply, pathOf, statusReply, type ApiRequest, type Reply, type Send } from '../../cluster/api';
import { withField } from '../../json/build';
import { parseObject, toText } from '../../json/text';
import type { JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, plainJson, type Attributes } from '../../plugin/cty';
import { isError } from '../../plugin/diagnostics';
import { requestOf, type Request, type Response } from '../../plugin/protocol';
import type { Identity } from '../../plugin/tfplugin_pb';
import { dryOnly, REHEARSED } from '../../proxy/rehearsal-route';
import { objectIn } from '../../reconcile/target';
import { isUpdate } from '../../reconcile/typed-write';
import { versionOf } from '../../rewrite/intent/subject';
import type { Needs } from '../block';
import type { Found, UpdateCall } from './call';
import { correctedState } from './state';
import { typedId, type FindsSchemas } from './subject';
import { withRawAt } from './values';
import { creatingAsDeclared, forProvider, sendUpdate, type SentUpdate } from './write';

export interface Rehearsal {
  readonly request: Request<'apply'>;
  /** The update's reply is the server's answer to the dry run. */
  readonly update: SentUpdate;
  /** The state that the apply would leave, unless the server refuses it. */
  readonly after?: Attributes;
}

export type Rehearses = Needs<'clusters' | 'rehearsals'>;

const MOST_TRIES = 3;
const NAME = ['metadata', 0, 'name'];

/** The provider must not go on to wait for a rollout. */
const stop = () => statusReply(424, REHEARSED);

/** Has the provider apply this plan on a route that only dry-runs. Undefined if it sends no update. */
export function rehearseUpdate(plan: Response<'plan'>, call: UpdateCall): Promise<Rehearsal | undefined> {
  // The plan's own identity may be all null, which a read would refuse.
  const { typeName, prior, config, identity } = call.request;
  const request = requestOf('apply', { typeName, prior, planned: plan.state, config, private: plan.private, identity });
  return rehearseApply(request, call.key, call.seen?.live, call.block);
}

/** `seen` is the object as a refresh has read it. */
export async function rehearseApply(
  request: Request<'apply'>,
  key: string,
  seen: JsonObject | undefined,
  block: Rehearses & FindsSchemas,
): Promise<Rehearsal | undefined> {
  const send = dryOnly(block.clusters.typed.ask);
  let update: SentUpdate | undefined;

  async function dryRunOn(
    known: JsonObject | undefined,
    write: ApiRequest,
    tries = 1,
  ): Promise<SentUpdate | undefined> {
    const live = known ?? objectIn(await send({ method: 'GET', path: pathOf(write) }));
    if (!live) return undefined;
    // The refresh may be older than a controller's last word on the status, which is no reason to refuse.
    const unversioned = { ...live, metadata: withField(live.metadata, 'resourceVersion', undefined) };
    const tried = await sendUpdate(send, write, unversioned, request, block);
    // What a controller has written since, such as a Deployment's revision, would pass for the update's doing.
    const overtaken = versionOf(objectIn(tried.reply) ?? live) !== versionOf(live);
    return overtaken && tries < MOST_TRIES ? dryRunOn(undefined, write, tries + 1) : tried;
  }

  const onWrite: Send = async (write) => {
    if (write.method === 'GET') return send(write);
    if (isUpdate(write)) update ??= await dryRunOn(seen, write);
    return stop();
  };
  const { provider, interceptions } = block.rehearsals;
  await interceptions.inTurn(key, onWrite, () => provider.call('apply', forProvider(request)));
  const result = update && objectIn(update.reply);
  const after = result && (await stateOf(result, attributesIn(request.planned) ?? {}, request, block));
  return update && { request, update, after };
}

/** The server's answer to a dry run of the write with which the provider begins this apply. */
export async function rehearseWrite(
  request: Request<'apply'>,
  key: string,
  block: Rehearses,
): Promise<Reply | undefined> {
  const send = dryOnly(block.clusters.typed.ask);
  let reply: Reply | undefined;
  const onRequest: Send = async (each) => {
    if (each.method === 'GET') return send(each);
    reply ??= await send({ ...each, headers: { ...each.headers, accept: 'application/json' } });
    return stop();
  };
  const { provider, interceptions } = block.rehearsals;
  await interceptions
    .inTurn(key, creatingAsDeclared(request, onRequest) ?? onRequest, () => provider.call('apply', request))
    .catch(() => {});
  return reply;
}

/** The state that a create would leave. The server answers only for a name that is free, so it is asked under another. */
export async function rehearseCreate(
  config: Attributes,
  found: Found,
  call: UpdateCall,
): Promise<Attributes | undefined> {
  const [{ name }, { typeName }] = [found.object, call.request];
  const alias = `${name.slice(0, 40).replace(/\W+$/, '')}-${randomBytes(4).toString('hex')}`;
  const plan = await call.planCreate(config);
  const created = attributesIn(plan.state) ?? {};
  const planned = withRawAt(created, NAME, alias);
  const request = requestOf('apply', {
    typeName,
    prior: dynamicValue(null),
    planned: dynamicValue(planned),
    config: dynamicValue(withRawAt(config, NAME, alias)),
    private: plan.private,
  });
  const reply = await rehearseWrite(request, typedId(typeName, plainJson(planned)), call.block);
  const result = reply && objectIn(reply);
  const named = result && parseObject(Buffer.from(toText(result).replaceAll(alias, name)));
  return named && stateOf(named, { ...created, id: call.prior.id ?? null }, call.request, call.block);
}

/** Only the provider knows which attributes it takes from the object, and which only Terraform keeps. */
export async function stateOf(
  result: JsonObject,
  planned: Attributes,
  { typeName, identity }: { typeName: string; identity?: Identity },
  block: Rehearses,
): Promise<Attributes | undefined> {
  const { provider, interceptions } = block.rehearsals;
  const showResult: Send = ({ method }) => Promise.resolve(method === 'GET' ? jsonReply(200, result) : stop());
  const known = plainJson(planned);
  const reading = requestOf('read', { typeName, state: dynamicValue(known as Attributes), identity });
  const read = await interceptions.inTurn(typedId(typeName, known), showResult, () => provider.call('read', reading));
  const state = read.diagnostics.some(isError) ? undefined : attributesIn(read.state);
  return state && correctedState(state, planned, result);
}
