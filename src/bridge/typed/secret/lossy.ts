import { isUtf8 } from 'node:buffer';
import { textOf } from '../../../json/value';
import { isAttributes, plainJson, type Attributes, type Raw } from '../../../plugin/cty';

export const TYPED_SECRETS = ['kubernetes_secret', 'kubernetes_secret_v1'];
export const REPLACEMENT = '\uFFFD';

/** A value of a typed Secret that a saved plan cannot carry. */
export interface LossyValue {
  readonly secret: string;
  readonly key: string;
  /** What JSON makes of it. */
  readonly text: string;
  readonly base64: string;
  /** tfk gave Terraform `text` in its place. */
  readonly standsIn: boolean;
}

/** Bytes as Go's JSON encoder writes them: each byte that is not part of a character becomes U+FFFD. */
export function lossyText(bytes: Uint8Array): string {
  const buffer = Buffer.from(bytes);
  if (isUtf8(buffer)) return buffer.toString();
  let text = '';
  for (let at = 0; at < buffer.length;) {
    const length = [1, 2, 3, 4].find((size) => isUtf8(buffer.subarray(at, at + size)));
    text += length ? buffer.toString('utf8', at, at + length) : REPLACEMENT;
    at += length ?? 1;
  }
  return text;
}

/** Turns a value that was decoded with raw strings into one with text. */
export function withLossyText(raw: Raw): Raw {
  if (raw instanceof Uint8Array) return lossyText(raw);
  if (Array.isArray(raw)) return raw.map(withLossyText);
  return isAttributes(raw)
    ? Object.fromEntries(Object.entries(raw).map(([key, each]) => [key, withLossyText(each)]))
    : raw;
}

export function bytesIn(map: Raw | undefined): [string, Uint8Array][] {
  const entries = isAttributes(map) ? Object.entries(map) : [];
  return entries.filter((entry): entry is [string, Uint8Array] => entry[1] instanceof Uint8Array);
}

/** `namespace/name`, from a typed Secret's state. */
export const secretId = (state: Attributes | undefined): string => textOf(plainJson(withLossyText(state?.id ?? null)));

export const WAY_OUT =
  'Declare the key in binary_data, which carries any bytes. With Terraform 1.10 or later, an apply that refreshes and has no saved plan works too.';
