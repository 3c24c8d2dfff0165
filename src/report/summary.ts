import { HOW_TO_ACCEPT } from './advice';
import { changeList, totalsOf } from './change-list';
import { nameOf, whoseOf, type Entry } from './describe';
import { asCode, asText, section, sizeOf } from './markdown';
import type { Note } from './note';
import { count, warningsIn, type Results } from './report';

/** GitHub refuses a comment of over 65,536 characters. */
const LARGEST_COMMENT = 64_000;

const isOfUnchecked = ({ code }: Note) => code === 'not-checked' || code === 'no-dry-run' || code === 'unread';

export function itemFor(each: Entry | Note, clusters: readonly string[]): string {
  const whose = [each.address, whoseOf(each, clusters)].filter((text) => text !== undefined);
  const about = whose.length > 0 ? `${whose.map(asCode).join(' in ')}: ` : '';
  const accepted = each.acceptedBy
    ? [`accepted by ${asCode(each.acceptedBy)}${each.ruleReason ? `: ${asText(each.ruleReason)}` : ''}`]
    : [];
  if ('summary' in each) {
    const paragraphs = each.detail.split(HOW_TO_ACCEPT, 1).join().split('\n\n').filter(Boolean);
    const lines = each.acceptedBy ? accepted : paragraphs.map((text) => asText(text.replace(/(?<!:)\n/g, ', ')));
    return [`- ${about}${asText(each.summary)}`, ...lines].join('\n  - ');
  }
  const { declared, live, manager } = each;
  const values = Object.entries({ declared, live, 'field manager': manager }).flatMap(([label, value]) =>
    value === undefined ? [] : [`${label}: ${asCode(value)}`],
  );
  const head = `- ${about}${asCode(nameOf(each.object))} ${asCode(each.rulePath)}: ${each.reason}`;
  return [head, ...values, ...accepted].join('\n  - ');
}

/** For a pull request's comment, in at most `room` bytes. */
export function summaryOf(results: Results, room = LARGEST_COMMENT): string {
  const { command, exitCode, changes, failed, findings, notes } = results;
  const warnings = warningsIn(results);
  const item = (each: Entry | Note) => itemFor(each, results.clusters);
  const accepted = [...notes, ...findings].filter(({ acceptedBy }) => acceptedBy);
  const others = notes.filter(({ warning, acceptedBy }) => !warning && !acceptedBy);

  const totals = [
    results.hasFailed && '**Terraform has failed.**',
    (changes.length > 0 || !results.hasFailed) && totalsOf(changes),
  ];
  const head = [
    `### tfk ${command}`,
    `${totals.filter(Boolean).join(' ')} Exit code ${exitCode}. ${count(warnings.length, 'warning')}.`,
    ...section(
      'Failed',
      failed.map((address) => `- ${asCode(address)} failed`),
      room / 20,
    ),
  ];
  const tail = [
    ...section('Not checked', others.filter(isOfUnchecked).map(item), room / 20),
    ...section('Warnings', warnings.map(item), room / 5),
    ...section('Notes', others.filter((each) => !isOfUnchecked(each)).map(item), room / 20),
    ...section('Accepted', accepted.map(item), room / 20),
  ];
  const hooks = changeList('Hooks, as they are rendered', results.hooks, results.clusters, room / 8);
  const list = changeList('Changes', changes, results.clusters, room - sizeOf([...head, ...hooks, ...tail]));
  return `${[...head, ...list, ...hooks, ...tail].join('\n\n')}\n`;
}
