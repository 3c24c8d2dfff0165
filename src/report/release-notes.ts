import type { Revision } from '../helm/record';
import type { ObjectRef } from '../rewrite/intent';
import { howToAccept, takeFlag } from './advice';
import { nameOf } from './describe';
import type { Note } from './note';
import { listOf, warningAbout } from './notes';
import { count } from './report';
import { printable } from './safe-text';

// The words of each note about a Helm release.

const idOf = ({ namespace, name }: ObjectRef) => printable(`${namespace}/${name}`);
const onCommandLine = ({ namespace, name }: ObjectRef) => printable(`${name} --namespace ${namespace}`);

export const notChecked = (object: ObjectRef, cluster: string, cause: string): Note => ({
  code: 'not-checked',
  warning: false,
  cluster,
  object,
  summary: printable(`${nameOf(object)} was not checked`),
  detail: printable(`That is because ${cause}.`),
});

export const wasDeleted = (object: ObjectRef, cluster: string, release: ObjectRef): Note =>
  warningAbout(
    object,
    cluster,
    'deleted',
    ` belongs to the Helm release ${idOf(release)}, and has been deleted`,
    `No plan shows that. To make it anew, run tfk ${takeFlag(['kubectl*'])} apply.`,
  );

export const changedOutside = (release: ObjectRef, cluster: string, latest: Revision, applied: number): Note =>
  warningAbout(
    release,
    cluster,
    'changed-outside',
    `: revision ${latest.number} was made outside this state`,
    `This state made revision ${applied}, and someone has upgraded the release, rolled it back or installed it anew, at ${printable(latest.created)}. Put their values into the configuration, or bring yours back with tfk ${takeFlag(['helm'])} apply.`,
  );

export const chartWasEdited = (release: ObjectRef, cluster: string): Note => ({
  code: 'chart-edited',
  warning: false,
  cluster,
  object: release,
  summary: printable(`${nameOf(release)} is upgraded, because its local chart has changed`),
  detail: 'The version number is the same, so the plan has no attribute that shows it.',
});

export const nameIsTaken = (release: ObjectRef, cluster: string, { status }: Revision): Note =>
  warningAbout(
    release,
    cluster,
    'exists',
    `: the apply will fail, because a release of this name exists already, and is ${status}`,
    `Give the release another name, or import it with this id:\n\n  ${idOf(release)}`,
  );

export function isStuck(release: ObjectRef, cluster: string, { number, status, created }: Revision): Note {
  const command = number > 1 && status.startsWith('pending') ? 'rollback' : 'uninstall';
  const cure =
    status === 'uninstalled'
      ? 'Someone has uninstalled it and kept its history. Install it again with -replace=ADDRESS.'
      : `Another run may be at work on it. If none is, free it with:\n\n  helm ${command} ${onCommandLine(release)}`;
  return warningAbout(
    release,
    cluster,
    'refused',
    `: the apply will fail, because the release is ${status}`,
    `Revision ${number} was begun at ${printable(created)}. ${cure}`,
  );
}

export const isMadeAnew = (deleted: Note, object: ObjectRef): Note => ({
  ...deleted,
  detail: `This upgrade makes it anew.\n\n${howToAccept(object)}`,
});

export const helmRefuses = (release: ObjectRef, cluster: string, message: string): Note =>
  warningAbout(
    release,
    cluster,
    'refused',
    ': the apply will fail, because Helm refuses it',
    `${message}\n\nChange the chart or its values, unless an earlier step of this apply cures that.`,
  );

export const deletesObjects = (release: ObjectRef, cluster: string, objects: readonly ObjectRef[]): Note => ({
  code: 'deletes',
  warning: false,
  cluster,
  object: release,
  summary: printable(`${nameOf(release)}: this upgrade deletes ${count(objects.length, 'object')}`),
  detail: listOf(objects.map(nameOf), 50),
});

export const definitionStays = (release: ObjectRef, cluster: string, definitions: readonly ObjectRef[]): Note =>
  warningAbout(
    release,
    cluster,
    'crd-not-upgraded',
    `: Helm will not upgrade ${count(definitions.length, 'CRD')} that the chart has changed in crds/`,
    `${listOf(definitions.map(({ name }) => name))}\n\nHelm installs those only once. Apply them first with kubectl apply --server-side, or manage them with kubernetes_manifest.`,
  );
