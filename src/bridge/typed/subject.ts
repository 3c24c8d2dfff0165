import { idOf, refOf, type ObjectRef } from '../../identity/id';
import { typedRef } from '../../identity/typed-kinds';
import { valueAt } from '../../json/path';
import { field, textOf, type JsonObject, type Maybe } from '../../json/value';
import { locate } from '../../reconcile/target';
import type { Subject } from '../../report/report';
import { typedPlace } from '../../rewrite/typed/attributes';
import type { Place } from '../../rewrite/walk/place';
import type { Needs } from '../block';
import type { ResourceKey } from '../objects';

export type FindsSchemas = Needs<'clusters' | 'config' | 'report'>;

export const typedId = (typeName: string, attributes: Maybe): string => idOf(typedRef(typeName, attributes));

export const resourceKeyOf = (typeName: string, state: Maybe): ResourceKey => ({
  object: typedId(typeName, state),
  resource: [typeName, field(state, 'id'), valueAt(state, ['metadata', 0, 'uid'])].map(textOf).join(' '),
});

export const subjectOf = (object: ObjectRef): Subject => ({ object, writer: 'typed resource' });

export const hasRules = ({ config }: Needs<'config'>): boolean => config.ignore.some((rule) => rule.typed);

/** Undefined without a schema, which the user is then told. */
export async function rootOf(live: JsonObject, block: FindsSchemas): Promise<Place | undefined> {
  const target = await locate(refOf(live), block.clusters.typed, block.report);
  return target && typedPlace(live, target.shape, block.config);
}
