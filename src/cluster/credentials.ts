import { createPrivateKey, X509Certificate } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { cannot } from '../errors';
import type { ClientCertificate } from './authentication';
import type { Connection } from './connection';
import { runExecPlugin } from './exec-plugin';
import type { ClusterOptions } from './options';

export interface Credential {
  readonly authorization?: string;
  readonly certificate?: ClientCertificate;
  readonly expires: number;
}

const TOKEN_FILE_LIFETIME = 60_000;
const CERTIFICATE_FILE_LIFETIME = 1000;
/** A failure is kept for this long, so that a client's retries do not each wait for a broken plugin. */
const FAILURE_LIFETIME = 5_000;

/** Hands out the current credential. Requests that arrive together share one run of the plugin. */
export class Credentials {
  private pending?: Promise<Credential>;
  private current?: Credential;
  private expires = 0;
  private certificate?: ClientCertificate;

  constructor(
    private readonly connection: Connection,
    private readonly options: ClusterOptions,
    private readonly closed: AbortSignal,
  ) {}

  get(): Promise<Credential> {
    if (this.pending && Date.now() < this.expires) return this.pending;
    this.expires = Infinity;
    this.current = undefined;
    this.pending = this.obtain();
    this.pending.then(
      (credential) => ([this.current, this.expires] = [credential, credential.expires]),
      () => (this.expires = Date.now() + FAILURE_LIFETIME),
    );
    return this.pending;
  }

  /** After a 401: another credential, if there is one to be had. */
  async replace(rejected: Credential): Promise<Credential | undefined> {
    if (this.current === rejected) this.expires = 0;
    const next = await this.get();
    const same = next.authorization === rejected.authorization && next.certificate?.cert === rejected.certificate?.cert;
    return same ? undefined : next;
  }

  private async obtain(): Promise<Credential> {
    const { exec, certificateFiles, tokenFile } = this.connection;
    if (exec) {
      const { token: issued, ...rest } = await runExecPlugin(exec, this.options, this.closed);
      return { ...rest, authorization: bearer(issued) };
    }
    const renewed = certificateFiles && (await readPair(certificateFiles).catch(() => undefined));
    this.certificate = renewed ?? this.certificate ?? this.connection.certificate;
    const lifetime = certificateFiles ? CERTIFICATE_FILE_LIFETIME : tokenFile ? TOKEN_FILE_LIFETIME : Infinity;
    return { certificate: this.certificate, authorization: await this.authorization(), expires: Date.now() + lifetime };
  }

  private async authorization(): Promise<string | undefined> {
    const { token, tokenFile, basic } = this.connection;
    if (basic) return `Basic ${Buffer.from(basic).toString('base64')}`;
    if (!tokenFile) return bearer(token);
    const read = await readFile(tokenFile, 'utf8').catch((error: unknown) => {
      if (token) return token;
      throw cannot(`read the token file ${tokenFile}`, error, 'Check the path in the kubeconfig.');
    });
    return bearer(read.trim() || token);
  }
}

/** Undefined while a renewal has written only one of the two files. */
async function readPair(paths: ClientCertificate): Promise<ClientCertificate | undefined> {
  const [cert, key] = await Promise.all([readFile(paths.cert, 'utf8'), readFile(paths.key, 'utf8')]);
  return new X509Certificate(cert).checkPrivateKey(createPrivateKey(key)) ? { cert, key } : undefined;
}

const bearer = (token?: string) => token && `Bearer ${token.trim()}`;
