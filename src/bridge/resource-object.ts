import { releaseRef } from '../helm/record';
import { valueAt } from '../json/path';
import { field, textOf, type Maybe } from '../json/value';
import { refOf, type ObjectRef } from '../rewrite/intent';
import { PARTIAL, typedKey, typedRef } from '../rewrite/typed/key';

/** `ServiceAccount`, for `kubernetes_service_account_v1`. Only the cluster knows the true spelling. */
const kindOfType = (type: string) =>
  type
    .replace(/^kubernetes(_default)?|_v\d(beta\d)?$/g, '')
    .replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());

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
  if (type === 'helm_release') return releaseRef(text('namespace') || 'default', text('name'));
  if (type === 'kubectl_manifest')
    return { apiVersion: text('api_version'), kind: text('kind'), namespace: text('namespace'), name: text('name') };
  if (!type.startsWith('kubernetes_')) return undefined;
  const kind = PARTIAL[type] || text('kind') || kindOfType(type);
  return { ...typedRef(attributes), apiVersion: text('api_version'), kind };
}

/** The same for every resource type and version through which an object can be managed. */
export const keyOfAny = (object: ObjectRef): string => typedKey(object.kind, object);
