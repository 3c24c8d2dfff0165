import { isInteger, parse, stringify } from 'lossless-json';
import { isObject, type Json, type JsonObject } from './value';
import { escapeKey, PROTO, withKeysRestored } from './proto-key';

// Exact parsing is ten times slower, so it is kept for text with a number that may be beyond 2^53.
const LONG_NUMBER = /[:,[]\s*-?\d{16}/;

/** One representation for each integer, so that `===` compares them. */
export function exactInteger(value: bigint): number | bigint {
  return Number.isSafeInteger(Number(value)) ? Number(value) : value;
}

export const parseNumber = (text: string): number | bigint =>
  isInteger(text) ? exactInteger(BigInt(text)) : Number(text);

function parseExactly(text: string, number: (numeral: string) => Json = parseNumber): unknown {
  if (!text.includes(PROTO)) return parse(text, null, number);
  const escaped = text.replace(/(?<=[{,]\s*)"__proto__"(?=\s*:)/g, JSON.stringify(escapeKey(PROTO)));
  return withKeysRestored(parse(escaped, null, number));
}

/** Undefined for anything but a JSON object. A parser's own error would quote the text, which may be a Secret. */
export function parseObject(bytes: Buffer): JsonObject | undefined {
  const text = bytes.toString();
  try {
    const value: unknown = LONG_NUMBER.test(text) ? parseExactly(text) : JSON.parse(text);
    return isObject(value) ? value : undefined;
  } catch {
    return undefined;
  }
}

/** Each number but a short integer stays text, for Terraform's own numbers have more digits than a float. */
export function parseKeepingNumerals(text: string): Json {
  if (!/[:,[]\s*-?(\d{16}|\d+[.eE])/.test(text)) return JSON.parse(text) as Json;
  return parseExactly(text, (numeral) => (/^-?\d{1,15}$/.test(numeral) ? Number(numeral) : numeral)) as Json;
}

export const toText = (value: Json): string => stringify(value) ?? 'null';
export const toBytes = (value: Json): Buffer => Buffer.from(toText(value));
