import type { Aliases } from './rules';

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
