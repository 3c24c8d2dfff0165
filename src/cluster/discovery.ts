import { groupOf, type ObjectRef } from '../identity/id';
import { valueAt } from '../json/path';
import { parseObject } from '../json/text';
import { field, itemsOf, textOf, type JsonObject } from '../json/value';
import type { Send } from './api';
import { saysAbsent } from './refusal';
import { registrationOf } from './registrations';

export const DEFINITIONS = '/apis/apiextensions.k8s.io/v1/customresourcedefinitions';
export const NAMES_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1';
/** For one object. The server then spares itself a definition's megabyte of JSON. */
export const METADATA_ONLY = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json';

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

export interface ServedKind {
  readonly kind: string;
  readonly isNamespaced: boolean;
  /** False for a kind such as a review, or a pod's metrics. */
  readonly isStored: boolean;
  readonly collectionIn: (namespace: string) => string;
  readonly pathOf: (object: ObjectRef) => string;
}

/** The kinds of one group and version. Throws if the cluster does not say. */
export async function kindsServed(ask: Send, apiVersion: string): Promise<ServedKind[]> {
  const inGroup = apiVersion.includes('/');
  const root = [inGroup ? '/apis' : '/api', ...apiVersion.split('/').map(encodeURIComponent)].join('/');
  const { resources } = await list(ask, root, 'APIResourceList', inGroup);
  return itemsOf(resources).flatMap((resource): ServedKind[] => {
    const [plural, kind] = [textOf(field(resource, 'name')), textOf(field(resource, 'kind'))];
    const isNamespaced = field(resource, 'namespaced') === true;
    const isStored = ['list', 'delete'].every((verb) => itemsOf(field(resource, 'verbs')).includes(verb));
    const collectionIn = (namespace: string) =>
      `${root}${isNamespaced ? `/namespaces/${encodeURIComponent(namespace)}` : ''}/${plural}`;
    const pathOf = ({ namespace, name }: ObjectRef) => `${collectionIn(namespace)}/${encodeURIComponent(name)}`;
    return plural.includes('/') ? [] : [{ kind, isNamespaced, isStored, collectionIn, pathOf }];
  });
}

/** One version of each group. Throws if the cluster does not say. */
export async function preferredVersions(ask: Send): Promise<string[]> {
  const { groups } = await list(ask, '/apis', 'APIGroupList');
  return ['v1', ...itemsOf(groups).map((group) => textOf(valueAt(group, ['preferredVersion', 'groupVersion'])))];
}

/** Every kind and version in an object's group. Undefined if any of it is in doubt, as when the group's server is down. */
export async function discover(ask: Send, object: ObjectRef): Promise<Served[] | undefined> {
  const group = groupOf(object);
  const kindsOf = async (apiVersion: string) =>
    (await kindsServed(ask, apiVersion)).map(({ kind, pathOf }) => ({ apiVersion, kind, path: pathOf(object) }));
  try {
    if (!group) return await kindsOf('v1');
    const { groups } = await list(ask, '/apis', 'APIGroupList');
    const versions = itemsOf(groups).flatMap((each) =>
      field(each, 'name') === group ? itemsOf(field(each, 'versions')) : [],
    );
    // A replica that has just started may leave a group out of `/apis`, and serve it all the same.
    const apiVersions = new Set([
      ...versions.map((version) => textOf(field(version, 'groupVersion'))),
      object.apiVersion,
    ]);
    return (await Promise.all([...apiVersions].map(kindsOf))).flat();
  } catch {
    return undefined;
  }
}

/** Proof that the kind has gone, and its objects with it. A definition that serves no version still keeps them. */
export async function definitionIsGone(ask: Send, object: ObjectRef): Promise<boolean> {
  const registration = await registrationOf(ask, object.apiVersion);
  if (registration === 'built-in' || registration === 'aggregated') return false;
  const listed = await ask({ method: 'GET', path: DEFINITIONS, headers: { accept: NAMES_ONLY } });
  const definitions = listed.status === 200 ? parseObject(listed.body) : undefined;
  if (!textOf(definitions?.kind).endsWith('List')) return false;
  const names = itemsOf(definitions?.items).map((item) => textOf(valueAt(item, ['metadata', 'name'])));
  for (const name of names.filter((each) => each.slice(each.indexOf('.') + 1) === groupOf(object))) {
    const reply = await ask({ method: 'GET', path: `${DEFINITIONS}/${name}` });
    const kind = reply.status === 200 ? valueAt(parseObject(reply.body), ['spec', 'names', 'kind']) : undefined;
    if (kind === object.kind || (!kind && !saysAbsent(reply, name))) return false;
  }
  return true;
}

/** `v1beta1` before `v1` before `v2alpha1`. */
export function isOlder(a: string, b: string): boolean {
  const rank = (apiVersion: string) => {
    const [, major = '0', stage = 'stable', minor = '0'] = /v(\d+)(?:(alpha|beta)(\d+))?$/.exec(apiVersion) ?? [];
    return Number(major) * 1e6 + ['alpha', 'beta', 'stable'].indexOf(stage) * 1e3 + Number(minor);
  };
  return rank(a) < rank(b);
}
