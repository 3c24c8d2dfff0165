import { nameOf, type Entry } from './describe';
import type { Note } from './note';
import { count, type Results } from './report';
import { printable } from './safe-text';

/** GitHub refuses a comment of over 65,536 characters. */
const LARGEST_SUMMARY = 60_000;

/** Anything but letters, digits, and the punctuation that follows a word in prose. */
const ACTIVE = /(?!(?<=\p{L})(?:[.:;](?: |$)|-\p{L}))[^\p{L}\p{N} ,]/gu;

/** Every character that Markdown or HTML could act on becomes an entity. */
export const asText = (text: string): string =>
  printable(text).replace(ACTIVE, (character) => `&#${character.codePointAt(0)};`);

export const asTag = (text: string | undefined): string => (text === undefined ? '' : `<code>${asText(text)}</code>`);

/** Backticks keep the file readable, and serve where nothing in the text could end them or a table's cell. */
function asCode(text: string): string {
  return /^[\w ./~:=,*"'[\]{}()-]+$/.test(text) && !text.includes('](') ? `\`${text}\`` : asTag(text);
}

function itemFor(each: Entry | Note): string {
  const about = each.address ? `${asCode(each.address)}: ` : '';
  const accepted = each.acceptedBy
    ? [`accepted by ${asCode(each.acceptedBy)}${each.ruleReason ? `: ${asText(each.ruleReason)}` : ''}`]
    : [];
  if ('summary' in each) {
    const lines = each.acceptedBy
      ? accepted
      : each.detail
          .split('\n\n')
          .slice(0, 2)
          .filter(Boolean)
          .map((line) => asText(line.replace(/\s+/g, ' ').trim()));
    return [`- ${about}${asText(each.summary)}`, ...lines].join('\n  - ');
  }
  const { declared, live, manager } = each;
  const values = Object.entries({ declared, live, 'field manager': manager }).flatMap(([label, value]) =>
    value === undefined ? [] : [`${label}: ${asCode(value)}`],
  );
  return [
    `- ${about}${asCode(nameOf(each.object))} ${asCode(each.rulePath)}: ${each.reason}`,
    ...values,
    ...accepted,
  ].join('\n  - ');
}

/** Lists under their headings, as far as they fit. */
export function listed(sections: Record<string, readonly (Entry | Note)[]>): string[] {
  let [size, omitted] = [0, 0];
  const lists = Object.entries(sections).flatMap(([heading, all]) => {
    const items = all.map(itemFor).filter((item) => (size += item.length + 1) <= LARGEST_SUMMARY);
    omitted += all.length - items.length;
    return items.length > 0 ? [`#### ${heading}`, items.join('\n')] : [];
  });
  return omitted > 0 ? [...lists, `${omitted} more are in the JSON report.`] : lists;
}

/** For a pull request's comment. */
export function warningsSummary({ command, exitCode, findings, notes }: Results): string {
  const all = [...notes, ...findings];
  const [warnings, accepted] = [all.filter(({ warning }) => warning), all.filter(({ acceptedBy }) => acceptedBy)];
  const lists = listed({
    Warnings: warnings,
    Notes: notes.filter(({ warning, acceptedBy }) => !warning && !acceptedBy),
    'Fields that are taken over': findings.filter(({ code }) => code === 'taken'),
    Accepted: accepted,
  });
  return `${[`### tfk ${command}`, `Exit code ${exitCode}. ${count(warnings.length, 'warning')}.`, ...lists].join('\n\n')}\n`;
}
