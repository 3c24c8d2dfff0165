import type { ApiRequest, Send } from '../../cluster/api';
import { refOf } from '../../identity/id';
import { fromPointer, valueAt, without } from '../../json/path';
import type { JsonObject } from '../../json/value';
import { attributesIn, dynamicValue, jsonIn } from '../../plugin/cty';
import type { Request } from '../../plugin/protocol';
import { withoutStorageClass } from '../../proxy/bodies';
import { unlessItThrows } from '../../reconcile/target';
import { sendAmended, type Amend, type Written } from '../../reconcile/typed-write';
import { Amender, withUnseenMetadata } from '../../rewrite/typed/amend';
import { asObject } from '../../rewrite/typed/attributes';
import { editsIn } from '../../rewrite/typed/edits';
import { Keeper } from '../../rewrite/typed/keep';
import { wantsNoClass } from '../../rewrite/typed/pitfalls';
import { shownIn } from '../../rewrite/typed/shown';
import { findingAt, type Finding } from '../../rewrite/view/finding';
import { follow } from '../../rewrite/walk/item-name';
import type { Place } from '../../rewrite/walk/place';
import { privateIn } from './private';
import { priorFor } from './state';
import { rootOf, type FindsSchemas } from './subject';

// A rehearsal and an apply send an update in the same way.

export interface SentUpdate extends Written {
  readonly live: JsonObject;
  /** Undefined without a schema. */
  readonly root?: Place;
  /** What the plan showed, and this write leaves out. */
  readonly unwritten: readonly Finding[];
}

export function forProvider(request: Request<'apply'>): Request<'apply'> {
  const [planned, prior] = [attributesIn(request.planned), attributesIn(request.prior)];
  const given = planned && prior && priorFor(planned, prior);
  return given && given !== prior ? { ...request, prior: dynamicValue(given) } : request;
}

/** Undefined if the provider's create sends all that is declared. */
export function creatingAsDeclared({ typeName, config }: Request<'apply'>, send: Send): Send | undefined {
  if (!wantsNoClass(typeName, jsonIn(config))) return undefined;
  return (each) => send(each.method === 'POST' && each.body ? { ...each, body: withoutStorageClass(each.body) } : each);
}

export function withoutTaken(object: JsonObject, request: { private: Uint8Array }, { shape }: Place): JsonObject {
  return (privateIn(request).taken ?? []).reduce((rest, pointer) => {
    const path = follow(fromPointer(pointer), rest, shape);
    return path ? (without(rest, path) as JsonObject) : rest;
  }, object);
}

/** Sends the provider's `write`, which it makes for this `request`, so that it changes what the plan showed. */
export async function sendUpdate(
  send: Send,
  write: ApiRequest,
  live: JsonObject,
  request: Request<'apply'>,
  block: FindsSchemas,
): Promise<SentUpdate> {
  const [prior, planned, declared] = [request.prior, request.planned, request.config].map(jsonIn);
  const [object, root] = [refOf(live), await rootOf(live, block)];
  const withMetadata: Amend = (next) => withUnseenMetadata(next, live, valueAt(prior, ['metadata', 0]));
  if (!root) return { ...(await sendAmended(send, write, live, [withMetadata])), live, unwritten: [] };

  const { shape } = root;
  const shown = shownIn(prior, planned, declared, shape);
  const edits = editsIn({ place: root, before: asObject(prior, shape), after: asObject(planned, shape), beside: live });
  let keeper = new Keeper('object', object, edits);
  const withIgnored: Amend = (next) => {
    keeper = new Keeper('object', object, edits);
    return withMetadata(keeper.keep(next, { ...live, status: null }, root) as JsonObject);
  };
  const [removing, keeping] = [new Amender(true), new Amender(false)];
  const ways: Amend[] = [
    (next) => withoutTaken(withIgnored(removing.object(next, live, shown, root)), request, root),
    (next) => withIgnored(keeping.object(next, live, shown, root)),
    withIgnored,
  ];
  const guarded = ways.map(
    (way): Amend =>
      (next) =>
        unlessItThrows(block.report, object, () => way(next)) ?? next,
  );

  const written = await sendAmended(send, write, live, guarded);
  const unmade = (written.fellBack ? removing.removed : []).map((place) => findingAt(object, place, 'left-behind'));
  return {
    ...written,
    live,
    root,
    unwritten: [...unmade, ...keeper.findings.filter(({ code }) => code === 'not-written')],
  };
}
