import { isAbsolute } from 'node:path';
import { totalsOf } from './change-list';
import { asCode, asText, section, sizeOf } from './markdown';
import { count, failing, warningsIn, type Results } from './report';
import { itemFor, LARGEST_COMMENT, otherTotalsOf, summaryOf, warningTotalsOf } from './summary';

// One summary of many reports.

export interface UnreadReport {
  readonly path: string;
  readonly cause: string;
}

const LONGEST_ITEM = 600;

/** Outside a repository a folder goes by its whole path, of which only the end tells it from the others. */
function withShortNames(all: readonly Results[]): Results[] {
  const [first = [], ...rest] = all.filter(({ folder }) => isAbsolute(folder)).map(({ folder }) => folder.split('/'));
  const shared = first.findIndex((step, at) =>
    [first, ...rest].some((each) => each[at] !== step || each.length === at + 1),
  );
  const short = (folder: string) => (isAbsolute(folder) ? folder.split('/').slice(shared).join('/') : folder);
  return all.map((each) => ({ ...each, folder: short(each.folder) }));
}

const nameOfRun = ({ folder, workspace }: Results) =>
  asCode(folder) + (workspace === 'default' ? '' : ` (${asCode(workspace)})`);

const hasPassed = ({ exitCode }: Results) => exitCode === 0 || exitCode === 2;

function troubleIn(results: Results): string[] {
  const { hasFailed, wasStopped, failed, notes, findings, clusters } = results;
  const name = nameOfRun(results);
  const grave = failing([...notes, ...findings], ['failure', 'loss']);
  const where = failed.length > 0 ? `, at ${failed.slice(0, 3).map(asCode).join(', ')}` : '';
  const cause = hasFailed
    ? `${wasStopped ? 'was stopped by the gate' : 'has failed'}${where}`
    : 'fails on its warnings';
  const ofRun = hasPassed(results) ? [] : [`- ${name} **${cause}**`];
  const headlines = grave.map((each) => itemFor(each, clusters).split('\n', 1).join().slice('- '.length));
  return [...ofRun, ...headlines.map((text) => `- ${name}: ${text.length > LONGEST_ITEM ? 'see its report' : text}`)];
}

function isQuiet(results: Results): boolean {
  const { exitCode, changes, others, notes } = results;
  return (
    exitCode === 0 &&
    changes.length + others.length + warningsIn(results).length === 0 &&
    !notes.some((note) => note.class === 'unchecked') &&
    !results.refreshesOnly
  );
}

/** The shortest are made first, and leave what they do not need to the rest. */
function summariesOf(all: readonly Results[], room: number): string[] {
  const whole = all.map((results) => ({ results, text: summaryOf(results) }));
  let left = room;
  for (const [index, each] of whole.toSorted((a, b) => a.text.length - b.text.length).entries()) {
    const share = left / (all.length - index);
    // Headings and totals stay, whatever the room.
    for (let less = share; sizeOf([each.text]) > share && less > share / 10; less *= 0.7)
      each.text = summaryOf(each.results, less);
    left -= sizeOf([each.text]);
  }
  let size = 0;
  const fitting = whole.map(({ text }) => text).filter((text) => (size += sizeOf([text])) <= room);
  const rest =
    fitting.length < all.length ? [`${count(all.length - fitting.length, 'more folder')} would not fit.`] : [];
  return [...fitting.map((text) => text.trimEnd()), ...rest];
}

export function fleetSummaryOf(
  given: readonly Results[],
  unread: readonly UnreadReport[],
  room = LARGEST_COMMENT,
): string {
  const all = withShortNames(given).toSorted((a, b) => nameOfRun(a).localeCompare(nameOfRun(b), 'en'));
  const failures = all.filter((each) => !hasPassed(each)).length;
  // An apply replaces its plan's report, so a plan among applies has not been reached.
  const hasApplies = all.some(({ command }) => command === 'apply');
  const unapplied = all.filter((each) => hasApplies && each.command === 'plan' && !isQuiet(each));
  const totals = [
    failures > 0 && `**${failures} of ${count(all.length, 'folder')} failed.**`,
    unread.length > 0 && `**${count(unread.length, 'report')} cannot be read.**`,
    unapplied.length > 0 && `**${unapplied.length} not applied.**`,
    all.length > 0 && totalsOf(all.flatMap(({ changes }) => changes)),
    ...[true, false].map((isPlan) =>
      otherTotalsOf(
        all.flatMap(({ others, command }) => ((command === 'plan') === isPlan ? others : [])),
        isPlan,
      ),
    ),
    all.length > 0 && warningTotalsOf(all.flatMap(warningsIn)),
  ];
  const head = [
    `## tfk: ${count(all.length, 'folder')}`,
    totals.filter(Boolean).join(' '),
    ...section(
      'Reports that cannot be read',
      unread.map(({ path, cause }) => `- ${asCode(path)}: ${asText(cause)}`),
      room / 10,
    ),
    ...section(
      'Failures and losses',
      [...all.flatMap(troubleIn), ...unapplied.map((each) => `- ${nameOfRun(each)} **was planned, and not applied**`)],
      room / 4,
    ),
  ];
  const tail = section(
    'No change and no warning',
    all.filter(isQuiet).map((each) => `- ${nameOfRun(each)}`),
    room / 10,
  );
  const folders = summariesOf(
    all.filter((each) => !isQuiet(each)),
    room - sizeOf([...head, ...tail]),
  );
  return `${[...head, ...folders, ...tail].join('\n\n')}\n`;
}
