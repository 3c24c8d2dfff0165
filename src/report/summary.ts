import { ACTIONS } from '../rewrite/write/effect';
import { HOW_TO_ACCEPT } from './advice';
import { changeList, DONE, TO_DO, totalsOf } from './change-list';
import type { OtherChange } from './changes';
import { CLASSES } from './classes';
import { nameOf, whoseOf, type Entry } from './describe';
import { asCode, asText, section, sizeOf } from './markdown';
import type { Note } from './note';
import { count, warningsIn, type Results } from './report';

/** GitHub refuses a comment of over 65,536 characters. */
export const LARGEST_COMMENT = 64_000;

export function itemFor(each: Entry | Note, clusters: readonly string[]): string {
  const whose = [each.address, whoseOf(each, clusters)].filter((text) => text !== undefined);
  const ofClass = each.warning && each.class ? `**${each.class}** ` : '';
  const about = ofClass + (whose.length > 0 ? `${whose.map(asCode).join(' in ')}: ` : '');
  const accepted = each.acceptedBy
    ? [`accepted by ${asCode(each.acceptedBy)}${each.ruleReason ? `: ${asText(each.ruleReason)}` : ''}`]
    : [];
  if ('summary' in each) {
    const paragraphs = each.detail.split(HOW_TO_ACCEPT, 1).join().split('\n\n').filter(Boolean);
    // Of an accepted loss, the list of what goes stays in sight.
    const kept = each.acceptedBy
      ? paragraphs.filter((text) => each.class === 'loss' && text.startsWith(' '))
      : paragraphs;
    const lines = [...kept.map((text) => asText(text.replace(/(?<!:)\n/g, ', '))), ...accepted];
    return [`- ${about}${asText(each.summary)}`, ...lines].join('\n  - ');
  }
  const { declared, live, manager } = each;
  const values = Object.entries({ declared, live, 'field manager': manager }).flatMap(([label, value]) =>
    value === undefined ? [] : [`${label}: ${asCode(value)}`],
  );
  const head = `- ${about}${asCode(nameOf(each.object))} ${asCode(each.rulePath)}: ${asText(each.reason)}`;
  return [head, ...values, ...accepted].join('\n  - ');
}

export function warningTotalsOf(warnings: readonly (Entry | Note)[]): string {
  const totals = CLASSES.flatMap((name) => {
    const { length } = warnings.filter((each) => each.class === name);
    return length > 0 ? `${length} ${name}` : [];
  });
  return `${count(warnings.length, 'warning')}${totals.length > 0 ? `: ${totals.join(', ')}` : ''}.`;
}

const isGoing = ({ action }: OtherChange) => action === 'delete' || action === 'replace';

export function otherTotalsOf(others: readonly OtherChange[], isPlanned: boolean): string {
  const totals = ACTIONS.flatMap((action) => {
    const { length } = others.filter((each) => each.action === action);
    return length > 0 ? `${length} ${isPlanned ? `to ${TO_DO[action]}` : DONE[action]}` : [];
  });
  const stress = others.some(isGoing) ? '**' : '';
  return totals.length > 0 ? `${stress}Other resources: ${totals.join(', ')}.${stress}` : '';
}

/** For a pull request's comment, in at most `room` bytes. */
export function summaryOf(results: Results, room = LARGEST_COMMENT): string {
  const { command, folder, workspace, exitCode, changes, others, failed, findings, notes, clusters, hasFailed } =
    results;
  const rank = (each: Entry | Note) => CLASSES.indexOf(each.class ?? 'unchecked');
  const warnings = warningsIn(results).toSorted((a, b) => rank(a) - rank(b));
  const item = (each: Entry | Note) => itemFor(each, clusters);
  const accepted = [...notes, ...findings].filter(({ acceptedBy }) => acceptedBy);
  const plain = notes.filter(({ warning, acceptedBy }) => !warning && !acceptedBy);
  const drift = results.refreshesOnly
    ? findings.filter(({ category, warning }) => category === 'drift' && !warning)
    : [];
  const gone = plain.filter(({ code }) => code === 'gone');
  const isPlanned = command === 'plan';

  const totals = [
    hasFailed && (results.wasStopped ? '**The gate has stopped a write.**' : '**Terraform has failed.**'),
    (changes.length > 0 || !hasFailed) && totalsOf(changes),
    otherTotalsOf(others, isPlanned),
    `Exit code ${exitCode}.`,
    warningTotalsOf(warnings),
  ];
  const going = others
    .filter(isGoing)
    .map(({ address, action }) => `- **${isPlanned ? `will be ${DONE[action]}:` : DONE[action]}** ${asCode(address)}`);
  const head = [
    `### tfk ${asText(command)} in ${asCode(folder)}, workspace ${asCode(workspace)}`,
    totals.filter(Boolean).join(' '),
    ...section(
      'Failed',
      failed.map((address) => `- ${asCode(address)} failed`),
      room / 20,
    ),
    ...section('Other resources that go', going, room / 10),
  ];
  const tail = [
    ...section('Changed outside Terraform', [...gone, ...drift].map(item), room / 4),
    ...section('Not checked', plain.filter((each) => each.class === 'unchecked').map(item), room / 20),
    ...section('Warnings', warnings.map(item), room / 5),
    ...section(
      'Notes',
      plain.filter((each) => each.class !== 'unchecked' && !gone.includes(each)).map(item),
      room / 20,
    ),
    ...section('Accepted', accepted.map(item), room / 20),
  ];
  const hooks = changeList('Hooks, as they are rendered', results.hooks, clusters, room / 10);
  const list = changeList('Changes', changes, clusters, room - sizeOf([...head, ...hooks, ...tail]));
  return `${[...head, ...list, ...hooks, ...tail].join('\n\n')}\n`;
}
