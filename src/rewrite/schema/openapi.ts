import { field, fieldsOf, itemsOf, textOf, type Maybe } from '../../json/value';
import { valueAt } from '../../json/path';
import { FREE, type Shape } from './shape';

export interface KindSchema {
  readonly shape: Shape;
  /** An object's path in the API, with `{namespace}` and `{name}` to fill in. */
  readonly pathTemplate: string;
}

const KIND = 'x-kubernetes-group-version-kind';
export const BUILT_IN = /^io\.k8s\.(api|apiextensions-apiserver|kube-aggregator)\./;
const RESOURCE_FIELDS = new Set(['apiVersion', 'kind', 'metadata']);

/** Finds a kind in the OpenAPI v3 document of its group and version. */
export function findKind(document: Maybe, kind: string): KindSchema | undefined {
  const schemas = valueAt(document, ['components', 'schemas']);
  const found = fieldsOf(schemas).find(([, schema]) =>
    itemsOf(field(schema, KIND)).some((each) => field(each, 'kind') === kind),
  );
  const route = fieldsOf(field(document, 'paths')).find(
    ([path, operations]) => path.endsWith('/{name}') && valueAt(operations, ['patch', KIND, 'kind']) === kind,
  );
  if (!found || !route) return undefined;
  const [name, schema] = found;
  const custom = !BUILT_IN.test(name);
  const [pathTemplate] = route;
  const shape = new ShapeCompiler(schemas).compile(schema, custom, true);
  return { shape: { ...shape, custom, clusterWide: !pathTemplate.includes('{namespace}') }, pathTemplate };
}

/** The shape that a definition's manifest will give one version. `metadata` is the same for every kind. */
export function shapeDefinedBy(definition: Maybe, version: string, metadata: Shape): Shape | undefined {
  const found = itemsOf(valueAt(definition, ['spec', 'versions'])).find((each) => field(each, 'name') === version);
  const schema = valueAt(found, ['schema', 'openAPIV3Schema']);
  if (!schema) return undefined;
  const shape = new ShapeCompiler(undefined).compile(schema, true, true);
  const text: Shape = { form: 'string' };
  const fields = new Map([...(shape.fields ?? []), ['apiVersion', text], ['kind', text], ['metadata', metadata]]);
  return { ...shape, fields, custom: true, clusterWide: valueAt(definition, ['spec', 'scope']) === 'Cluster' };
}

class ShapeCompiler {
  private readonly named = new Map<string, Shape>();

  constructor(private readonly schemas: Maybe) {}

  compile(schema: Maybe, custom: boolean, root = false): Shape {
    const reference = textOf(field(schema, '$ref') ?? valueAt(schema, ['allOf', 0, '$ref']));
    const shape = reference ? this.resolve(reference) : this.inline(schema, custom, root);
    const atomic = field(schema, 'x-kubernetes-map-type') === 'atomic' || shape.atomic;
    return { ...shape, atomic, default: field(schema, 'default'), choices: itemsOf(field(schema, 'enum')) };
  }

  private resolve(reference: string): Shape {
    const name = reference.slice(reference.lastIndexOf('/') + 1);
    if (name.endsWith('.api.resource.Quantity')) return { form: 'string', spelling: 'quantity' };
    // The provider cannot express this recursive type, and takes it from the value.
    if (name.endsWith('.JSONSchemaProps')) return FREE;
    if (!this.named.has(name)) {
      this.named.set(name, FREE);
      const allocated = name.endsWith('.core.v1.ServicePort') ? { allocated: ['nodePort'] } : {};
      this.named.set(name, { ...this.compile(field(this.schemas, name), false), ...allocated });
    }
    return this.named.get(name) ?? FREE;
  }

  private inline(schema: Maybe, custom: boolean, root: boolean): Shape {
    if (field(schema, 'x-kubernetes-int-or-string') === true || field(schema, 'format') === 'int-or-string') {
      // Generated definitions mark a quantity only by this pattern of suffixes.
      const quantity = textOf(field(schema, 'pattern')).includes('KMGTPE');
      return quantity ? { form: 'int-or-string', spelling: 'quantity' } : { form: 'int-or-string' };
    }
    switch (textOf(field(schema, 'type'))) {
      case 'string':
        return { form: 'string' };
      case 'boolean':
        return { form: 'boolean' };
      case 'integer':
      case 'number':
        return { form: 'number' };
      case 'array':
        return { form: 'list', element: this.compile(field(schema, 'items'), custom), keys: listKeys(schema) };
      case 'object':
        return this.object(schema, custom, root);
      default:
        return FREE;
    }
  }

  private object(schema: Maybe, custom: boolean, root: boolean): Shape {
    const properties = fieldsOf(field(schema, 'properties'));
    const values = field(schema, 'additionalProperties');
    if (properties.length === 0) {
      return values && values !== true ? { form: 'map', element: this.compile(values, custom) } : FREE;
    }
    const fields = new Map(
      properties.map(([name, property]): [string, Shape] => {
        const shape = this.compile(property, custom);
        // `value` is the user's own text in an env var or a parameter, never a Go duration.
        const mayBeDuration = custom && shape.form === 'string' && name !== 'value' && !shape.spelling;
        return [name, mayBeDuration ? { ...shape, spelling: 'duration' } : shape];
      }),
    );
    // The server publishes these fields for every resource. The provider reads the definition, which has none.
    const resource = root || field(schema, 'x-kubernetes-embedded-resource') === true;
    const schemaless = custom && resource && properties.every(([name]) => RESOURCE_FIELDS.has(name));
    if (schemaless) return loosen({ form: 'struct', fields });
    return { form: 'struct', fields, preserves: field(schema, 'x-kubernetes-preserve-unknown-fields') === true };
  }
}

function listKeys(schema: Maybe): string[] | undefined {
  const type = field(schema, 'x-kubernetes-list-type');
  if (type === 'map') return itemsOf(field(schema, 'x-kubernetes-list-map-keys')).map(textOf);
  if (type === 'set') return [];
  // Older servers describe merged lists only by their patch strategy.
  if (type !== undefined || !textOf(field(schema, 'x-kubernetes-patch-strategy')).includes('merge')) return undefined;
  return [textOf(field(schema, 'x-kubernetes-patch-merge-key'))].filter(Boolean);
}

/** Free-form to the provider, while the server still merges lists by their keys. */
function loosen(shape: Shape): Shape {
  const fields = shape.fields && new Map([...shape.fields].map(([name, each]) => [name, loosen(each)]));
  return { ...shape, form: 'free', fields, element: shape.element && loosen(shape.element) };
}
