import { fromBinary, toBinary } from '@bufbuild/protobuf';
import { withField } from '../json/build';
import { valueAt } from '../json/path';
import { parseObject, toBytes } from '../json/text';
import { textOf, type JsonObject } from '../json/value';
import { ClaimSchema, EnvelopeSchema, NamedSchema, SecretSchema } from './kubernetes_pb';

// A request's body is JSON, or from a newer typed client protobuf.

const PROTOBUF_MAGIC = 'k8s\0';

function protobufIn(body: Buffer): Uint8Array | undefined {
  const isProtobuf = body.toString('latin1', 0, PROTOBUF_MAGIC.length) === PROTOBUF_MAGIC;
  return isProtobuf ? fromBinary(EnvelopeSchema, body.subarray(PROTOBUF_MAGIC.length)).raw : undefined;
}

export function nameIn(body: Buffer): string {
  const raw = protobufIn(body);
  return textOf(raw ? fromBinary(NamedSchema, raw).metadata?.name : valueAt(parseObject(body), ['metadata', 'name']));
}

/** In JSON's form. Of protobuf it has the name, the annotations, the type and the data. */
export function secretIn(body: Buffer): JsonObject | undefined {
  const raw = protobufIn(body);
  if (!raw) return parseObject(body);
  const { metadata, type, data } = fromBinary(SecretSchema, raw);
  const encoded = Object.entries(data).map(([key, bytes]) => [key, Buffer.from(bytes).toString('base64')]);
  const { name = '', annotations = {} } = metadata ?? {};
  return { metadata: { name, annotations }, type, data: Object.fromEntries(encoded) as JsonObject };
}

/** The body of a claim, with the storage class that means "none". */
export function withoutStorageClass(body: Buffer): Buffer {
  const raw = protobufIn(body);
  if (!raw) {
    const claim = parseObject(body);
    return toBytes(withField(claim, 'spec', withField(claim?.spec, 'storageClassName', '')));
  }
  const [envelope, claim] = [
    fromBinary(EnvelopeSchema, body.subarray(PROTOBUF_MAGIC.length)),
    fromBinary(ClaimSchema, raw),
  ];
  if (claim.spec) claim.spec.storageClassName = '';
  envelope.raw = toBinary(ClaimSchema, claim);
  return Buffer.concat([Buffer.from(PROTOBUF_MAGIC), toBinary(EnvelopeSchema, envelope)]);
}
