import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import tls from 'node:tls';

const FILES = [
  '/etc/ssl/certs/ca-certificates.crt',
  '/etc/pki/tls/certs/ca-bundle.crt',
  '/etc/ssl/ca-bundle.pem',
  '/etc/pki/tls/cacert.pem',
  '/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem',
  '/etc/ssl/cert.pem',
];
const FOLDERS = ['/etc/ssl/certs', '/etc/pki/tls/certs'];
const CERTIFICATE = /-----BEGIN CERTIFICATE-----[^-]+-----END CERTIFICATE-----/g;

/** There Go asks the operating system, and reads no variable. */
const HAS_OWN_STORE = process.platform === 'darwin' || process.platform === 'win32';
/** From Node 22.15 on. */
const { getCACertificates } = tls as { getCACertificates?: (store: 'system') => string[] };

export const CAN_READ_SYSTEM_ROOTS = !HAS_OWN_STORE || getCACertificates !== undefined;

function unlessUnreadable<T>(read: () => T[]): T[] {
  try {
    return read();
  } catch {
    return [];
  }
}

/** The authorities that Go trusts when no CA is set. Each variable replaces the usual places, and does not add to them. */
export function systemRoots(env: NodeJS.ProcessEnv): string[] {
  if (HAS_OWN_STORE) return [...tls.rootCertificates, ...(getCACertificates?.('system') ?? [])];
  const read = (path: string) => unlessUnreadable(() => [readFileSync(path, 'latin1')]);
  const bundle = (env.SSL_CERT_FILE ? [env.SSL_CERT_FILE] : FILES).flatMap(read).slice(0, 1);
  const folders = env.SSL_CERT_DIR ? env.SSL_CERT_DIR.split(':') : FOLDERS;
  const loose = folders.flatMap((folder) =>
    unlessUnreadable(() => readdirSync(folder).map((name) => join(folder, name))),
  );
  return [...new Set([...bundle, ...loose.flatMap(read)].flatMap((text) => text.match(CERTIFICATE) ?? []))];
}
