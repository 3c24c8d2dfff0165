import { fromPointer } from '../../src/json/path';
import { DEFAULT_COMPUTED_FIELDS } from '../../src/rewrite/schema/computed';
import type { Intent } from '../../src/rewrite/intent/intent';
import { normalize } from '../../src/rewrite/schema/normalize';
import { findKind } from '../../src/rewrite/schema/openapi';
import { FREE_FORM, struct } from './manifests';

const text = { type: 'string' };
const ref = (name: string) => ({ allOf: [{ $ref: `#/components/schemas/${name}` }] });
const mapOf = (additionalProperties: object) => ({ type: 'object', additionalProperties });
const keyed = (keys: string[], items: object) => ({
  type: 'array',
  items,
  'x-kubernetes-list-type': 'map',
  'x-kubernetes-list-map-keys': keys,
});

const NAMED = {
  'io.k8s.apimachinery.pkg.api.resource.Quantity': { oneOf: [text, { type: 'number' }] },
  Meta: struct({
    name: text,
    namespace: text,
    labels: mapOf(text),
    annotations: mapOf(text),
    finalizers: { type: 'array', items: text, 'x-kubernetes-list-type': 'set' },
  }),
};

export function documentOf(kind: string, properties: object, name = `com.example.v1.${kind}`) {
  const tag = { group: 'example.com', version: 'v1', kind };
  const schema = {
    ...struct({ apiVersion: text, kind: text, metadata: ref('Meta'), ...properties }),
    'x-kubernetes-group-version-kind': [tag],
  };
  const operations = { patch: { 'x-kubernetes-group-version-kind': tag } };
  const path = '/apis/example.com/v1/namespaces/{namespace}/things/{name}';
  return {
    paths: { [`${path}/status`]: operations, [path]: operations },
    components: { schemas: { ...NAMED, [name]: schema } },
  } as any;
}

export const THING = documentOf('Thing', {
  spec: struct({
    size: { type: 'integer' },
    on: { type: 'boolean' },
    note: text,
    value: text,
    port: { 'x-kubernetes-int-or-string': true },
    limits: mapOf(ref('io.k8s.apimachinery.pkg.api.resource.Quantity')),
    settings: mapOf(text),
    ports: keyed(
      ['port', 'protocol'],
      struct({ port: { type: 'integer' }, protocol: { ...text, default: 'TCP' }, node: { type: 'integer' } }),
    ),
    containers: keyed(['name'], struct({ name: text, image: text, command: { type: 'array', items: text } })),
    rules: { type: 'array', items: struct({ host: text, path: text, from: text }) },
    config: FREE_FORM,
  }),
});
export const SHAPE = findKind(THING, 'Thing')!.shape;
/** The same, with ports whose `node` the server allocates. */
export const ALLOCATING = structuredClone(SHAPE);
Object.assign(ALLOCATING.fields!.get('spec')!.fields!.get('ports')!.element!, { allocated: ['node'] });
const SECRET_SHAPE = findKind(
  documentOf('Secret', { data: mapOf(text), stringData: mapOf(text) }, 'io.k8s.api.core.v1.Secret'),
  'Secret',
)!.shape;

export const thing = (spec: object, metadata = {}): any => ({
  apiVersion: 'example.com/v1',
  kind: 'Thing',
  metadata: { name: 'a', ...metadata },
  spec,
});
export const secretOf = (fields: object): any => ({
  apiVersion: 'v1',
  kind: 'Secret',
  metadata: { name: 'a' },
  ...fields,
});

export function intentOf(manifest: any, more: any = {}): Intent {
  const shape = manifest.kind === 'Secret' ? SECRET_SHAPE : SHAPE;
  return {
    shape,
    declared: normalize(manifest, shape),
    fieldManager: 'Terraform',
    force: false,
    computedFields: DEFAULT_COMPUTED_FIELDS,
    ...more,
    ignore: (more.ignore ?? []).map((rule) => ({ ...rule, path: fromPointer(rule.path) })),
  };
}

/** Gives each manager the fields that it lists, such as `spec/size` or `spec/ports/k:{"port":80}/node`. */
export function owned(object: any, managers: Record<string, string[]>) {
  const managedFields = Object.entries(managers).map(([manager, paths]) => {
    const fieldsV1 = {};
    for (const path of paths)
      path.split('/').reduce((at, step) => (at[/^[kv]:/.test(step) ? step : `f:${step}`] ??= {}), fieldsV1);
    return { manager, operation: /^(Terraform|applier)$/.test(manager) ? 'Apply' : 'Update', fieldsV1 };
  });
  return { ...object, metadata: { ...object.metadata, managedFields } };
}
