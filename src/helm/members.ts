import type { Send } from '../cluster/api';
import { kindsServed, type ServedKind } from '../cluster/discovery';
import { refOf, type ObjectRef } from '../identity/id';
import { fromEntries, withField } from '../json/build';
import { valueAt } from '../json/path';
import { field, fieldsOf, textOf, type Json, type JsonObject } from '../json/value';
import { documentsIn, objectsOf, splitDocuments } from './yaml';

/** One object of a release. */
export interface Member {
  readonly object: ObjectRef;
  /** As Helm sent it. */
  readonly declared: JsonObject;
  /** Undefined if the cluster does not serve its kind, or does not say. */
  readonly path?: string;
  /** The cluster says that it does not. */
  readonly isUnserved: boolean;
}

/** Finds where each rendered object is. It asks for no schema, which would take longer than all the rest. */
export function memberFinder(release: ObjectRef, ask: Send): (rendered: readonly JsonObject[]) => Promise<Member[]> {
  const groups = new Map<string, Promise<ServedKind[] | undefined>>();
  async function find(given: JsonObject): Promise<Member> {
    const named = refOf(given);
    const kinds = groups.get(named.apiVersion) ?? kindsServed(ask, named.apiVersion).catch(() => undefined);
    groups.set(named.apiVersion, kinds);
    const served = (await kinds)?.find(({ kind }) => kind === named.kind);
    const object = { ...named, namespace: served?.isNamespaced === false ? '' : named.namespace || release.namespace };
    const isUnserved = (await kinds) !== undefined && !served;
    return { object, declared: asHelmSendsIt(given, object, release), path: served?.pathOf(object), isUnserved };
  }
  return (rendered) => Promise.all(rendered.filter((each) => refOf(each).name).map(find));
}

/** Without these marks, the next upgrade would refuse the object as someone else's. */
function asHelmSendsIt(given: JsonObject, { namespace }: ObjectRef, release: ObjectRef): JsonObject {
  const merged = (map: string, marks: Record<string, Json>) => ({
    ...fromEntries(fieldsOf(field(given.metadata, map))),
    ...marks,
  });
  const labels = merged('labels', { 'app.kubernetes.io/managed-by': 'Helm' });
  const annotations = merged('annotations', {
    'meta.helm.sh/release-name': release.name,
    'meta.helm.sh/release-namespace': release.namespace,
  });
  return {
    ...given,
    metadata: { ...withField(given.metadata, 'namespace', namespace || undefined), labels, annotations },
  };
}

export interface Members {
  /** In the order in which Helm installs them. Hooks are not among them. */
  readonly members: Member[];
  /** False if a part of the record is not YAML, so that the release may have more. */
  readonly isComplete: boolean;
}

export const NOT_YAML = 'a part of its record is not YAML';

/** An uninstall spares a document with any resource policy, and does not look at the items of a `List`. */
export const isUninstalled = (document: JsonObject): boolean =>
  valueAt(document, ['metadata', 'annotations', 'helm.sh/resource-policy']) === undefined;

export async function membersIn(
  record: JsonObject,
  release: ObjectRef,
  ask: Send,
  isWanted = (_: JsonObject) => true,
): Promise<Members> {
  const documents = splitDocuments(textOf(record.manifest)).map(documentsIn);
  const wanted = documents.flatMap((each) => each ?? []).filter(isWanted);
  const members = await memberFinder(release, ask)(wanted.flatMap(objectsOf));
  return { members, isComplete: !documents.includes(undefined) };
}
