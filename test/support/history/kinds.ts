// The objects of the history test. A slot is a path with each list item by its id: `spec/rules/a/w`.
import { deployment, FREE_FORM, secret, service, struct } from '../manifests';

const text = { type: 'string' };
const texts = { type: 'object', additionalProperties: text };
const listOf = (properties: object) => ({ type: 'array', items: struct(properties) });

export const SCHEMA = struct({
  spec: struct({
    size: { type: 'integer' },
    note: text,
    mode: { ...text, default: 'auto' },
    settings: texts,
    rules: listOf({ name: text, w: text, size: { type: 'integer' }, headers: texts, how: { ...text, default: 'x' } }),
    routes: listOf({ host: text, weight: text, path: text }),
    members: {
      type: 'array',
      items: { ...struct({ name: text, role: text, zone: text }), required: ['name'] },
      'x-kubernetes-list-type': 'map',
      'x-kubernetes-list-map-keys': ['name'],
    },
    config: FREE_FORM,
  }),
});

/** The field that identifies the items of each list. */
const IDS = { routes: 'host', tolerations: 'key' };
for (const list of ['rules', 'members', 'peers', 'containers', 'env', 'ports']) IDS[list] = 'name';

const slots = (...patterns: string[]) =>
  patterns.flatMap((pattern) => {
    const [group, options] = /\{(.*?)\}/.exec(pattern) ?? [];
    return group ? slots(...options.split(',').map((option) => pattern.replace(group, option))) : [pattern];
  });

const POD = 'spec/template/spec';
export const KINDS = {
  scalars: {
    head: (widget) => ({ ...widget, spec: { mode: 'manual' } }),
    slots: slots('spec/{size,note}', 'spec/settings/{a,b}', 'spec/config/{a,deep/b}', 'metadata/labels/{a,b}'),
  },
  named: { head: (widget) => ({ ...widget, spec: {} }), slots: slots('spec/rules/{a,b,c}/{w,size,headers/a}') },
  nameless: {
    head: (widget) => ({ ...widget, spec: {} }),
    slots: slots('spec/routes/{a,b,c}/{weight,path}', 'spec/config/peers/{a,b}/zone'),
  },
  keyed: { head: (widget) => ({ ...widget, spec: {} }), slots: slots('spec/members/{a,b,c}/{role,zone}') },
  configMap: { head: () => ({ apiVersion: 'v1', kind: 'ConfigMap' }), slots: slots('data/{a,b,c}') },
  secret: { head: () => secret({ stringData: { first: 'x' } }), slots: slots('stringData/{a,b,c}') },
  service: {
    head: () => service({ selector: { app: 'a' }, ports: [{ name: 'web', port: 80 }] }),
    slots: slots('spec/selector/{a,b}', 'spec/ports/web/appProtocol'),
  },
  deployment: {
    head: () => deployment({ spec: { replicas: 0 } }),
    slots: slots(
      `${POD}/containers/api/{workingDir,env/a/value,env/b/value}`,
      `${POD}/{hostname,tolerations/a/value,tolerations/b/value}`,
    ),
  },
};

/** Sets a slot, or a list's item. Without a value it removes that, and what is left empty. */
export function setAt(object: any, slot: string, value?: unknown): void {
  const [key, ...rest] = slot.split('/');
  const id = IDS[key];
  if (id && rest.length > 0) {
    const items: any[] = (object[key] ??= []);
    const [name, ...below] = rest;
    if (value !== undefined && !items.some((item) => item[id] === name)) items.push({ [id]: name });
    const index = items.findIndex((item) => item[id] === name);
    if (index >= 0 && below.length > 0) setAt(items[index], below.join('/'), value);
    else if (index >= 0) items.splice(index, 1);
  } else if (rest.length > 0) setAt((object[key] ??= {}), rest.join('/'), value);
  else if (value === undefined) delete object[key];
  else object[key] = value;
  if (rest.length > 0 && key !== 'spec' && Object.keys(object[key]).length === 0) delete object[key];
}

/** The innermost list item on the way to a slot. The only container and the only port stay. */
export function itemOf(slot: string): string | undefined {
  const steps = slot.split('/');
  const list = steps.findLastIndex((step) => IDS[step] && step !== 'containers' && step !== 'ports');
  return list < 0 ? undefined : steps.slice(0, list + 2).join('/');
}

/** Every scalar by its slot. A Secret's values are decoded, and all stand under `stringData`. */
export function flatten(object: any): Map<string, unknown> {
  const found = new Map<string, unknown>();
  const visit = (value: any, path: string[]) => {
    if (value === null || value === undefined) return;
    if (typeof value !== 'object') return void found.set(path.join('/'), value);
    const id = Array.isArray(value) && IDS[path.at(-1)!];
    for (const [key, each] of Object.entries<any>(value)) visit(each, [...path, (id && each?.[id]) || key]);
  };
  const { metadata, spec, data, stringData, kind } = object ?? {};
  const decoded = Object.entries<string>((kind === 'Secret' && data) || {}).map(([key, value]) => [
    key,
    value && atob(value),
  ]);
  const values = kind === 'Secret' ? { stringData: { ...Object.fromEntries(decoded), ...stringData } } : { data };
  visit({ metadata: { labels: metadata?.labels }, spec, ...values }, []);
  return found;
}
