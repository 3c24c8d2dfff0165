import { valueAt } from '../../json/path';
import { field, textOf, type JsonObject, type Maybe } from '../../json/value';
import { attributesIn, plainJson } from '../../plugin/cty';
import type { DynamicValue } from '../../plugin/tfplugin_pb';
import type { Finding } from '../../rewrite/finding';
import { refOf } from '../../rewrite/intent';
import type { Place } from '../../rewrite/place';
import { selects } from '../../rewrite/rules';
import { asObject, typedPlace } from '../../rewrite/typed/attributes';
import { editsAmong, Keeper, withUnseenMetadata } from '../../rewrite/typed/keep';
import { typedKey, typedRef } from '../../rewrite/typed/key';
import { locate } from '../../reconcile/target';
import type { Keep } from '../../reconcile/typed-write';
import type { Subject } from '../../report/report';
import type { Needs } from '../block';
import type { ResourceKey } from '../objects';
import { typedExposure } from '../warnings';

export type FindsSchemas = Needs<'clusters' | 'config' | 'report'>;

export const jsonIn = (value: DynamicValue | undefined): Maybe => plainJson(attributesIn(value)) ?? undefined;

export const keyOf = (typeName: string, attributes: Maybe): string => typedKey(typeName, typedRef(attributes));

export const resourceKeyOf = (typeName: string, state: Maybe): ResourceKey => ({
  object: keyOf(typeName, state),
  resource: [typeName, field(state, 'id'), valueAt(state, ['metadata', 0, 'uid'])].map(textOf).join(' '),
});

export function subjectOf(live: JsonObject, block: Needs<'objects' | 'config'>): Subject {
  return {
    cluster: block.objects.server,
    object: refOf(live),
    writer: 'typed resource',
    exposure: typedExposure(block),
  };
}

export const hasRules = ({ config }: Needs<'config'>, live?: JsonObject): boolean =>
  config.ignore.some((rule) => rule.typed && (!live || selects(rule, refOf(live))));

/** Undefined without a schema, which the user is then told. */
export async function rootOf(live: JsonObject, block: FindsSchemas): Promise<Place | undefined> {
  const target = await locate(refOf(live), block.clusters.typed, block.report);
  return target && typedPlace(live, target.shape, block.config);
}

/** What an update must keep of the live object, and whether that can be anything. `unwritten` gets the edits that this leaves out. */
export async function keeping(
  live: JsonObject,
  prior: Maybe,
  block: FindsSchemas,
  unwritten?: Finding[],
): Promise<[Keep, boolean]> {
  const root = hasRules(block, live) ? await rootOf(live, block) : undefined;
  const keep: Keep = (next) => {
    const keeper = new Keeper('object', refOf(live));
    const kept = root ? (keeper.keep(next, { ...live, status: null }, root) as JsonObject) : next;
    if (root) unwritten?.push(...editsAmong(keeper.findings, asObject(prior, root.shape)));
    return withUnseenMetadata(kept, live, valueAt(prior, ['metadata', 0]));
  };
  const bare = {};
  return [keep, root !== undefined || keep(bare) !== bare];
}
