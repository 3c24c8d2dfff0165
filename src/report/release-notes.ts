import type { StaleDependency } from '../helm/chart';
import type { Revision } from '../helm/record';
import type { ObjectRef } from '../identity/id';
import { takeFlag } from './advice';
import { nameOf } from './describe';
import type { Quote } from './disclosure';
import { quoting, type Note } from './note';
import { listOf, noteAbout, noteOf, warningAbout, warningOf } from './notes';
import { count } from './report';
import { printable } from './safe-text';

// The words of each note about a Helm release.

const importIdOf = ({ namespace, name }: ObjectRef) => printable(`${namespace}/${name}`);
const onCommandLine = ({ namespace, name }: ObjectRef) => printable(`${name} --namespace ${namespace}`);

export const notChecked = (object: ObjectRef, cause: string): Note =>
  noteAbout(object, 'not-checked', ' was not checked', printable(`That is because ${cause}.`));

export const wasDeleted = (object: ObjectRef, release: ObjectRef, withDefinition = false): Note =>
  warningAbout(
    object,
    'deleted',
    ` belongs to the Helm release ${importIdOf(release)}, and has been deleted`,
    `No plan shows that. To make it anew, ${withDefinition ? 'install its CRD, which has gone too, and ' : ''}run tfk ${takeFlag(['kubectl*'])} apply.`,
  );

export const changedOutside = (release: ObjectRef, latest: Revision, applied: number): Note =>
  warningAbout(
    release,
    'changed-outside',
    `: revision ${latest.number} was made outside this state`,
    `This state made revision ${applied}, and someone has upgraded the release, rolled it back or installed it anew, at ${printable(latest.created)}. Put their values into the configuration, or bring yours back with tfk ${takeFlag(['helm'])} apply.`,
  );

export const replacesRevision = (release: ObjectRef, number: number): Note =>
  warningAbout(
    release,
    'undone',
    `: revision ${number} was made outside this state, and this upgrade overwrites it`,
    'Someone has upgraded the release or rolled it back. To keep that, put their values into the configuration.',
  );

export const chartWasEdited = noteOf(
  'chart-edited',
  ' is upgraded, because its local chart has changed',
  'No argument has changed, so the plan shows only a new revision.',
);

export const updatesOnlyState = noteOf(
  'state-only',
  ' is not upgraded: this update changes only the state',
  'Nothing that has changed reaches the cluster. No hook runs, and the revision stays.',
);

export const dependencyIsStale = (release: ObjectRef, stale: readonly StaleDependency[]): Note =>
  warningAbout(
    release,
    'stale-dependency',
    `: Helm installs another version of ${stale.length === 1 ? 'a dependency' : 'dependencies'} than Chart.yaml asks for`,
    `${listOf(stale.map(({ name, wanted, found }) => `${name}: ${wanted} is asked for, and charts/ has ${found.join(', ')}`))}\n\nThe provider fetches a dependency only if charts/ has no version of it. Run helm dependency update in the chart's folder.`,
  );

export const editIsHeldBack = (release: ObjectRef, why: string): Note =>
  warningAbout(
    release,
    'chart-held-back',
    ': its local chart has changed, and no upgrade is planned',
    `${printable(why)}. To upgrade all the same, change any argument of the release, such as its description.`,
  );

export const nameIsInUse = (release: ObjectRef, { status }: Revision): Note =>
  warningAbout(
    release,
    'exists',
    `: the apply will fail, because a release of this name exists already, and is ${status}`,
    `Give the release another name, or import it with this id:\n\n  ${importIdOf(release)}`,
  );

export const hasFailedBefore = warningOf(
  'stuck',
  ': its last revision has failed, and this apply does not upgrade it',
  'The plan could not see that, for its cluster was not known. Plan and apply again.',
);

export const mayBeLeftOut = warningOf(
  'stuck',
  ' is not installed, if this apply replaces its cluster',
  'The cluster is not known yet, and ignore_changes keeps tfk from planning for that. Plan and apply again afterwards.',
);

