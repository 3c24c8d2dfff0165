import { field, itemsOf, type Maybe } from '../../json/value';
import { refOf, type ObjectRef } from '../intent';

// A typed resource and its object are matched by name, so that tfk needs no table of types.

/** One object of the API, and none of its subresources. */
const OBJECT_PATH = /^\/(?:api\/v1|apis\/[^/]+\/[^/]+)\/(?:namespaces\/([^/]+)\/)?([a-z]+)\/([^/]+)$/;

/** `daemonsets`, for `kubernetes_daemon_set_v1`, `kubernetes_daemonset` and `DaemonSet`. */
export function pluralOf(typeOrKind: string): string {
  const stem = typeOrKind.replace(/^kubernetes_(default_)?|_v\d(beta\d)?$|_/g, '').toLowerCase();
  return /[^s]s$/.test(stem) ? stem : `${stem.replace(/y$/, 'ie').replace(/ss$/, 'sse')}s`;
}

export const typedKey = (typeOrKind: string, { namespace, name }: ObjectRef): string =>
  JSON.stringify([pluralOf(typeOrKind), namespace, name]);

/** Undefined for a path that is not one object's. */
export function typedKeyAt(path: string): string | undefined {
  const [, namespace = '', plural, name] = (!/%2f/i.test(path) && OBJECT_PATH.exec(path)) || [];
  return name && JSON.stringify([plural, namespace, decodeURIComponent(name)]);
}

export const typedRef = (attributes: Maybe): ObjectRef =>
  refOf({ metadata: itemsOf(field(attributes, 'metadata'))[0] ?? null });

/** The resources that write a part of an object by server-side apply, with the kind where they do not name it. */
export const PARTIAL: Record<string, string> = {
  kubernetes_labels: '',
  kubernetes_annotations: '',
  kubernetes_env: '',
  kubernetes_config_map_v1_data: 'ConfigMap',
  kubernetes_secret_v1_data: 'Secret',
  kubernetes_node_taint: 'Node',
};
