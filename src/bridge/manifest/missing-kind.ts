import { closest, distance } from 'fastest-levenshtein';
import { isOlder, type Served } from '../../cluster/discovery';
import { groupOf, type ObjectRef } from '../../identity/id';
import { valueAt } from '../../json/path';
import { textOf } from '../../json/value';
import { error, type Diagnostic } from '../../plugin/diagnostics';
import { theKind, theNamespace } from '../../proxy/patience';
import { printable } from '../../report/safe-text';
import { shapeDefinedBy } from '../../rewrite/schema/openapi';
import { fieldShape, type Shape } from '../../rewrite/schema/shape';
import type { Needs } from '../block';
import type { ClusterRecord } from '../objects';
import type { ManifestResource } from './resource';

export const kindOf = (object: ObjectRef): string => theKind(groupOf(object), object.kind);

/** What other manifests may have to wait for, if this is a definition or a namespace. */
export function awaitedFrom({ ref, manifest }: ManifestResource): string | undefined {
  const spec = (...path: string[]) => textOf(valueAt(manifest, ['spec', ...path]));
  if (ref.kind === 'CustomResourceDefinition') return theKind(spec('group'), spec('names', 'kind'));
  return ref.kind === 'Namespace' && ref.apiVersion === 'v1' ? theNamespace(ref.name) : undefined;
}

/** Notes that this pass is going to write a manifest. */
export function expect(planned: ManifestResource, objects: ClusterRecord): void {
  const awaited = awaitedFrom(planned);
  if (awaited) objects.coming.set(awaited, planned.pending.length === 0 ? planned.manifest : undefined);
  objects.missingKinds.heard(awaited);
}

const ANY_KIND = { apiVersion: 'v1', kind: 'ConfigMap', namespace: '', name: '' };

/** The shape that a definition of this run is going to give the kind. */
export async function comingShape(
  object: ObjectRef,
  { objects, clusters }: Needs<'objects' | 'clusters'>,
): Promise<Shape | undefined> {
  const definition = objects.coming.get(kindOf(object));
  const any = definition && (await clusters.manifest.schemas.locate(ANY_KIND).catch(() => undefined));
  const version = object.apiVersion.slice(object.apiVersion.indexOf('/') + 1);
  return any && shapeDefinedBy(definition, version, fieldShape(any.shape, 'metadata'));
}

/** The error for a manifest that no apply can help: its version is retired, or its group takes no definitions. */
export async function neverComing(
  block: Needs<'objects' | 'clusters'>,
  object: ObjectRef,
  group: readonly Served[],
): Promise<Diagnostic | undefined> {
  const versions = group.filter(({ kind }) => kind === object.kind).map(({ apiVersion }) => apiVersion);
  const [sibling] = group;
  const schema =
    sibling && (await block.clusters.manifest.schemas.locate({ ...object, ...sibling }).catch(() => undefined));
  const builtIn = !groupOf(object).includes('.') || schema?.shape.custom === false;
  const retired = versions.some((version) => isOlder(object.apiVersion, version));
  if (!builtIn && (!retired || block.objects.expects(kindOf(object)))) return undefined;

  const summary = printable(`tfk: the cluster does not serve ${object.apiVersion} ${object.kind}`);
  if (versions.length > 0)
    return error(
      summary,
      printable(`It serves this kind as ${versions.join(' and ')}. Change apiVersion: the object stays the same.`),
    );
  const like = closest(
    object.kind,
    group.map(({ kind }) => kind),
  ) as string | undefined;
  const isNear = like && distance(like.toLowerCase(), object.kind.toLowerCase()) <= Math.max(2, like.length / 3);
  const next = isNear ? `Did you mean ${like}?` : 'Check apiVersion and kind against kubectl api-resources.';
  return error(summary, `No definition can add a kind to that group. ${next}`);
}

export const neverCame = (object: ObjectRef, seconds: number): Diagnostic =>
  error(
    printable(`tfk: the cluster still has no ${object.apiVersion} ${object.kind}`),
    `Its definition did not come within ${seconds} s. Check the spelling, and give this resource a depends_on for what installs ` +
      'the definition. If that is only slow, raise --ready-wait.',
  );
