import { generateKeyPairSync } from 'node:crypto';
import forge from 'node-forge';

export interface Identity {
  cert: string;
  key: string;
}

export const rsaKey = () =>
  generateKeyPairSync('rsa', { modulusLength: 2048 }).privateKey.export({ type: 'pkcs1', format: 'pem' }).toString();

/** A certificate for loopback and `cluster.test`. Without an issuer, it is an authority. */
export function issue(name: string, issuer?: Identity, group?: string): Identity {
  const key = rsaKey();
  const privateKey = forge.pki.privateKeyFromPem(key);
  const cert = forge.pki.createCertificate();
  cert.publicKey = forge.pki.setRsaPublicKey(privateKey.n, privateKey.e);
  cert.serialNumber = `01${forge.util.bytesToHex(forge.random.getBytesSync(8))}`;
  cert.validity = { notBefore: new Date(Date.now() - 3_600_000), notAfter: new Date(Date.now() + 86_400_000) };
  cert.setSubject(
    [{ shortName: 'CN', value: name }, ...(group ? [{ shortName: 'O', value: group }] : [])].map((each) => ({
      ...each,
      valueTagClass: forge.asn1.Type.UTF8 as number,
    })),
  );
  cert.setIssuer((issuer ? forge.pki.certificateFromPem(issuer.cert) : cert).subject.attributes);
  const altNames = [
    { type: 7, ip: '127.0.0.1' },
    { type: 2, value: 'cluster.test' },
  ];
  cert.setExtensions([issuer ? { name: 'subjectAltName', altNames } : { name: 'basicConstraints', cA: true }]);
  cert.sign(issuer ? forge.pki.privateKeyFromPem(issuer.key) : privateKey, forge.md.sha256.create());
  return { cert: forge.pki.certificateToPem(cert), key };
}
