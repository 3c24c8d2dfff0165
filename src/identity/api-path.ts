import { unescape } from 'node:querystring';
import { idOf } from './id';
import { kindOfPlural } from './typed-kinds';

/** A request's path, as the API server reads it. A part that the path lacks is empty. */
export interface ApiPath {
  readonly apiVersion: string;
  readonly namespace: string;
  readonly plural: string;
  readonly name: string;
  readonly subresource: string;
}

/** The server decodes a path before it splits it, so an escaped slash is one too. */
export function parseApiPath(path: string): ApiPath {
  const [root, ...steps] = unescape(path.split('?', 1).join()).split('/').slice(1);
  const apiVersion = root === 'api' || root === 'apis' ? steps.splice(0, root === 'api' ? 1 : 2).join('/') : '';
  const isInNamespace = steps[0] === 'namespaces' && steps.length > 2 && !/^(status|finalize)$/.test(steps[2] ?? '');
  const [, namespace = ''] = isInNamespace ? steps.splice(0, 2) : [];
  const [plural = '', name = '', ...rest] = apiVersion ? steps : [];
  return { apiVersion, namespace, plural, name, subresource: rest.join('/') };
}

/** Undefined for a path that is not one object's. A custom kind goes by its plural here, which only discovery maps. */
export function idAt(path: string): string | undefined {
  const { apiVersion, namespace, plural, name, subresource } = parseApiPath(path);
  return name && !subresource ? idOf({ apiVersion, kind: kindOfPlural(plural), namespace, name }) : undefined;
}

/** Helm keeps its records in one of these. */
export const isOfRecords = ({ apiVersion, plural }: ApiPath): boolean =>
  apiVersion === 'v1' && (plural === 'secrets' || plural === 'configmaps');
