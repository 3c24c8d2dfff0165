import { ACTIONS, type Action } from '../rewrite/write/effect';
import type { Change, ChangedPath } from './changes';
import { nameOf, whoseOf } from './describe';
import { folded, type Shared } from './folded';
import { asCode, asCodeBlock, section, sizeOf } from './markdown';
import { count } from './report';
import { WITHHELD } from './safe-text';

// The changes to the cluster, as a summary has them.

export const DONE: Record<Action, string> = {
  delete: 'deleted',
  replace: 'replaced',
  update: 'changed',
  create: 'created',
};
export const TO_DO: Record<Action, string> = {
  delete: 'delete',
  replace: 'replace',
  update: 'change',
  create: 'create',
};
/** For one object. Where there is no room, each gets fewer. */
const FEWEST_LINES = 20;
const MOST_LINES = [Infinity, 400, 200, 100, 50, FEWEST_LINES];

export function totalsOf(changes: readonly Change[]): string {
  if (changes.length === 0) return 'No object changes.';
  const tally = (words: string, test: (change: Change) => boolean | undefined) => {
    const { length } = changes.filter(test);
    return length > 0 ? [`${length} ${words}`] : [];
  };
  const totals = [
    ...ACTIONS.flatMap((action) => tally(`to ${TO_DO[action]}`, (each) => each.action === action && !each.outcome)),
    ...ACTIONS.flatMap((action) => tally(DONE[action], (each) => each.action === action && each.outcome === 'done')),
    ...tally('failed', ({ outcome }) => outcome === 'failed'),
    ...tally('not applied', ({ outcome }) => outcome === 'not-applied'),
  ];
  const more = [
    ...tally('with pods that restart', ({ restartsPods }) => restartsPods),
    ...tally('not checked', ({ notChecked, outcome }) => notChecked !== undefined && !outcome),
  ];
  return `**Objects: ${totals.join(', ')}.**${more.length > 0 ? ` Of those, ${more.join(' and ')}.` : ''}`;
}

function lineOf(change: Change, clusters: readonly string[], withAddress: boolean): string {
  const { object, action, address, restartsPods, notChecked, outcome } = change;
  const cluster = whoseOf(change, clusters);
  const verb = {
    planned: `will be ${DONE[action]}:`,
    done: DONE[action],
    failed: `tried to ${TO_DO[action]}`,
    'not-applied': `not ${DONE[action]}`,
  }[outcome ?? 'planned'];
  const name = nameOf({ ...object, name: object.name || '(known after apply)' }).trim();
  const remarks = [
    outcome === 'failed' && '**failed**, perhaps after its write',
    restartsPods && 'pods restart',
    change.paths.some(({ undoes }) => undoes) && '**overwrites a hand edit**',
    notChecked && !outcome && 'not checked',
  ].filter(Boolean);
  const stress = action === 'delete' || action === 'replace' ? '**' : '';
  const by = address && withAddress ? ` by ${asCode(address)}` : '';
  return `- ${stress}${verb}${stress} ${asCode(name)}${cluster ? ` in ${asCode(cluster)}` : ''}${by}${remarks.length > 0 ? `: ${remarks.join(', ')}` : ''}`;
}

function pathLine({ path, before, after }: ChangedPath): string {
  const [old, anew] = [before, after].map((value) => (value && value !== WITHHELD ? asCode(value) : ''));
  if (before === undefined) return `${asCode(path)}: added ${anew}`.trim();
  if (after === undefined) return `${asCode(path)}: removed ${old}`.trim();
  return old || anew ? `${asCode(path)}: ${old || WITHHELD} → ${anew || WITHHELD}` : asCode(path);
}

function linesOf(changed: ChangedPath, most: number): string[] {
  const { path, diff } = changed;
  const edit = changed.undoes ? `, which ${asCode(changed.undoes)} had set` : '';
  if (!diff) return [`- ${pathLine(changed)}${edit}`];
  const lines = diff.split('\n');
  const more = lines.length > most ? [`  and ${lines.length - most} more lines`] : [];
  return [
    `- ${asCode(path)}${edit}`,
    ...asCodeBlock([...lines.slice(0, most), ...more], 'diff').map((line) => `  ${line}`),
  ];
}

function detailOf({ paths }: Change, most: number): string {
  if (paths.length === 0) return '';
  const lines: string[] = [];
  const listed = paths.filter((path) => lines.length < most && lines.push(...linesOf(path, most - lines.length)));
  if (listed.length < paths.length) lines.push(`- and ${paths.length - listed.length} more`);
  const list = lines.map((line) => `  ${line}`).join('\n');
  return `\n  <details><summary>${count(paths.length, 'path')}</summary>\n\n${list}\n\n  </details>`;
}

/** Where there is no room, the details go first, then the addresses, and then the last objects. */
export function changeList(
  heading: string,
  all: readonly Change[],
  clusters: readonly string[],
  room: number,
): string[] {
  const { shared, rest: changes } = folded(all);
  const ofShared = sharedList(shared, room / 3);
  // Long texts that many objects share are cut with each object's own.
  if (sizeOf(ofShared) > room / 3) return ownList(heading, all, clusters, room, []);
  return ownList(heading, changes, clusters, room - sizeOf(ofShared), ofShared);
}

/** With the names of its objects, if there is room. */
function sharedList(shared: readonly Shared[], room: number): string[] {
  const items = (withNames: boolean) =>
    shared.map(({ changes, paths }) => {
      const verb = changes.every(({ outcome }) => outcome === 'done') ? DONE.update : `will be ${DONE.update}`;
      const lines = paths.flatMap((path) => linesOf(path, FEWEST_LINES)).map((line) => `  ${line}`);
      const names = changes.map(({ object }) => asCode(nameOf(object))).join(', ');
      const which = withNames ? ['', `  <details><summary>which</summary>\n\n  ${names}\n\n  </details>`] : [];
      return [`- ${verb} in each of ${changes.length} objects:`, ...lines, ...which].join('\n');
    });
  return sizeOf(items(true)) <= room ? items(true) : items(false);
}

function ownList(
  heading: string,
  changes: readonly Change[],
  clusters: readonly string[],
  room: number,
  more: readonly string[],
): string[] {
  const addressed = changes.map((change) => lineOf(change, clusters, true));
  const lines = sizeOf(addressed) <= room ? addressed : changes.map((change) => lineOf(change, clusters, false));
  let left = room - sizeOf(lines);
  let dropped = 0;
  const most =
    MOST_LINES.find((each) => sizeOf(changes.map((change) => detailOf(change, each))) <= left) ?? FEWEST_LINES;
  const items = changes.map((change, index) => {
    const detail = detailOf(change, most);
    const fits = sizeOf([detail]) <= left;
    if (fits) left -= sizeOf([detail]);
    else if (detail) dropped++;
    return `${lines[index]}${fits ? detail : ''}`;
  });
  const rest = dropped > 0 ? [`The paths of ${count(dropped, 'object')} are only in the JSON report.`] : [];
  return [...section(heading, [...items, ...more], room + sizeOf(more)), ...rest];
}
