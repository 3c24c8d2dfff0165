import { parseKeepingNumerals } from '../../json/text';
import { field, fieldsOf, isObject, type Json } from '../../json/value';
import { dynamicValue, wrap, type Raw, type Type } from '../../plugin/cty';
import { responseOf } from '../../plugin/protocol';
import type { Handler, Needs } from '../block';

const VERSION = 1n;
const ATTRIBUTES = 'computed_fields,field_manager,manifest,object,timeouts,wait,wait_for';

/**
 * The provider only turns a current state from JSON into msgpack. But first it checks the object against the cluster's
 * schema, and fails on a kind that has gone or a field whose type has changed.
 */
export const upgradeManifest: Handler<'upgrade', Needs<'ownAnswers'>> = async (request, forward, { ownAnswers }) => {
  const json = request.state?.json;
  const inState = json?.length ? parseKeepingNumerals(Buffer.from(json).toString()) : null;
  const attributes = fieldsOf(inState);
  const names = attributes.map(([name]) => name).toSorted();
  if (!ownAnswers.possible || request.version !== VERSION || names.join() !== ATTRIBUTES) return forward(request);
  const state = attributes.map(([name, value]): [string, Raw] => [
    name,
    name === 'manifest' || name === 'object' ? dynamic(value) : value,
  ]);
  return responseOf('upgrade', { state: dynamicValue(Object.fromEntries(state)) });
};

const dynamic = (json: Json): Raw =>
  isObject(json) ? wrap({ type: field(json, 'type') as Type, raw: field(json, 'value') ?? null }) : null;
