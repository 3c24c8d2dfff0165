import { isAbsent, type Maybe } from './value';

/** What the provider makes of a value where the schema wants a string. */
export function scalarText(value: Maybe): string {
  if (typeof value === 'number' || typeof value === 'bigint') return goNumberText(value);
  return isAbsent(value) || typeof value === 'object' ? '' : String(value);
}

/** Go's `%.10g`, which is how the provider turns a number into a string. */
function goNumberText(value: number | bigint): string {
  const rounded = Number(Number(value).toPrecision(10));
  const [digits, exponent] = rounded.toExponential().split('e');
  const power = Number(exponent);
  if (power >= -4 && power < 10) return String(rounded);
  return `${digits}e${power < 0 ? '-' : '+'}${String(Math.abs(power)).padStart(2, '0')}`;
}
