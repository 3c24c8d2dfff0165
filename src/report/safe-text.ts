import { toText } from '../json/text';
import type { Finding } from '../rewrite/view/finding';
import { field, isAbsent, isObject, type Json, type Maybe } from '../json/value';
import type { Path } from '../json/path';
import { mayPrint, scalarsIn, type Exposure } from './disclosure';

const LONGEST_VALUE = 200;
export const WITHHELD = '(withheld)';

export const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that neither a terminal nor a CI runner takes for a command, even after Terraform has wrapped it. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]|(?<=(?:^|\s):):|(?<=##)\[/gu, escape);
}

/** An item of a set goes by its own text, which may be a credential. Then it keeps its index. */
export function safeSteps(finding: Finding, exposure: Exposure): Path {
  const { object, path, steps = path, live, declared } = finding;
  const isOwnText = typeof path.at(-1) === 'number' && [live, declared].includes(steps.at(-1));
  return isOwnText && !mayPrint({ object, exposure }, path) ? [...steps.slice(0, -1), path.at(-1) ?? 0] : steps;
}

/** The way from a finding's value to text. Of an object or a list it gives the outline alone. */
export function showValue({ object, path }: Finding, value: Maybe, exposure: Exposure): string | undefined {
  if (isAbsent(value)) return undefined;
  if (!mayPrint({ object, exposure }, path)) return WITHHELD;
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (isObject(value)) {
    const name = field(value, 'name');
    return clip(
      typeof name === 'string' ? `{name: ${JSON.stringify(name)}, ...}` : `{${Object.keys(value).join(', ')}}`,
    );
  }
  return valueAsText(value);
}

/** For a value that may be printed. Several lines are a file, which may hold anything. */
export function valueAsText(value: Json): string {
  if (scalarsIn(value).some((text) => text.includes('\n')))
    return `a text of ${(typeof value === 'string' ? value : toText(value)).length} characters`;
  return clip(toText(value).replace(/(?<=:\/\/)\S*@/g, `${WITHHELD}@`));
}

const clip = (text: string) => (text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text);
