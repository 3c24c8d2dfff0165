import { withField } from '../json/build';
import { parseObject, toBytes } from '../json/text';
import { field, isObject, type Json, type JsonObject } from '../json/value';

// The private bytes of a typed resource and of a release are the provider's JSON, and tfk has one key in them.

const KEY = 'tfk';
const VERSION = 1;

interface Message {
  readonly private: Uint8Array;
}

/** Whatever is damaged, or of a later version, counts as absent. */
export function ownPartOf(message: Message): JsonObject | undefined {
  const stored = field(parseObject(Buffer.from(message.private)), KEY);
  const own = typeof stored === 'string' ? parseObject(Buffer.from(stored, 'base64')) : stored;
  return isObject(own) && own.version === VERSION ? own : undefined;
}

/** Helm provider 3 demands that each value be `base64`. Without `own`, the provider gets what it had written. */
export function withOwnPart<M extends Message>(message: M, own: object | undefined, form: 'json' | 'base64'): M {
  const all = parseObject(Buffer.from(message.private));
  const versioned = own && ({ version: VERSION, ...own } as Json);
  const stored = versioned && form === 'base64' ? toBytes(versioned).toString('base64') : versioned;
  return { ...message, private: all || stored ? toBytes(withField(all, KEY, stored)) : new Uint8Array() };
}
