export const WITHHELD = '(withheld)';

export const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;

/** One line that neither a terminal nor a CI runner takes for a command, even after Terraform has wrapped it. */
export function printable(text: string): string {
  return text.replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]|(?<=(?:^|\s):):|(?<=##)\[/gu, escape);
}
