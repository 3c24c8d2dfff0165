import { printable } from './safe-text';

/** tfk's own words go to stderr, behind a prefix that no line of a plan has. */
export function say(text: string): void {
  console.error('%s', `tfk: ${printable(text)}`);
}
