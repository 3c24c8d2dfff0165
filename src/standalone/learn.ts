import { fromEntries, mapFields, unlessEmpty, withField } from '../json/build';
import {
  equal,
  field,
  fieldsOf,
  isAbsent,
  isHollow,
  isObject,
  itemsOf,
  textOf,
  type Json,
  type JsonObject,
  type Maybe,
} from '../json/value';
import type { Intent } from '../rewrite/intent/intent';
import { CHANGED_VALUE, HASH_PREFIX } from '../rewrite/intent/secret';
import { contentOf, declaresSecret, rootPlace, withBookkeeping } from '../rewrite/intent/subject';
import { ownedPart } from '../rewrite/ownership/owned';
import { fieldShape, itemShape, type Shape } from '../rewrite/schema/shape';
import { align, itemAt } from '../rewrite/walk/align';

// The standalone proxy sees no manifest and no plan. It has to work both out from the provider's write.

export interface ProviderWrite {
  /** The intent's `declared` is the whole body, and its `prior` the last intent that was learnt. */
  readonly sent: Intent;
  readonly live?: JsonObject;
  /** What the provider last read. */
  readonly served?: JsonObject;
}

/** Takes out of an update what the provider only repeats from its last read. */
export function learnIntent({ sent, live, served }: ProviderWrite): Intent {
  if (!live) return sent;
  const owned = ownedPart(contentOf(live), rootPlace(sent, live));
  const prior = sent.prior ?? (isObject(owned) ? owned : undefined);
  const { apiVersion, kind, metadata } = sent.declared;
  const identity = mapFields(metadata, (value, key) => (key === 'name' || key === 'namespace' ? value : undefined));
  const rest = withoutEchoes(sent.declared, [prior], served, sent.shape);
  const declared = fromEntries([
    ...fieldsOf(rest),
    ['apiVersion', apiVersion],
    ['kind', kind],
    ['metadata', fromEntries([...fieldsOf(field(rest, 'metadata')), ...fieldsOf(identity)])],
  ]);
  return { ...sent, prior, declared: declaresSecret(sent) ? withoutSecretEchoes(declared, live) : declared };
}

/**
 * The provider repeats by position, so `priors` has the prior value at this position, and that of the same list item.
 * An atomic value is written whole, and so stays whole.
 */
function withoutEchoes(sent: Json, priors: Maybe[], served: Maybe, shape: Shape, keys: readonly string[] = []): Json {
  if (Array.isArray(sent) && shape.keys) {
    const lists = priors.map(itemsOf).map((items) => ({ items, alignment: align(sent, items, shape) }));
    return sent.map((item, index) => {
      const before = new Set(lists.flatMap(({ items, alignment }) => [items[index], itemAt(items, alignment[index])]));
      return withoutEchoes(item, [...before], itemsOf(served)[index], itemShape(shape), shape.keys);
    });
  }
  if (!isObject(sent) || shape.form !== 'struct' || shape.atomic) return sent;
  return mapFields(sent, (value, key) => {
    const before = priors.map((prior) => field(prior, key));
    const wasDeclared = !before.every(isAbsent) || keys.includes(key);
    if (!wasDeclared && equal(value, field(served, key))) return undefined;
    const kept = withoutEchoes(value, before, field(served, key), fieldShape(shape, key));
    // A struct of which only echoes remain is not declared, or no longer.
    const declaredEmpty = wasDeclared && before.every(isHollow);
    return !declaredEmpty && isObject(kept) && fieldsOf(value).length > 0 ? unlessEmpty(kept) : kept;
  });
}

/**
 * A key in both maps is `stringData`'s, repeated under `data`. And under `computed_fields` the provider plans to keep
 * what it was shown, which for a drifted value is a mask that may never be written.
 */
function withoutSecretEchoes(secret: JsonObject, live: JsonObject): JsonObject {
  const isMask = (text: string) => text === CHANGED_VALUE || text.startsWith(HASH_PREFIX);
  const stringData = mapFields(secret.stringData, (value) => (isMask(textOf(value)) ? undefined : value));
  const data = mapFields(fromEntries([...fieldsOf(secret.stringData), ...fieldsOf(secret.data)]), (value, key) => {
    if (field(stringData, key) !== undefined) return undefined;
    const held = field(secret.stringData, key) !== undefined || isMask(Buffer.from(textOf(value), 'base64').toString());
    return held ? field(live.data, key) : value;
  });
  const declaredEmpty = secret.data !== undefined && fieldsOf(secret.data).length === 0;
  return withField(
    withField(secret, 'data', declaredEmpty ? data : unlessEmpty(data)),
    'stringData',
    secret.stringData && stringData,
  );
}

/** The answer that the plan behind a write allows: all that was sent, and more only where the plan had to be unknown. */
export function conformToWrite({ sent, served }: ProviderWrite, shown: JsonObject): JsonObject {
  const conform = (body: Json, live: Maybe, read: Maybe, shape: Shape, isNew: boolean): Json => {
    if (Array.isArray(body)) {
      const before = itemsOf(read);
      return body.map((item, i) =>
        conform(item, itemsOf(live)[i], before[i], itemShape(shape), isNew || i >= before.length),
      );
    }
    if (!isObject(body)) return body;
    const planned = mapFields(body, (value, key) =>
      conform(value, field(live, key), field(read, key), fieldShape(shape, key), isNew),
    );
    return isNew && shape.form === 'struct' ? fromEntries([...fieldsOf(live), ...fieldsOf(planned)]) : planned;
  };
  return withBookkeeping(
    mapFields(conform(sent.declared, shown, served, sent.shape, !served), (value) => value),
    shown,
  );
}