export const needsCreate = (release: ObjectRef): [summary: string, detail: string] => [
  printable(`tfk: the new cluster lacks ${nameOf(release)}`),
  'This plan has it as an update, which runs no provisioner and keeps what ignore_changes names. Plan and apply again to install it.',
];

export const isFinished = noteOf(
  'finishes',
  ' is upgraded in place, because an earlier install of it has failed',
  "Nothing is uninstalled, so its claims stay. Helm runs the chart's upgrade hooks, and not those of an install.",
);

const afterObstacle = (release: ObjectRef, obstacle: string) =>
  `tfk does not upgrade it in place, because ${printable(obstacle)}. If that is meant, set upgrade_install = true, or replace = true to have the install hooks run. Otherwise give the release another name, or import it with the id ${importIdOf(release)}. To delete it with all its data:\n\n  helm uninstall ${onCommandLine(release)}`;

export const isNotFinished = (release: ObjectRef, obstacle: string): Note =>
  warningAbout(
    release,
    'exists',
    ': the apply will fail, because a failed install of this name exists already',
    afterObstacle(release, obstacle),
  );

export const notFinishedError = (release: ObjectRef, obstacle: string): [summary: string, detail: string] => [
  printable(`tfk: cannot finish the failed install of ${nameOf(release)}`),
  afterObstacle(release, obstacle),
];

export const taintUninstalls = warningOf(
  'tainted',
  ' is tainted since its install failed, so the apply uninstalls it, with its claims',
  'It may be running, and hold data. To keep it, and have the apply upgrade it in place, first run:\n\n  tfk untaint ADDRESS',
);

export const losesWriteOnly = (release: ObjectRef, cause: string): Note =>
  warningAbout(
    release,
    'write-only',
    ': this upgrade may leave the release without a write-only value',
    `The provider sends set_wo only when set_wo_revision rises. tfk cannot make up for that, because ${printable(cause)}. Raise set_wo_revision to send the values anew.`,
  );

export function isStuck(release: ObjectRef, { number, status, created }: Revision): Note {
  const command = number > 1 && status.startsWith('pending') ? 'rollback' : 'uninstall';
  const cure =
    status === 'uninstalled'
      ? 'Someone has uninstalled it and kept its history. Install it again with -replace=ADDRESS.'
      : `Another run may be at work on it. If none is, free it with:\n\n  helm ${command} ${onCommandLine(release)}`;
  return warningAbout(
    release,
    'refused',
    `: the apply will fail, because the release is ${status}`,
    `Revision ${number} was begun at ${printable(created)}. ${cure}`,
  );
}

export const isMadeAnew = (deleted: Note): Note => ({ ...deleted, detail: 'This upgrade makes it anew.' });

export const helmRefuses = (release: ObjectRef, quote: Quote): Note =>
  quoting((disclosure) =>
    warningAbout(
      release,
      'refused',
      ': the apply will fail, because Helm refuses it',
      `${disclosure.quote(quote)}\n\nChange the chart or its values, unless an earlier step of this apply cures that.`,
    ),
  );

export const deletesObjects = (release: ObjectRef, objects: readonly ObjectRef[]): Note =>
  quoting((disclosure) => {
    const names = objects.map((each) => nameOf(disclosure.object(each)));
    return noteAbout(release, 'deletes', `: this upgrade deletes ${count(names.length, 'object')}`, listOf(names, 50));
  });

export const deletesData = warningOf(
  'deletes-data',
  ": its release's upgrade deletes it, with what it holds",
  'To keep it, keep it in the chart, or first give it the annotation helm.sh/resource-policy=keep.',
);

export const definitionStays = (release: ObjectRef, definitions: readonly ObjectRef[]): Note =>
  warningAbout(
    release,
    'crd-not-upgraded',
    `: Helm will not upgrade ${count(definitions.length, 'CRD')} that the chart has changed in crds/`,
    `${listOf(definitions.map(({ name }) => name))}\n\nHelm installs those only once. Apply them first with kubectl apply --server-side, or manage them with kubernetes_manifest.`,
  );
