import { create } from '@bufbuild/protobuf';
import { decode, encode, ExtData } from '@msgpack/msgpack';
import { LRUCache } from 'lru-cache';
import type { Step } from '../json/path';
import { escapeKey, PROTO, withKeysRestored } from '../json/proto-key';
import { exactInteger, parseNumber } from '../json/text';
import { isObject, type Json, type Maybe } from '../json/value';
import { DynamicValueSchema, type DynamicValue } from './tfplugin_pb';

// Terraform's values, as they travel in msgpack.

export type Type =
  | 'string'
  | 'number'
  | 'bool'
  | 'dynamic'
  | ['list' | 'set' | 'map', Type]
  | ['object', Record<string, Type>]
  | ['tuple', Type[]];

/** An `ExtData` is a value that is not known yet. A dynamic value is a pair: its type as JSON bytes, and itself. */
export type Raw = null | string | number | bigint | boolean | Uint8Array | ExtData | Raw[] | Attributes;
export interface Attributes {
  [name: string]: Raw;
}

export interface Value {
  readonly type: Type;
  readonly raw: Raw;
}

export const UNKNOWN = new ExtData(0, new Uint8Array([0]));
export const isUnknown = (raw: Raw | undefined): boolean => raw instanceof ExtData;

export function isAttributes(raw: Raw | undefined): raw is Attributes {
  return isObject(raw) && !(raw instanceof ExtData) && !(raw instanceof Uint8Array);
}

export const attributeOf = (value: Raw | undefined, name: string): Raw =>
  isAttributes(value) && Object.hasOwn(value, name) ? (value[name] ?? null) : null;

export function holdsUnknown(raw: Raw | undefined): boolean {
  return isUnknown(raw) || ((Array.isArray(raw) || isAttributes(raw)) && Object.values(raw).some(holdsUnknown));
}

function decodeValue(bytes: Uint8Array, rawStrings: boolean): Raw {
  const buffer = Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
  if (!buffer.includes(PROTO)) return decode(bytes, { useBigInt64: true, rawStrings }) as Raw;
  const keyDecoder = {
    canBeCached: () => true,
    decode: (_: Uint8Array, at: number, length: number) => escapeKey(buffer.toString('utf8', at, at + length)),
  };
  return withKeysRestored(decode(bytes, { useBigInt64: true, rawStrings, keyDecoder })) as Raw;
}

/** The attributes of a resource or a provider block. Undefined where Terraform sent null. */
export function attributesIn(value: DynamicValue | undefined, rawStrings = false): Attributes | undefined {
  const raw = value?.msgpack.length ? decodeValue(value.msgpack, rawStrings) : undefined;
  return isAttributes(raw) ? raw : undefined;
}

/** Without decoding it. */
export const isNull = (value: DynamicValue | undefined): boolean => (value?.msgpack.length ?? 0) <= 1;

/** A value that is in msgpack already, as in a saved plan or in private data. */
export const encodedValue = (msgpack: Uint8Array): DynamicValue => create(DynamicValueSchema, { msgpack });

export function dynamicValue(attributes: Attributes | null): DynamicValue {
  return encodedValue(encode(attributes, { useBigInt64: true, maxDepth: Infinity }));
}

/** Fifty Deployments have one type between them, of up to 100 kB. */
const types = new LRUCache<string, Type>({
  maxSize: 4 * 2 ** 20,
  sizeCalculation: (_, text) => text.length,
  memoMethod: (text) => JSON.parse(text) as Type,
});

export function unwrap(raw: Raw | undefined): Value {
  const [type, inner = null] = Array.isArray(raw) ? raw : [];
  if (!(type instanceof Uint8Array)) return { type: 'dynamic', raw: raw ?? null };
  return { type: types.memo(Buffer.from(type.buffer, type.byteOffset, type.length).toString()), raw: inner };
}

/** A dynamic value with its own type. */
export const concrete = (value: Value): Value => (value.type === 'dynamic' ? unwrap(value.raw) : value);

export const wrap = ({ type, raw }: Value): Raw =>
  type === 'dynamic' ? raw : [Buffer.from(JSON.stringify(type)), raw];

export const keysOf = (type: Type): string[] =>
  typeof type !== 'string' && type[0] === 'object' ? Object.keys(type[1]) : [];

export function childType(type: Type, step: Step): Type {
  if (typeof type === 'string') return 'dynamic';
  if (type[0] === 'object') return (Object.hasOwn(type[1], step) && type[1][step]) || 'dynamic';
  return type[0] === 'tuple' ? (type[1][Number(step)] ?? 'dynamic') : type[1];
}

/** What is not known yet becomes null. */
export function toJson({ type, raw }: Value): Json {
  if (raw instanceof ExtData || raw instanceof Uint8Array) return null;
  if (Array.isArray(raw)) {
    if (type === 'dynamic' && raw[0] instanceof Uint8Array) return toJson(unwrap(raw));
    return raw.map((item, index) => toJson({ type: childType(type, index), raw: item }));
  }
  if (isAttributes(raw)) {
    const entries = Object.entries(raw).map(([key, each]) => [key, toJson({ type: childType(type, key), raw: each })]);
    return Object.fromEntries(entries) as Json;
  }
  if (typeof raw === 'bigint') return exactInteger(raw);
  // A number that no float holds exactly, such as 0.1, travels as text.
  return type === 'number' && typeof raw === 'string' ? parseNumber(raw) : raw;
}

/** For attributes whose type holds no numbers that matter. */
export const plainJson = (raw: Raw | undefined): Json => toJson({ type: 'dynamic', raw: raw ?? null });

export const jsonIn = (value: DynamicValue | undefined): Maybe => plainJson(attributesIn(value)) ?? undefined;
