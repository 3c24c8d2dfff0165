import { randomBytes } from 'node:crypto';
import type { Headers, Send } from '../cluster/api';
import type { Cluster } from '../cluster/cluster';
import { Refusal } from './limits';

/** What a token stands for: an upstream cluster with its credentials, and what is done to requests on the way. */
export interface Route {
  readonly cluster: (headers: Headers) => Cluster;
  readonly send: Send;
}

/** What a client needs to use a route. */
export interface Endpoint {
  readonly url: string;
  readonly ca: string;
  readonly token: string;
}

export const newToken = (): string => randomBytes(32).toString('base64url');

/** A route that leads nowhere. */
export function closedRoute(why: string): Route {
  const refuse = () => {
    throw new Refusal(424, why);
  };
  return { cluster: refuse, send: refuse };
}

const userAgent = (headers: Headers | undefined) => String(headers?.['user-agent'] ?? '');

/** The side of the provider that serves `kubernetes_manifest` names itself after its binary. */
export const isManifestClient = (headers?: Headers): boolean => /terraform-provider(?!-helm)/.test(userAgent(headers));

/** The typed resources, and the kubectl provider. */
export const isTypedClient = (headers?: Headers): boolean => userAgent(headers).startsWith('HashiCorp/1.0 Terraform/');

/** The bridge, in the provider's place. */
export const isOwnClient = (headers?: Headers): boolean => userAgent(headers) === 'tfk';
