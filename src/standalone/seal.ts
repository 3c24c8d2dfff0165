import { createHmac } from 'node:crypto';
import { isSecret, refOf } from '../identity/id';
import { mapFields, withField } from '../json/build';
import { valueAt } from '../json/path';
import { field, textOf, type JsonObject } from '../json/value';
import { LAST_APPLIED } from '../rewrite/intent/built-in';
import { HASH_PREFIX, toBase64 } from '../rewrite/intent/secret';

const hash = (salt: string, value: string) => HASH_PREFIX + createHmac('sha256', salt).update(value).digest('hex');

type SecretMap = 'data' | 'stringData' | 'annotations';

function mapSecretValues(
  object: JsonObject,
  change: (value: string, within: SecretMap, key: string) => string,
): JsonObject {
  if (!isSecret(refOf(object))) return object;
  return mapFields(object, (map, name) => {
    if (name === 'data' || name === 'stringData')
      return mapFields(map, (value, key) => change(textOf(value), name, key));
    const lastApplied = name === 'metadata' && textOf(valueAt(map, ['annotations', LAST_APPLIED]));
    if (!lastApplied) return map;
    const changed = change(lastApplied, 'annotations', LAST_APPLIED);
    return withField(map, 'annotations', withField(field(map, 'annotations'), LAST_APPLIED, changed));
  });
}

/** A manifest that may be stored: a Secret has salted hashes in place of its values. */
export function seal(declared: JsonObject, salt: string): JsonObject {
  return mapSecretValues(declared, (value) => hash(salt, value));
}

/** Where a hash matches the live value, that was the declared one. Elsewhere the hash stays, and differs as drift. */
export function unseal(sealed: JsonObject, salt: string, live: JsonObject): JsonObject {
  return mapSecretValues(sealed, (hashed, within, key) => {
    const found = textOf(valueAt(live, within === 'annotations' ? ['metadata', within, key] : ['data', key]));
    const candidate = within === 'stringData' ? Buffer.from(found, 'base64').toString() : found;
    if (hash(salt, candidate) === hashed) return candidate;
    return within === 'data' ? toBase64(hashed) : hashed;
  });
}
