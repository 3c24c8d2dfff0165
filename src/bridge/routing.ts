import type { Clusters } from '../cluster/clusters';
import { CONNECTION_ATTRIBUTES, providerConnection, type Reader } from '../cluster/provider-settings';
import type { ProviderClusters } from '../proxy/provider-route';
import type { Endpoint } from '../proxy/route';
import { mapFields } from '../rewrite/json';
import { plainJson, type Attributes } from './cty';
import type { Provider } from './installed';

export function readersOf({ type, version }: Provider): { manifest: Reader; typed: Reader } {
  if (type === 'kubectl') return { manifest: 'kubectl', typed: 'kubectl' };
  return { manifest: Number.parseInt(version) < 3 ? 'manifest-2' : 'manifest', typed: 'typed' };
}

/** Where a provider block leads. Undefined if it names no cluster. Throws if tfk cannot reproduce it. */
export function clustersOf(block: Attributes, provider: Provider, clusters: Clusters): ProviderClusters | undefined {
  const { env, cwd } = clusters.options;
  const settings = mapFields(plainJson(block), (value) => value);
  const readers = readersOf(provider);
  const manifest = providerConnection(settings, readers.manifest, env, cwd);
  const typed = providerConnection(settings, readers.typed, env, cwd);
  return manifest && typed && { manifest: clusters.get(manifest), typed: clusters.get(typed) };
}

/** The block with the route in place of every connection setting. The rest, such as `ignore_labels`, stays. */
export function routedBlock(block: Attributes, { url, ca, token }: Endpoint): Attributes {
  const route: Attributes = { host: url, cluster_ca_certificate: ca, token, load_config_file: false, exec: [] };
  const replaced = [...CONNECTION_ATTRIBUTES, 'exec'].filter((name) => Object.hasOwn(block, name));
  return { ...block, ...Object.fromEntries(replaced.map((name) => [name, route[name] ?? null])) };
}

/** The provider's own variables would override the route. */
export function withoutKubeVariables(env: NodeJS.ProcessEnv): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(env).filter(([name]) => !/^KUBE(_|CONFIG$)/.test(name)));
}
