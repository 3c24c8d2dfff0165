export const configMap = (data: object = { mode: 'on' }, metadata = {}) => ({
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata,
  data,
});
export const secret = (fields: object) => ({ apiVersion: 'v1', kind: 'Secret', ...fields });
export const service = (spec: object) => ({ apiVersion: 'v1', kind: 'Service', spec });

/** With the default size, plain Terraform fails on it. */
export const quota = (memory = '1.5Gi') => ({
  apiVersion: 'v1',
  kind: 'ResourceQuota',
  spec: { hard: { 'requests.memory': memory } },
});

export function deployment({
  container = {},
  pod = {},
  spec = {},
  annotations = undefined as object | undefined,
  kind = 'Deployment',
} = {}) {
  const labels = { app: 'api' };
  const containers = [{ name: 'api', image: 'api:1', ...container }];
  const template = { metadata: { labels, annotations }, spec: { containers, ...pod } };
  return { apiVersion: 'apps/v1', kind, spec: { selector: { matchLabels: labels }, template, ...spec } };
}

export const policy = (peer: object, metadata = {}) => ({
  apiVersion: 'networking.k8s.io/v1',
  kind: 'NetworkPolicy',
  metadata,
  spec: { podSelector: {}, ingress: [{ from: [peer] }] },
});

export const forced = (manifest: object) => ({ manifest, field_manager: { force_conflicts: true } });
export const times = <T>(count: number, make: (index: number) => T) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [`item-${index}`, make(index)]));

export const struct = (properties: object) => ({ type: 'object', properties });
export const FREE_FORM = { type: 'object', 'x-kubernetes-preserve-unknown-fields': true };
export const WIDGET = struct({
  spec: struct({
    size: { type: 'integer', format: 'int64' },
    ratio: { type: 'number' },
    interval: { type: 'string' },
    mode: { type: 'string', default: 'auto' },
    port: { 'x-kubernetes-int-or-string': true },
    tags: { type: 'array', items: { type: 'string' } },
    settings: { type: 'object', additionalProperties: { type: 'string' } },
    config: FREE_FORM,
    partial: { ...FREE_FORM, properties: { known: { type: 'string' } } },
    embedded: { ...FREE_FORM, 'x-kubernetes-embedded-resource': true },
  }),
});

/** The definition of `Thing` in a group. The last version is the stored one. */
export const things = (group: string, openAPIV3Schema: object, versions = ['v1']) => ({
  apiVersion: 'apiextensions.k8s.io/v1',
  kind: 'CustomResourceDefinition',
  metadata: { name: `things.${group}` },
  spec: {
    group,
    scope: 'Namespaced',
    names: { kind: 'Thing', plural: 'things' },
    versions: versions.map((name) => ({
      name,
      served: true,
      storage: name === versions.at(-1),
      schema: { openAPIV3Schema },
    })),
  },
});
export const thing = (group: string, spec: unknown, version = 'v1') => ({
  apiVersion: `${group}/${version}`,
  kind: 'Thing',
  spec,
});
