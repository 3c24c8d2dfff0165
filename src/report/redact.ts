import { toBase64 } from '../rewrite/intent/secret';
import { escape, WITHHELD } from './safe-text';

// A message is someone's prose, so its words cannot be proven public. Whole values and whole words are taken out of it.

export interface Quotable {
  /** Marked, a Secret's or write-only. */
  readonly secrets: readonly string[];
  /** Not proven public. A short one, or a word of prose, goes only in quotes: "0" and "port" are in many a message. */
  readonly unproven: readonly string[];
  /** The object's names, which stay whatever they are made of. */
  readonly names: readonly string[];
  readonly isPublic: (word: string) => boolean;
}

const [SHORTEST_PART, SHORTEST_WORD] = [4, 8];
const WORD = /[^\s"'`=,;:()[\]{}\\]*[^\s"'`=,;:()[\]{}\\.]/g;
/** Before and after a value that is no part of a longer word, of a name or of a field's path. */
const ALONE = [String.raw`(?<![\w-]|[\w\]]\.|\w\[(?=\d+\]))`, String.raw`(?![\w-]|\.\w)`] as const;
const IN_QUOTES = [String.raw`(?<=["']|value: )`, String.raw`(?=\\?["']|: )`] as const;

const decoded = (text: string) => Buffer.from(text, 'base64').toString();

function spellingsOf(text: string): string[] {
  const forms = [text, text.trim(), toBase64(text), ...(toBase64(decoded(text)) === text ? [decoded(text)] : [])];
  const quoted = (form: string) => JSON.stringify(form).slice(1, -1);
  // Go's JSON escapes these three too, and a message may quote that JSON once more.
  const inGo = (form: string) => quoted(form).replace(/[&<>]/g, escape);
  const lines = (form: string) => form.split('\n').map((line) => line.trim());
  return forms.flatMap((form) => [form, quoted(form), inGo(form), quoted(inGo(form)), ...lines(form)]);
}

function withoutWholes(message: string, values: readonly string[], [before, after]: readonly string[]): string {
  const inLowerCase = message.toLowerCase();
  const longestFirst = values
    .filter((text) => text.trim() && inLowerCase.includes(text.toLowerCase()))
    .toSorted((a, b) => b.length - a.length);
  const patterns = longestFirst.map((text) => before + text.replace(/\W/g, escape) + after);
  return patterns.length > 0 ? message.replace(new RegExp(patterns.join('|'), 'gi'), WITHHELD) : message;
}

export const withoutNames = (text: string, names: readonly string[]): string => withoutWholes(text, names, ALONE);

export function withoutValues(message: string, quotable: Quotable): string {
  const spelt = (values: readonly string[]) =>
    [...new Set([...new Set(values)].flatMap(spellingsOf))].filter((text) => !quotable.names.includes(text));
  const [secrets, unproven] = [spelt(quotable.secrets), spelt(quotable.unproven)];
  const long = unproven.filter((text) => text.length >= SHORTEST_WORD && !/^[A-Za-z]+$/.test(text));
  // Go prints a byte string as a list of numbers.
  const withoutBytes = message.replace(/\[\]byte\{[^}]*\}/g, WITHHELD);
  const rest = withoutWholes(withoutWholes(withoutBytes, [...secrets, ...long], ALONE), unproven, IN_QUOTES);

  const [lowerSecrets, lowerAll] = [secrets, [...secrets, ...unproven]].map((all) =>
    all.map((text) => text.toLowerCase()),
  );
  // A message may quote a word of a value, such as the password in a URL, or a word that has a secret in it.
  return rest.replace(WORD, (word, at: number) => {
    if (
      `(${word})` === WITHHELD ||
      quotable.isPublic(word) ||
      word.split('/').every((part) => quotable.names.includes(part))
    )
      return word;
    const isQuoted = /["'`]/.test(rest[at - 1] ?? '');
    const candidates = isQuoted || !/^[A-Za-z]+$/.test(word) ? lowerAll : lowerSecrets;
    const isLong = word.length >= (isQuoted ? SHORTEST_PART : SHORTEST_WORD);
    const isPart = isLong && candidates?.some((value) => value.includes(word.toLowerCase()));
    const forms = `${word} ${decoded(word)}`.toLowerCase();
    const holdsSecret = lowerSecrets?.some((value) => value.length >= SHORTEST_WORD && forms.includes(value));
    return isPart || holdsSecret ? WITHHELD : word;
  });
}

/** A place in a file, a list's index, or a version. */
const POSITION = /(?<=\.(?:ya?ml|tpl|txt)(?::\d+)?:|\[)\d+\b|\bv?\d+\.\d+\.\d+\b/g;

/** Keeps only the words that are proven, for a message in which any might be a value. */
export function withProvenWords(message: string, isProven: (text: string) => boolean): string {
  return message.replace(/[^\s"'`,;(){}<>]+/g, (word, at: number) => {
    const isPosition = /\b(line|column) $/.test(message.slice(0, at)) && /^\d+:?$/.test(word);
    if (`(${word})` === WITHHELD || isPosition || isProven(word.replace(POSITION, ''))) return word;
    return WITHHELD + (/[.:]$/.exec(word)?.[0] ?? '');
  });
}
