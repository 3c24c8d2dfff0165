import type { Clusters } from '../cluster/clusters';
import {
  CONNECTION_ATTRIBUTES,
  providerConnection,
  settingsFromVariables,
  type Reader,
} from '../cluster/provider-settings';
import type { ProviderClusters } from '../proxy/provider-route';
import type { Endpoint, Route } from '../proxy/route';
import { TOKEN_EXPIRED } from '../report/notes';
import type { Report } from '../report/report';
import { attributesIn, dynamicValue, type Attributes } from '../plugin/cty';
import type { Call, Request, Response } from '../plugin/protocol';
import type { Forward, Handler, Needs } from './block';
import { knownSettings } from './unknown-cluster';

/** By whose rules each of a provider's two clients reads its block. */
export type Readers = Record<keyof ProviderClusters, Reader['side']>;

/** Where a provider block leads. Undefined if it names no cluster. Throws if tfk cannot reproduce it. */
export function clustersOf(
  block: Attributes,
  sides: Readers,
  version: string,
  clusters: Clusters,
): ProviderClusters | undefined {
  const { env, cwd } = clusters.options;
  const connectionOf = (side: Reader['side']) =>
    providerConnection(knownSettings(block, side), { side, version }, env, cwd);
  const [manifest, typed] = [connectionOf(sides.manifest), connectionOf(sides.typed)];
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
export const validateBlock: Handler<'validateBlock', Needs<'env'>> = (request, forward, { env }) => {
  const block = attributesIn(request.config);
  if (!block) return forward(request);
  return forward({ ...request, config: dynamicValue(withVariables(block, env)) });
};

export function withVariables(block: Attributes, env: NodeJS.ProcessEnv): Attributes {
  const unset = Object.keys(block).filter((name) => block[name] === null);
  return { ...block, ...settingsFromVariables(unset, env) };
}

/** A saved plan holds the provider block's token as it was when the plan was made. */
export function explainingExpiry(route: Route, report: Report): Route {
  const send: Route['send'] = async (request) => {
    const reply = await route.send(request);
    if (reply.status === 401) report.announce(TOKEN_EXPIRED);
    return reply;
  };
  return { ...route, send };
}

export function missManifest<C extends Call>(
  request: Request<C>,
  forward: Forward<C>,
  { report }: Needs<'report'>,
): Promise<Response<C>> {
  report.missedManifests = true;
  return forward(request);
}

/** The provider's own variables would override the route. */
export const withoutConnection = (env: NodeJS.ProcessEnv): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(env).filter(([name]) => !/^KUBE(_|CONFIG$)/.test(name)));

/** How a provider block names its cluster. */
export interface Connecting {
  /** As the kubernetes provider's block has them. */
  readonly settings: Attributes;
  /** The block, leading to the proxy. */
  readonly routed: (endpoint: Endpoint) => Attributes;
}

export const atTheTop = (block: Attributes): Connecting => ({
  settings: block,
  routed: (endpoint) => routedBlock(block, endpoint),
});
