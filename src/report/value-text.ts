import { diffArrays } from 'diff';
import { entriesIn } from '../json/path';
import { toText } from '../json/text';
import { scalarsIn, type Json } from '../json/value';
import { WITHHELD } from './safe-text';

// How a value looks, once `Disclosure` has taken out what may not be printed.

const [LONGEST_VALUE, LONGEST_LINE] = [200, 2000];
const CONTEXT = 2;
/** The search for the shortest diff takes time with the square of its length. */
const MOST_EDITS = 2000;

const clip = (text: string, most: number) => (text.length > most ? `${text.slice(0, most)}...` : text);
const hasLines = (value: Json) => scalarsIn(value).some((text) => text.includes('\n'));
const asJson = (value: Json) => toText(value).replaceAll(`"${WITHHELD}"`, WITHHELD);

export function inOneLine(masked: Json): string {
  if (typeof masked === 'string' && hasLines(masked)) return `a text of ${masked.trimEnd().split('\n').length} lines`;
  return clip(asJson(masked), LONGEST_VALUE);
}

/** As in YAML. A value and its masked form have the same number of lines. */
function linesOf(value: Json): string[] {
  if (typeof value === 'string') return value.replace(/\n$/, '').split('\n');
  if (entriesIn(value).length === 0) return [toText(value)];
  return entriesIn(value).flatMap(([step, part]) => {
    const [first = '', ...rest] = linesOf(part);
    const indented = rest.map((line) => `  ${line}`);
    if (typeof step === 'number') return [`- ${first}`, ...indented];
    if (entriesIn(part).length === 0 && rest.length === 0) return [`${step}: ${first}`];
    return [`${step}:${typeof part === 'string' ? ' |' : ''}`, `  ${first}`, ...indented];
  });
}

const withoutBreaks = (value: Json) =>
  linesOf(value)
    .map((line) => line.replace(/\r$/, ''))
    .join('\n');

interface Side {
  readonly value: Json;
  readonly masked: Json;
}

/** The true lines are compared, so a withheld one shows as changed. Undefined if one line shows each side. */
export function changedLines(before: Side | undefined, after: Side | undefined): string | undefined {
  const needsLines = (side?: Side) => side && (hasLines(side.masked) || asJson(side.masked).length > LONGEST_VALUE);
  if (!needsLines(before) && !needsLines(after)) return undefined;
  const areTexts = typeof before?.value === 'string' && typeof after?.value === 'string';
  if (areTexts && withoutBreaks(before.value) === withoutBreaks(after.value)) return '  Only its line breaks change.';
  const [old = [], anew = []] = [before, after].map((side) => {
    // A value that is withheld as a whole has only one line.
    const shown = side ? linesOf(side.masked) : [];
    return side && linesOf(side.value).map((line, index) => ({ line, shown: shown[index] ?? WITHHELD }));
  });
  const parts = diffArrays(old, anew, { comparator: (a, b) => a.line === b.line, maxEditLength: MOST_EDITS }) ?? [
    { value: old, removed: true, added: false },
    { value: anew, removed: false, added: true },
  ];
  const lines = parts.flatMap(({ value, added, removed }, index) => {
    const signed = value.map(({ shown }) => `${added ? '+' : removed ? '-' : ' '} ${clip(shown, LONGEST_LINE)}`);
    if (added || removed) return signed;
    const [head, tail] = [index > 0 ? CONTEXT : 0, index < parts.length - 1 ? CONTEXT : 0];
    if (signed.length <= head + tail + 1) return signed;
    return [...signed.slice(0, head), '  ...', ...signed.slice(signed.length - tail)];
  });
  return lines.join('\n');
}
