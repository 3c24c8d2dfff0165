import { valueAt } from '../json/path';
import { field, textOf, type Maybe } from '../json/value';
import { refOf, type ObjectRef } from './id';
import { PARTIAL, typedRef } from './typed-kinds';

/** How warnings and rules name a release. */
export const releaseRef = (namespace: string, name: string): ObjectRef => ({
  apiVersion: 'helm.sh/v3',
  kind: 'Release',
  namespace,
  name,
});

/** The object or the release that a resource stands for. What is not known yet is empty. */
export function objectOfResource(type: string, attributes: Maybe): ObjectRef | undefined {
  const text = (name: string) => textOf(field(attributes, name));
  if (type === 'kubernetes_manifest') {
    // A state file wraps each of the two in its type.
    const forms = ['manifest', 'object'].flatMap((name) => [
      field(attributes, name),
      valueAt(attributes, [name, 'value']),
    ]);
    const named = forms.map(refOf).find(({ kind, name }) => kind && name);
    return named ?? refOf(field(attributes, 'manifest'));
  }
  if (type === 'helm_release')
    return releaseRef(text('namespace') || (field(attributes, 'namespace') === null ? '' : 'default'), text('name'));
  if (type === 'kubectl_manifest')
    return { apiVersion: text('api_version'), kind: text('kind'), namespace: text('namespace'), name: text('name') };
  if (!type.startsWith('kubernetes_')) return undefined;
  const object = typedRef(type, attributes);
  return type in PARTIAL
    ? { ...object, apiVersion: text('api_version') || 'v1', kind: PARTIAL[type] || text('kind') }
    : object;
}
