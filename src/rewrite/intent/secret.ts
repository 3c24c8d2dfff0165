import { fromEntries, mapFields, unlessEmpty, withField } from '../../json/build';
import type { Path } from '../../json/path';
import { field, fieldsOf, textOf, type JsonObject, type Maybe } from '../../json/value';
import type { Shape } from '../schema/shape';
import type { Finding } from '../view/finding';
import { enterField, type Place } from '../walk/place';
import type { Intent } from './intent';
import type { RuleCursor } from './rules';

// The API server folds `stringData` into `data` and never returns it, which no schema tells. So the general rule runs
// on the folded Secret, and its results are unfolded.

/** Stands in the plan for a value that someone else wrote. */
export const CHANGED_VALUE = '(changed outside Terraform)';

/** Starts what the standalone proxy remembers in place of a value. */
export const HASH_PREFIX = 'hmac-sha256:';

export const TOKEN_SECRET = 'kubernetes.io/service-account-token';
export const ACCOUNT_ANNOTATION = 'kubernetes.io/service-account.name';

export const toBase64 = (text: string): string => Buffer.from(text).toString('base64');
const keysOf = (secret: Maybe, map: 'data' | 'stringData') => fieldsOf(field(secret, map)).map(([key]) => key);

export function foldSecret(secret: JsonObject): JsonObject {
  const { stringData, ...rest } = secret;
  const folded = mapFields(stringData, (value) => toBase64(textOf(value)));
  return unlessEmpty(folded) ? { ...rest, data: fromEntries([...fieldsOf(rest.data), ...fieldsOf(folded)]) } : rest;
}

/** Makes ignore rules and computed fields, which name either map, hold for the folded keys. */
export function foldPlace(root: Place, secret: JsonObject): Place {
  const folded = keysOf(secret, 'stringData');
  const own = keysOf(secret, 'data').filter((key) => !folded.includes(key));
  const computed = root.computed.flatMap((path) => {
    if (path[0] !== 'data' && path[0] !== 'stringData') return [path];
    return (path.length > 1 ? path.slice(1) : path[0] === 'data' ? own : folded).map((key) => ['data', key]);
  });
  const rules = root.rules.map(({ rule, steps }): RuleCursor => {
    return { rule, steps: steps[0] === 'stringData' ? ['data', ...steps.slice(1)] : steps };
  });
  // Where the provider accepts any `data`, such as the token that a controller adds, it behaves like a struct.
  const open = secret.data === undefined || root.computed.some((path) => path.join() === 'data');
  const data: Shape = { form: open ? 'struct' : 'map', element: { form: 'string' } };
  const fields = new Map([...(root.shape.fields ?? []), ['data', data]]);
  return { ...root, computed, rules, shape: { ...root.shape, fields } };
}

/** Gives the provider `stringData` back, and keeps each drifted value out of the plan. */
export function unfoldView(shown: JsonObject, intent: Intent, root: Place, drifted: Set<string>): JsonObject {
  const secret = intent.declared;
  const changed = intent.refreshOnly ? undefined : CHANGED_VALUE;
  const isFolded = (key: string) => field(secret.stringData, key) !== undefined;
  const data = mapFields(shown.data, (value, key) => {
    if (!isFolded(key)) return drifted.has(key) ? changed && toBase64(changed) : value;
    if (secret.data !== undefined) return field(secret.data, key);
    return value === toBase64(textOf(field(secret.stringData, key))) ? value : undefined;
  });
  const stringData = mapFields(secret.stringData, (value, key) => {
    if (!drifted.has(key)) return value;
    return field(shown.data, key) === undefined ? undefined : changed;
  });
  // A key that an apply would remove shows in the plan only from a map that is declared.
  const removed = [...drifted].filter((key) => secret.data === undefined && !isFolded(key));
  const echo = fromEntries([...fieldsOf(stringData), ...removed.map((key) => [key, changed] as const)]);
  const computed = root.computed.some((path) => path.join() === 'stringData');
  return withField(
    withField(shown, 'data', secret.data === undefined ? unlessEmpty(data) : data),
    'stringData',
    secret.stringData === undefined || computed ? undefined : echo,
  );
}

/** A finding about a folded key names the map in which the user wrote it. */
export function unfoldFindings(findings: readonly Finding[], ...manifests: Maybe[]): Finding[] {
  return findings.map((finding) => {
    const [map, key] = finding.path;
    const folded = map === 'data' && manifests.some((each) => keysOf(each, 'stringData').includes(String(key)));
    return folded ? { ...finding, path: finding.path.with(0, 'stringData'), steps: undefined } : finding;
  });
}

/** Where a state's object holds `CHANGED_VALUE`. A plan may not keep it: an output could read it. */
export function maskedPaths(object: Maybe): Path[] {
  const masked = fieldsOf(field(object, 'data')).filter(([, value]) => value === toBase64(CHANGED_VALUE));
  return masked.map(([key]) => ['data', key]);
}

/**
 * Keys are written through `data`, so that Terraform owns them and a later apply can remove them. A key that someone
 * else holds stays in `stringData`, which overwrites without a conflict, as it does under plain Terraform.
 */
export function unfoldWrite(body: JsonObject, secret: JsonObject, live: Maybe, root: Place): JsonObject {
  const owners = (key: string) => enterField(enterField(root, 'data'), key).owners;
  const stringData = mapFields(secret.stringData, (value, key) => {
    const sent = field(body.data, key);
    const changes = sent === toBase64(textOf(value)) && sent !== field(field(live, 'data'), key);
    return changes && owners(key).other ? value : undefined;
  });
  if (!unlessEmpty(stringData)) return body;
  const data = mapFields(body.data, (value, key) => (field(stringData, key) === undefined ? value : undefined));
  return { ...body, data, stringData };
}
