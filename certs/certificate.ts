import { generateKeyPairSync, randomBytes, sign, X509Certificate } from 'node:crypto';
import asn1 from 'node-forge/lib/asn1.js';

export interface Certificate {
  /** PEM. Self-signed, so clients are also given it as their authority. */
  readonly cert: string;
  readonly key: string;
}

const HOUR = 3_600_000;
const ECDSA_WITH_SHA256 = '1.2.840.10045.4.3.2';
const COMMON_NAME = '2.5.4.3';
const SUBJECT_ALT_NAME = '2.5.29.17';
const EXTENDED_KEY_USAGE = '2.5.29.37';
const SERVER_AUTH = '1.3.6.1.5.5.7.3.1';
const IP_ADDRESS = 7;

type Node = ReturnType<typeof asn1.create>;
const { Class, Type } = asn1;
const primitive = (type: number, bytes: string) => asn1.create(Class.UNIVERSAL, type, false, bytes);
const sequence = (...nodes: Node[]) => asn1.create(Class.UNIVERSAL, Type.SEQUENCE, true, nodes);
const explicit = (tag: number, node: Node) => asn1.create(Class.CONTEXT_SPECIFIC, tag, true, [node]);
const oid = (id: string) => primitive(Type.OID, asn1.oidToDer(id).getBytes());
const time = (at: number) => primitive(Type.UTCTIME, asn1.dateToUtcTime(new Date(at)));
const der = (node: Node) => asn1.toDer(node).getBytes();
const extension = (id: string, value: Node) => sequence(oid(id), primitive(Type.OCTETSTRING, der(value)));

/** A certificate for 127.0.0.1. forge can only sign with RSA, which is slow, so it encodes and `node:crypto` signs. */
export function makeCertificate(): Certificate {
  const { publicKey, privateKey } = generateKeyPairSync('ec', { namedCurve: 'P-256' });
  const algorithm = sequence(oid(ECDSA_WITH_SHA256));
  const commonName = sequence(oid(COMMON_NAME), primitive(Type.UTF8, 'tfk'));
  const name = sequence(asn1.create(Class.UNIVERSAL, Type.SET, true, [commonName]));
  const loopback = asn1.create(Class.CONTEXT_SPECIFIC, IP_ADDRESS, false, '\x7f\x00\x00\x01');
  const signed = sequence(
    explicit(0, primitive(Type.INTEGER, '\x02')),
    // The first byte keeps the serial positive, which Go demands.
    primitive(Type.INTEGER, `\x01${randomBytes(15).toString('latin1')}`),
    algorithm,
    name,
    // The key dies with the process, so the expiry only has to outlast a standalone proxy.
    sequence(time(Date.now() - HOUR), time(Date.now() + 800 * 24 * HOUR)),
    name,
    asn1.fromDer(publicKey.export({ type: 'spki', format: 'der' }).toString('latin1')),
    explicit(
      3,
      sequence(
        extension(SUBJECT_ALT_NAME, sequence(loopback)),
        extension(EXTENDED_KEY_USAGE, sequence(oid(SERVER_AUTH))),
      ),
    ),
  );
  const signature = sign('sha256', Buffer.from(der(signed), 'latin1'), privateKey).toString('latin1');
  const certificate = sequence(signed, algorithm, primitive(Type.BITSTRING, `\x00${signature}`));
  return {
    cert: new X509Certificate(Buffer.from(der(certificate), 'latin1')).toString(),
    key: privateKey.export({ type: 'pkcs8', format: 'pem' }).toString(),
  };
}
