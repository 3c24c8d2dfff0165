import { field, itemsOf, type Maybe } from '../../json/value';
import type { Aliases } from '../intent/rules';

const STEP = /\.?([^.[\]]+)|\[((?:"(?:[^"\\]|\\.)*"|[^\]"])*)\]/g;
const unquoted = (text: string) =>
  text.replace(/"((?:[^"\\]|\\.)*)"/g, (_, inner: string) => inner.replace(/\\(.)/g, '$1'));

/** A path as `computed_fields` or the server spells it: `metadata.labels["a"]`, `.spec.containers[name="api"].image`. */
export function parseFieldPath(text: string): Aliases {
  return [...text.matchAll(STEP)].map(([, name, inBrackets = '']) => {
    const step = name ?? unquoted(inBrackets);
    return /^(name)?=/.test(inBrackets) ? [step, step.slice(step.indexOf('=') + 1)] : [step];
  });
}

/** The server writes `.spec.hard.requests.memory` for the key `requests.memory`. Only the object tells where a key ends. */
export function resolveFieldPath(text: string, forms: readonly Maybe[]): Aliases {
  return resolved(parseFieldPath(text), forms);
}

function resolved(steps: Aliases, values: readonly Maybe[]): Aliases {
  const [first] = steps;
  if (!first) return [];
  if (values.some(Array.isArray)) return [first, ...resolved(steps.slice(1), values.flatMap(itemsOf))];
  const names = steps.map(([name]) => name);
  const keys = names.map((_, last) => names.slice(0, last + 1).join('.'));
  const found = keys.findLastIndex((key) => values.some((value) => field(value, key) !== undefined));
  const length = Math.max(1, found + 1);
  const key = keys[length - 1] ?? '';
  const below = values.map((value) => field(value, key));
  return [length > 1 ? [key] : first, ...resolved(steps.slice(length), below)];
}
