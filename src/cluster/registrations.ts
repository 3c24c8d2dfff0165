import { LRUCache } from 'lru-cache';
import { parseApiPath } from '../identity/api-path';
import { valueAt } from '../json/path';
import { parseObject } from '../json/text';
import type { Send } from './api';
import { saysAbsent } from './refusal';
import type { Schemas } from './schemas';

const API_SERVICES = '/apis/apiregistration.k8s.io/v1/apiservices';
const AUTOMANAGED = ['metadata', 'labels', 'kube-aggregator.kubernetes.io/automanaged'];
const LIFETIME = 60_000;

/** Who serves a group's version, by its APIService: the API server itself, a definition, or a server behind a Service. */
export type Registration = 'built-in' | 'definition' | 'aggregated' | 'none' | 'unreadable';

export async function registrationOf(ask: Send, apiVersion: string): Promise<Registration> {
  const [group = '', version] = apiVersion.split('/');
  // Only Kubernetes' own groups have no dot.
  if (!version || !group.includes('.')) return 'built-in';
  const name = `${version}.${group}`;
  const reply = await ask({ method: 'GET', path: `${API_SERVICES}/${encodeURIComponent(name)}` });
  if (saysAbsent(reply, name)) return 'none';
  const service = reply.status === 200 ? parseObject(reply.body) : undefined;
  if (!service) return 'unreadable';
  if (valueAt(service, ['spec', 'service'])) return 'aggregated';
  return valueAt(service, AUTOMANAGED) === 'onstart' ? 'built-in' : 'definition';
}

/** An aggregated API server may take a dry run for a real write. This tells where one is safe. */
export class DryRunGuard {
  private readonly byApiVersion: LRUCache<string, boolean>;

  constructor(ask: Send, schemas: Schemas) {
    this.byApiVersion = new LRUCache({
      max: 1000,
      ttl: LIFETIME,
      fetchMethod: async (apiVersion, _, { options }) => {
        const registration = await registrationOf(ask, apiVersion);
        // The run may be about to install it.
        if (registration === 'none') options.ttl = 1;
        // A user of one namespace may not read APIServices, but every user may read schemas.
        return registration === 'unreadable' ? schemas.areFromMainServer(apiVersion) : registration !== 'aggregated';
      },
    });
  }

  /** The group and version in this path, unless a dry run is safe there. */
  async unsafeGroupAt(path: string): Promise<string | undefined> {
    const { apiVersion } = parseApiPath(path);
    return apiVersion && !(await this.byApiVersion.forceFetch(apiVersion)) ? apiVersion : undefined;
  }
}
