import type { Revision } from '../helm/record';
import type { ObjectRef } from '../rewrite/intent';
import { takeFlag } from './advice';
import { nameOf } from './describe';
import type { Note } from './note';
import { warningAbout } from './notes';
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
    `: revision ${latest.number} was made outside this state, with other values`,
    `This state made revision ${applied}, and someone has upgraded the release or rolled it back, at ${printable(latest.created)}. Put their values into the configuration, or bring yours back with tfk ${takeFlag(['helm'])} apply.`,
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
