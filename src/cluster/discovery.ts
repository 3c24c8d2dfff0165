import { valueAt } from '../json/path';
import { parseObject } from '../json/text';
import { field, itemsOf, textOf, type JsonObject } from '../json/value';
import { groupOf, type ObjectRef } from '../rewrite/intent';
import type { Send } from './api';

const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
const NAMES_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';

export interface Served {
  readonly apiVersion: string;
  readonly kind: string;
  /** Where the object would be, were it of this version and kind. */
  readonly path: string;
}

/** Throws unless the answer is of this kind: a load balancer's own 200 or 404 says nothing of the cluster. */
async function list(ask: Send, path: string, kind: string, mayBeAbsent = false): Promise<JsonObject> {
  const reply = await ask({ method: 'GET', path });
  const answer = reply.status === 200 ? parseObject(reply.body) : undefined;
  if (answer?.kind === kind) return answer;
  if (reply.status === 404 && mayBeAbsent) return {};
  throw new Error(`GET ${path} gave no ${kind}`);
}

/** Every kind and version in an object's group. Undefined if any of it is in doubt, as when the group's server is down. */
export async function discover(ask: Send, object: ObjectRef): Promise<Served[] | undefined> {
  const group = groupOf(object);
  const kindsOf = async (apiVersion: string) => {
    const root = `/${group ? 'apis' : 'api'}/${apiVersion}`;
    const { resources } = await list(ask, root, 'APIResourceList', group !== '');
    return itemsOf(resources).flatMap((resource): Served[] => {
      const [plural, kind] = [textOf(field(resource, 'name')), textOf(field(resource, 'kind'))];
      const scope = field(resource, 'namespaced') ? `/namespaces/${encodeURIComponent(object.namespace)}` : '';
      const path = `${root}${scope}/${plural}/${encodeURIComponent(object.name)}`;
      return plural.includes('/') ? [] : [{ apiVersion, kind, path }];
    });
  };
  try {
    if (!group) return await kindsOf('v1');
    const { groups } = await list(ask, '/apis', 'APIGroupList');
    const versions = itemsOf(groups).flatMap((each) =>
      field(each, 'name') === group ? itemsOf(field(each, 'versions')) : [],
    );
    return (await Promise.all(versions.map((version) => kindsOf(textOf(field(version, 'groupVersion')))))).flat();
  } catch {
    return undefined;
  }
}

/** A definition that serves no version still keeps its objects. A user who may not look is taken at discovery's word. */
export async function mayBeDefined(ask: Send, object: ObjectRef): Promise<boolean> {
  const listed = await ask({ method: 'GET', path: DEFINITIONS, headers: { accept: NAMES_ONLY } });
  if (listed.status !== 200) return listed.status !== 403;
  const names = itemsOf(parseObject(listed.body)?.items).map((item) => textOf(valueAt(item, ['metadata', 'name'])));
  for (const name of names.filter((each) => each.slice(each.indexOf('.') + 1) === groupOf(object))) {
    const { status, body } = await ask({ method: 'GET', path: `${DEFINITIONS}/${name}` });
    if (status === 200 ? valueAt(parseObject(body), ['spec', 'names', 'kind']) === object.kind : status !== 404)
      return true;
  }
  return false;
}

/** `v1beta1` before `v1` before `v2alpha1`. */
export function isOlder(a: string, b: string): boolean {
  const rank = (apiVersion: string) => {
    const [, major = '0', stage = 'stable', minor = '0'] = /v(\d+)(?:(alpha|beta)(\d+))?$/.exec(apiVersion) ?? [];
    return Number(major) * 1e6 + ['alpha', 'beta', 'stable'].indexOf(stage) * 1e3 + Number(minor);
  };
  return rank(a) < rank(b);
}
