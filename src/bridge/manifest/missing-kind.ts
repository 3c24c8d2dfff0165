import { setTimeout as sleep } from 'node:timers/promises';
import { closest, distance } from 'fastest-levenshtein';
import { isOlder, type Served } from '../../cluster/discovery';
import { valueAt } from '../../json/path';
import { textOf } from '../../json/value';
import { error, type Diagnostic } from '../../plugin/diagnostics';
import { kindSubject, namespaceSubject } from '../../proxy/patience';
import type { Note } from '../../report/note';
import { printable } from '../../report/safe-text';
import { groupOf, type ObjectRef } from '../../rewrite/intent';
import { shapeDefinedBy } from '../../rewrite/openapi';
import { fieldShape, type Shape } from '../../rewrite/shape';
import type { RoutedBlock } from '../block';
import type { ManifestResource } from './resource';

const QUIET = 1500;
const LONGEST_HOLD = 30_000;

export const subjectOfKind = (object: ObjectRef): string => kindSubject(groupOf(object), object.kind);

/** What other manifests may have to wait for, if this is a definition or a namespace. */
export function subjectMadeBy({ ref, manifest }: ManifestResource): string | undefined {
  const spec = (...path: string[]) => textOf(valueAt(manifest, ['spec', ...path]));
  if (ref.kind === 'CustomResourceDefinition') return kindSubject(spec('group'), spec('names', 'kind'));
  return ref.kind === 'Namespace' && ref.apiVersion === 'v1' ? namespaceSubject(ref.name) : undefined;
}

const ANY_KIND = { apiVersion: 'v1', kind: 'ConfigMap', namespace: '', name: '' };

/** The shape that a definition of this run is going to give the kind. */
export async function comingShape(
  object: ObjectRef,
  { definitions, clusters }: RoutedBlock,
): Promise<Shape | undefined> {
  const definition = definitions.get(subjectOfKind(object));
  const any = definition && (await clusters.manifest.schemas.locate(ANY_KIND).catch(() => undefined));
  const version = object.apiVersion.slice(object.apiVersion.indexOf('/') + 1);
  return any && shapeDefinedBy(definition, version, fieldShape(any.shape, 'metadata'));
}

/** The error for a manifest that no apply can help: its version is retired, or its group takes no definitions. */
export async function neverComing(
  block: RoutedBlock,
  object: ObjectRef,
  group: readonly Served[],
): Promise<Diagnostic | undefined> {
  const versions = group.filter(({ kind }) => kind === object.kind).map(({ apiVersion }) => apiVersion);
  const [sibling] = group;
  const schema =
    sibling && (await block.clusters.manifest.schemas.locate({ ...object, ...sibling }).catch(() => undefined));
  const builtIn = !groupOf(object).includes('.') || schema?.shape.custom === false;
  const retired = versions.some((version) => isOlder(object.apiVersion, version));
  if (!builtIn && (!retired || block.patience.isExpected(subjectOfKind(object)))) return undefined;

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

/**
 * Without `depends_on`, Terraform may plan a custom resource before its definition. So one call holds the notes of all
 * missing kinds until the plan goes quiet. The others return at once, and leave their slots to the definitions.
 */
export class MissingKinds {
  private readonly untold = new Map<string, Note>();
  private holding = false;
  private lastCall = 0;

  heard(): void {
    this.lastCall = Date.now();
  }

  async notesFor(object: ObjectRef, { patience, report }: RoutedBlock): Promise<Note[]> {
    const note = {
      rule: 'missing-kind',
      warning: false,
      summary: printable(`the cluster has no ${object.apiVersion} ${object.kind} yet`),
      detail: `The apply waits up to ${patience.options.seconds} s for its definition. Until then, these manifests cannot be checked.`,
    };
    if (!report.notes.some(({ summary }) => summary === note.summary)) this.untold.set(subjectOfKind(object), note);
    if (this.holding) return [];
    const unexpected = () => [...this.untold].filter(([subject]) => !patience.isExpected(subject));
    const deadline = Date.now() + LONGEST_HOLD;
    this.holding = true;
    while (unexpected().length > 0 && Date.now() < Math.min(deadline, this.lastCall + QUIET)) await sleep(50);
    const notes = unexpected().map(([, each]) => each);
    this.holding = false;
    this.untold.clear();
    return notes;
  }
}
