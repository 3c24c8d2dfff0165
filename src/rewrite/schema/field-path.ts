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
  const keys = steps.map((_, last) =>
    steps
      .slice(0, last + 1)
      .map(([name]) => name)
      .join('.'),
  );
  const last = Math.max(
    0,
    keys.findLastIndex((key) => values.some((value) => field(value, key) !== undefined)),
  );
  const key = keys[last] ?? '';
  return [
    last > 0 ? [key] : first,
    ...resolved(
      steps.slice(last + 1),
      values.map((value) => field(value, key)),
    ),
  ];
}
