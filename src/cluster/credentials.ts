import { readFile } from 'node:fs/promises';
import { codeOf } from '../errors';
import type { ClientCertificate, Connection } from './connection';
import { runExecPlugin } from './exec-plugin';
import type { ClusterOptions } from './options';

export interface Credential {
  readonly authorization?: string;
  readonly certificate?: ClientCertificate;
  readonly expires: number;
}

const TOKEN_FILE_LIFETIME = 60_000;
/** A failure is kept for this long, so that a client's retries do not each wait for a broken plugin. */
const FAILURE_LIFETIME = 5_000;

/** Hands out the current credential. Requests that arrive together share one run of the plugin. */
export class Credentials {
  private pending?: Promise<Credential>;
  private current?: Credential;
  private expires = 0;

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
    const { exec, certificate, token, tokenFile, basic } = this.connection;
    if (exec) {
      const { token: issued, ...rest } = await runExecPlugin(exec, this.options, this.closed);
      return { ...rest, authorization: bearer(issued) };
    }
    if (basic)
      return { certificate, authorization: `Basic ${Buffer.from(basic).toString('base64')}`, expires: Infinity };
    if (!tokenFile) return { certificate, authorization: bearer(token), expires: Infinity };
    const read = await readFile(tokenFile, 'utf8').catch((error: unknown) => {
      if (token) return token;
      throw new Error(`cannot read the token file ${tokenFile} (${codeOf(error)}). Check the path in the kubeconfig.`);
    });
    return { certificate, authorization: bearer(read), expires: Date.now() + TOKEN_FILE_LIFETIME };
  }
}

const bearer = (token?: string) => token && `Bearer ${token.trim()}`;
