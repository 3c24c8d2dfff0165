import { describeStatus, succeeded } from '../cluster/api';
import { CONNECTION_ATTRIBUTES, type Reader } from '../cluster/provider-settings';
import { messageOf } from '../errors';
import { mapFields } from '../json/build';
import type { Json, JsonObject } from '../json/value';
import { holdsUnknown, isAttributes, isUnknown, plainJson, type Attributes, type Raw } from '../plugin/cty';
import { error, isError } from '../plugin/diagnostics';
import { responseOf, type Request, type Response } from '../plugin/protocol';
import type { ProviderClusters } from '../proxy/provider-route';
import { NOT_REFRESHED } from '../report/notes';
import { printable } from '../report/safe-text';
import type { Handler, Needs } from './block';
import { tellNotes, type Tells } from './warnings';

// A provider block may hold values that are not known until the apply.

export const UNKNOWN_CLUSTER =
  "this provider block's cluster or login is not known until the apply. Give a data source a depends_on for the cluster, and import once it exists.";

/** The settings that choose the server, unless the block has a `host`. */
const OF_KUBECONFIG = ['config_path', 'config_paths', 'config_context', 'config_context_cluster', 'load_config_file'];
const LONGEST_PROBE = 10_000;

export function unknownPartOf(block: Attributes): 'server' | 'login' | undefined {
  const anyUnknown = (names: readonly string[]) => names.some((name) => holdsUnknown(block[name]));
  if (anyUnknown(['host', 'proxy_url']) || (!block.host && anyUnknown(OF_KUBECONFIG))) return 'server';
  return anyUnknown([...CONNECTION_ATTRIBUTES, 'exec']) ? 'login' : undefined;
}

/** What the provider makes of a block's unknown values. Only its manifest side falls back on their variables. */
export function knownSettings(block: Attributes, side: Reader['side']): JsonObject {
  const known = (raw: Raw): Json => {
    if (isUnknown(raw)) return side === 'manifest' ? null : '';
    return Array.isArray(raw) && raw.every(isAttributes) ? raw.map(knownExec) : plainJson(raw);
  };
  // One unknown variable costs a plugin all of its `env`. On the manifest side the same goes for `args`.
  const knownExec = (exec: Attributes): Json =>
    mapFields(plainJson(exec), (value, name) => {
      const isDropped = holdsUnknown(exec[name]) && (name === 'env' || side === 'manifest');
      return isDropped ? null : value;
    });
  return Object.fromEntries(Object.entries(block).map(([name, raw]) => [name, known(raw)]));
}

const OF_TLS = ['cluster_ca_certificate', 'insecure', 'tls_server_name', 'client_certificate', 'client_key'];

/** What comes of connecting without the unknown part of a login. An outage has nothing to do with that part. */
export type Attempt = 'accepted' | 'refused' | { readonly outage: string };

/** Every user who has logged in may read `/api`. */
export async function tryLogin({ manifest, typed }: ProviderClusters, block: Attributes): Promise<Attempt> {
  for (const cluster of new Set([manifest, typed])) {
    if (!(await cluster.credentials.get().catch(() => undefined))) return 'refused';
    try {
      const reply = await cluster.ask({ method: 'GET', path: '/api', signal: AbortSignal.timeout(LONGEST_PROBE) });
      if (reply.status >= 429) return { outage: `${cluster.connection.server} answers ${describeStatus(reply)}.` };
      if (!succeeded(reply)) return 'refused';
    } catch (cause) {
      return OF_TLS.some((name) => holdsUnknown(block[name])) ? 'refused' : { outage: messageOf(cause) };
    }
  }
  return 'accepted';
}

function unrefreshed({ state, identity, private: own }: Request<'read'>, block: Tells): Response<'read'> {
  tellNotes(block, [NOT_REFRESHED]);
  return responseOf('read', { state, identity, private: own });
}

export const keepState: Handler<'read', Tells & { outage?: string }> = async (request, _, block) =>
  block.outage
    ? responseOf('read', { diagnostics: [error(printable(`tfk: cannot refresh: ${block.outage}`))] })
    : unrefreshed(request, block);

/** A login that lacks its token may be let in, and still not be allowed to read this object. */
export const keepStateIfRefused: Handler<'read', Tells & Needs<'misses' | 'partialLogin'>> = async (
  request,
  forward,
  block,
) => {
  const deniedBefore = block.misses.denials;
  const response = await forward(request);
  const denied = block.partialLogin && block.misses.denials > deniedBefore && response.diagnostics.some(isError);
  return denied ? unrefreshed(request, block) : response;
};
