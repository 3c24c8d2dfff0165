import { codeOf, messageOf } from '../errors';

/** No answer came from the API server. */
export class ClusterError extends Error {
  constructor(
    message: string,
    /** The request may have reached the server all the same. */
    readonly mayHaveArrived = false,
    readonly code = '',
  ) {
    super(message);
  }
}

const BROKEN = /^(ECONNRESET|EPIPE|UND_ERR_SOCKET|UND_ERR_RES_CONTENT_LENGTH_MISMATCH)$/;

export const isBrokenConnection = (error: unknown): boolean => BROKEN.test(codeOf(error));

export function explainFailure(error: unknown, server: string, timeout: number): ClusterError {
  if (error instanceof ClusterError) return error;
  const code = codeOf(error);
  const cause = messageOf(error) || code;
  if (isBrokenConnection(error)) {
    return new ClusterError(
      `the connection to ${server} broke (${code}). Check the API server, and run again.`,
      true,
      code,
    );
  }
  if (/^UND_ERR_(HEADERS|BODY)_TIMEOUT$/.test(code)) {
    const next = 'Check the API server and its webhooks, or raise --request-timeout';
    return new ClusterError(`${server} did not answer within ${timeout} s. ${next}.`, true);
  }
  if (code === 'UND_ERR_RES_EXCEEDED_MAX_SIZE') {
    return new ClusterError(`an answer from ${server} is larger than tfk's limit. Ask for fewer objects at once.`);
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    const next = 'Check the CA certificate and the server name in the provider block or the kubeconfig';
    return new ClusterError(`the certificate of ${server} is not trusted (${cause}). ${next}.`);
  }
  if (/^ERR_(OSSL|SSL)_/.test(code)) {
    return new ClusterError(
      `TLS with ${server} failed (${code}). Check the address, the client certificate and its key.`,
    );
  }
  const why = code === 'ABORT_ERR' ? 'connecting timed out' : cause;
  return new ClusterError(
    `cannot reach ${server} (${why}). Check the address, your network and that the cluster is up.`,
  );
}
