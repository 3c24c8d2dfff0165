import { LAST_APPLIED } from '../rewrite/ignore';
import type { Finding } from '../rewrite/finding';
import { isSecret } from '../rewrite/intent';
import { field, isAbsent, isObject, type Maybe } from '../json/value';
import type { Path } from '../json/path';

const LONGEST_VALUE = 200;
const SECRET_NAME = /pass(word|wd|phrase)|secret|token|credential|private|api.?key|access.?key/i;
const WITHHELD = '(withheld)';

const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that neither a terminal nor a CI runner takes for a command, even after Terraform has wrapped it. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]|(?<=(?:^|\s):):|(?<=##)\[/gu, escape);
}

/**
 * Terraform does not tell a provider which values are sensitive. So besides all of a Secret, this withholds the places
 * where people put credentials.
 */
export function isWithheld({ object, path }: Finding): boolean {
  const names = path.filter((step) => typeof step === 'string');
  const last = names.at(-1) ?? '';
  const free = last === 'value' || last === 'args' || last === 'command' || last === LAST_APPLIED;
  return isSecret(object) || free || names.some((name) => SECRET_NAME.test(name));
}

/** An item of a set goes by its own text, which may be a credential. Then it keeps its index. */
export function safeSteps(finding: Finding): Path {
  const { path, steps = path, live, declared } = finding;
  const isOwnText = typeof path.at(-1) === 'number' && [live, declared].includes(steps.at(-1));
  return isOwnText && isWithheld(finding) ? steps.with(-1, path.at(-1) ?? 0) : steps;
}

/** The only way from a finding's value to text. Of an object or a list it gives the outline alone. */
export function showValue(finding: Finding, value: Maybe): string | undefined {
  if (isAbsent(value)) return undefined;
  if (isWithheld(finding)) return WITHHELD;
  if (Array.isArray(value)) return `a list of ${value.length}`;
  if (isObject(value)) {
    const name = field(value, 'name');
    return clip(
      typeof name === 'string' ? `{name: ${JSON.stringify(name)}, ...}` : `{${Object.keys(value).join(', ')}}`,
    );
  }
  if (typeof value !== 'string') return String(value);
  // Several lines are a file, which may hold anything.
  if (value.includes('\n')) return `a text of ${value.length} characters`;
  return clip(JSON.stringify(value.replace(/(?<=:\/\/)\S*@/g, `${WITHHELD}@`)));
}

const clip = (text: string) => (text.length > LONGEST_VALUE ? `${text.slice(0, LONGEST_VALUE)}...` : text);
