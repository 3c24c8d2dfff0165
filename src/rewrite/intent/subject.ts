import { isSecret, refOf } from '../../identity/id';
import { mapFields, withField } from '../../json/build';
import { field, type JsonObject, type Maybe } from '../../json/value';
import { formerOwners } from '../ownership/former-owners';
import { Owners } from '../ownership/owners';
import { computedPaths } from '../schema/computed';
import { placeAtRoot, type Place } from '../walk/place';
import { alwaysIgnored } from './built-in';
import type { Intent } from './intent';
import { cursorsFor } from './rules';
import { foldSecret } from './secret';

const SERVER_METADATA = new Set([
  'uid',
  'creationTimestamp',
  'resourceVersion',
  'generation',
  'selfLink',
  'managedFields',
]);

export const versionOf = (object: JsonObject): Maybe => field(object.metadata, 'resourceVersion');

/** An object without the bookkeeping that the provider strips too. */
export function contentOf(object: JsonObject): JsonObject {
  const metadata = mapFields(object.metadata, (value, key) => (SERVER_METADATA.has(key) ? undefined : value));
  return withField({ ...object, metadata }, 'status', undefined);
}

export function withBookkeeping(content: JsonObject, live: JsonObject): JsonObject {
  const bookkeeping = mapFields(live.metadata, (value, key) => (SERVER_METADATA.has(key) ? value : undefined));
  const metadata = { ...mapFields(content.metadata, (value) => value), ...bookkeeping };
  return withField({ ...content, metadata }, 'status', live.status);
}

export function rootPlace(intent: Intent, live: Maybe): Place {
  const { declared, shape } = intent;
  const owners = Owners.of(live, intent.fieldManager, intent.people);
  const root = placeAtRoot(shape, owners);
  // A Secret that is declared without values, as by generated code, leaves them to others, also in a takeover.
  const hasValues = [declared, intent.prior].some((each) => each?.data || each?.stringData);
  const values = declaresSecret(intent) && !hasValues && !owners.field('data').terraform ? [{ path: ['data'] }] : [];
  return {
    ...root,
    owners: owners.withFormer(formerOwners(foldedManifest(intent), live, root)),
    rules: cursorsFor(refOf(declared), [...intent.ignore, ...alwaysIgnored(declared), ...values]),
    computed: computedPaths(intent.computedFields, shape, declared, live),
  };
}

export const declaresSecret = (intent: Intent): boolean => isSecret(refOf(intent.declared));

/** The manifest as it compares with a live object: a Secret has its `stringData` in `data`. */
export const foldedManifest = (intent: Intent): JsonObject =>
  declaresSecret(intent) ? foldSecret(intent.declared) : intent.declared;
