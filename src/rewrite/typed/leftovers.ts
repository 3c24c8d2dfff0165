import type { Path } from '../../json/path';
import { equal, field, fieldsOf, isAbsent, isObject, isZero, itemsOf, type Json, type Maybe } from '../../json/value';
import { enterField, enterItem, type Place } from '../place';
import { itemShape } from '../shape';
import { asObject, fieldFor, isNestedBlock } from './attributes';

// The provider takes some blocks from the state when the configuration has none, so removing `resources` removes nothing.

/** Only to spare an unchanged resource a request: the server judges all that is not here. */
const USUALLY_DEFAULT =
  /^(metadata|status|timeouts|selector|cluster_ips|ip_families|claim_ref|session_affinity_config|default_request|data)$/;
const DEFAULT_VALUES = new Set<Json>(
  'RollingUpdate 25% 1 0 Retain Max Pods 4 Percent 100 15 300 Resource cpu Utilization 80'.split(' '),
);
const isDefault = (name: string, value: Json): boolean =>
  /strategy|rolling_update|retention_policy|behavior|scale_|metric/.test(name) &&
  leavesOf(value).every((leaf) => isZero(leaf) || DEFAULT_VALUES.has(typeof leaf === 'number' ? String(leaf) : leaf));
const leavesOf = (value: Json): Json[] =>
  typeof value === 'object' && value !== null ? Object.values(value).flatMap(leavesOf) : [value];

/** The blocks and maps that the plan holds and the configuration does not, by their path in the attributes. */
export function undeclaredNestedBlocks(config: Maybe, planned: Maybe, path: Path = []): Path[] {
  if (Array.isArray(planned))
    return planned.flatMap((item, index) => undeclaredNestedBlocks(itemsOf(config)[index], item, [...path, index]));
  if (!isObject(config)) return [];
  return fieldsOf(planned).flatMap(([name, value]) => {
    const declared = field(config, name);
    if (typeof value !== 'object' || leavesOf(value).every(isZero)) return [];
    if (!isAbsent(declared) && !equal(declared, [])) return undeclaredNestedBlocks(declared, value, [...path, name]);
    // A pod's requests default to its limits.
    const copied = name === 'requests' && equal(value, field(planned, 'limits'));
    return USUALLY_DEFAULT.test(name) || isDefault(name, value) || copied ? [] : [[...path, name]];
  });
}

/** Where a path in the attributes leads in the object. */
export function placeOf([step, ...rest]: Path, value: Maybe, place: Place): Place {
  if (step === undefined) return place;
  if (typeof step === 'string')
    return placeOf(rest, field(value, step), enterField(place, fieldFor(step, place.shape)));
  if (isNestedBlock(value, place.shape)) return placeOf(rest, itemsOf(value)[0], place);
  const items = itemsOf(value).map((item) => asObject(item, itemShape(place.shape)) ?? null);
  return placeOf(rest, itemsOf(value)[step], enterItem(place, step, items[step], items));
}
