import { mkdtempSync } from 'node:fs';
import { join } from 'node:path';
import type { Clusters } from '../cluster/clusters';
import {
  CONNECTION_ATTRIBUTES,
  providerConnection,
  settingsFromVariables,
  type Reader,
} from '../cluster/provider-settings';
import type { ProviderClusters } from '../proxy/provider-route';
import type { Endpoint, Route } from '../proxy/route';
import type { Report } from '../report/report';
import { attributesIn, dynamicValue, type Attributes } from '../plugin/cty';
import type { Call, Request, Response } from '../plugin/protocol';
import type { Block, Forward, Handler } from './block';
import type { Provider } from './installed/installed';
import { knownSettings } from './unknown-cluster';

function readersOf({ type, version }: Provider): { manifest: Reader; typed: Reader } {
  const reader = (side: Reader['side']): Reader => ({ side: type === 'kubectl' ? type : side, version });
  return { manifest: reader('manifest'), typed: reader('typed') };
}

/** Where a provider block leads. Undefined if it names no cluster. Throws if tfk cannot reproduce it. */
export function clustersOf(block: Attributes, provider: Provider, clusters: Clusters): ProviderClusters | undefined {
  const { env, cwd } = clusters.options;
  const readers = readersOf(provider);
  const manifest = providerConnection(knownSettings(block, readers.manifest), readers.manifest, env, cwd);
  const typed = providerConnection(knownSettings(block, readers.typed), readers.typed, env, cwd);
  const open = clusters.session();
  return manifest && typed && { manifest: open(manifest), typed: open(typed) };
}

/** The block with the route in place of every connection setting. The rest, such as `ignore_labels`, stays. */
export function routedBlock(block: Attributes, { url, ca, token }: Endpoint): Attributes {
  const route: Attributes = { host: url, cluster_ca_certificate: ca, token, load_config_file: false, exec: [] };
  const replaced = [...CONNECTION_ATTRIBUTES, 'exec'].filter((name) => Object.hasOwn(block, name));
  return { ...block, ...Object.fromEntries(replaced.map((name) => [name, route[name] ?? null])) };
}

/** The process that validates a block has none of the user's variables, and would miss `KUBE_CONFIG_PATH` beside `config_paths`. */
export const validateBlock: Handler<'validateBlock', 'unconfigured'> = (request, forward, { env }) => {
  const block = attributesIn(request.config);
  if (!block) return forward(request);
  const unset = Object.keys(block).filter((name) => block[name] === null);
  return forward({ ...request, config: dynamicValue({ ...block, ...settingsFromVariables(unset, env) }) });
};

const EXPIRED = {
  rule: 'token-expired',
  warning: false,
  summary: 'the cluster refuses the token in this saved plan, which has most likely expired',
  detail:
    'Plan again. To end this for good, give the provider an exec block in place of its token: that logs in afresh for the apply.',
};

/** A saved plan holds the provider block's token as it was when the plan was made. */
export function explainingExpiry(route: Route, report: Report): Route {
  const send: Route['send'] = async (request) => {
    const reply = await route.send(request);
    if (reply.status === 401) report.announce(EXPIRED);
    return reply;
  };
  return { ...route, send };
}

export function missManifest<C extends Call>(
  request: Request<C>,
  forward: Forward<C>,
  { report }: Block,
): Promise<Response<C>> {
  report.missedManifests = true;
  return forward(request);
}

/** The provider's own variables would override the route. */
export function routedEnvironment({ type }: Provider, env: NodeJS.ProcessEnv, folder: string): NodeJS.ProcessEnv {
  const kept = Object.fromEntries(Object.entries(env).filter(([name]) => !/^KUBE(_|CONFIG$)/.test(name)));
  // The kubectl provider caches discovery under the home folder, by the server's address, which all routes share.
  return type === 'kubectl' ? { ...kept, HOME: mkdtempSync(join(folder, 'home')) } : kept;
}
