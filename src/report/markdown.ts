import { printable } from './safe-text';

// Inside backticks nothing acts: no markup, link, mention or emoji. They read well as plain text too.

const longestRunIn = (text: string) =>
  (text.match(/`+/g) ?? []).reduce((most, { length }) => Math.max(most, length), 0);

export function asCodeBlock(lines: readonly string[], language: string): string[] {
  const fence = '`'.repeat(Math.max(3, longestRunIn(lines.join('\n')) + 1));
  return [fence + language, ...lines.map((line) => printable(line.replace(/\r$/, '').replaceAll('\t', '  '))), fence];
}

export function asCode(given: string): string {
  const text = printable(given);
  const longestRun = longestRunIn(text);
  const [fence, space] = ['`'.repeat(longestRun + 1), longestRun > 0 || text === '' ? ' ' : ''];
  return fence + space + text + space + fence;
}

const PLAIN_WORD = /^["'(]*(e\.g|(--)?[\p{L}\p{N}]+([-/'][\p{L}\p{N}]+)*)["').,:;]*$/u;

const asCodeBefore = (_: string, word: string, stop: string) => asCode(word) + stop;

/** Prose that may quote a user's text. Each word that Markdown could act on becomes code. */
export function asText(text: string): string {
  const words = printable(text.replace(/\s+/g, ' ').trim()).split(' ');
  return words
    .map((word) => (PLAIN_WORD.test(word) || word === '=' ? word : word.replace(/^(.+?)([.,:;]?)$/s, asCodeBefore)))
    .join(' ');
}

export const sizeOf = (lines: readonly string[]): number =>
  lines.reduce((sum, line) => sum + Buffer.byteLength(line) + 1, 0);

/** A heading and as many of its items as fit. */
export function section(heading: string, items: readonly string[], room = Infinity): string[] {
  let size = 0;
  const fitting = items.filter((item) => (size += sizeOf([item])) <= room);
  const omitted = items.length - fitting.length;
  const rest = omitted > 0 ? [`${omitted} more are in the JSON report.`] : [];
  return items.length > 0 ? [`#### ${heading}`, fitting.join('\n'), ...rest].filter(Boolean) : [];
}
