import { textOf, type Maybe } from '../../json/value';
import type { Shape } from './shape';

const QUANTITY = /^([+-]?)(\d{0,40})(?:\.(\d{0,40}))?(?:([KMGTPE])i|[eE]([+-]?\d{1,2})|([numkMGTPE]))?$/;
const DECIMAL_POWERS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };

/** A quantity's exact value in billionths, rounded up as Kubernetes does. */
function parseQuantity(value: Maybe): bigint | undefined {
  const match = typeof value === 'object' ? null : QUANTITY.exec(String(value));
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', binary, exponent, decimal = ''] = match;
  if (whole + fraction === '') return undefined;
  const digits = BigInt(whole + fraction) * 1024n ** BigInt(binary ? 'KMGTPE'.indexOf(binary) + 1 : 0);
  const power = 9 - fraction.length + (DECIMAL_POWERS[decimal] ?? Number(exponent ?? 0));
  const scale = 10n ** BigInt(Math.abs(power));
  const size = power >= 0 ? digits * scale : (digits + scale - 1n) / scale;
  return sign === '-' ? -size : size;
}

const NANOSECONDS: Record<string, number> = { ns: 1, us: 1e3, µs: 1e3, μs: 1e3, ms: 1e6, s: 1e9, m: 6e10, h: 3.6e12 };
const DURATION_PART = /(\d+)(?:\.(\d+))?(ns|us|µs|μs|ms|s|m|h)/g;

/** In nanoseconds. */
export function parseDuration(value: Maybe): bigint | undefined {
  if (typeof value !== 'string' || !/^\d.{0,40}$/.test(value) || value.replace(DURATION_PART, '')) return undefined;
  let total = 0n;
  for (const [, whole = '', fraction = '', unit = ''] of value.matchAll(DURATION_PART)) {
    total += (BigInt(whole + fraction) * BigInt(NANOSECONDS[unit] ?? 0)) / 10n ** BigInt(fraction.length);
  }
  return total;
}

export function millisecondsIn(duration: Maybe): number | undefined {
  const nanoseconds = parseDuration(duration);
  return nanoseconds === undefined ? undefined : Number(nanoseconds / 1_000_000n);
}

/** A duration as Go prints it: `90m` is `1h30m0s`. */
function canonicalDuration(value: Maybe): string | undefined {
  const total = parseDuration(value);
  if (total === undefined) return undefined;
  if (total === 0n) return '0s';
  if (total < 1_000n) return `${total}ns`;
  if (total < 1_000_000n) return `${Number(total) / 1e3}µs`;
  if (total < 1_000_000_000n) return `${Number(total) / 1e6}ms`;
  const minutes = total / 60_000_000_000n;
  const seconds = (Number(total % 60_000_000_000n) / 1e9).toFixed(9).replace(/\.?0+$/, '');
  return `${minutes >= 60n ? `${minutes / 60n}h` : ''}${minutes > 0n ? `${minutes % 60n}m` : ''}${seconds}s`;
}

function isRespelt(declared: Maybe, live: Maybe, spelling: Shape['spelling']): boolean {
  if (spelling === 'duration') return live !== undefined && canonicalDuration(declared) === live;
  const size = spelling === 'quantity' ? parseQuantity(declared) : undefined;
  return size !== undefined && size === parseQuantity(live);
}

/** Proves without the server that two values differ only in spelling. The schema must allow it. */
export function provenRespelling(declared: Maybe, live: Maybe, shape: Shape): Shape['spelling'] {
  return isRespelt(declared, live, shape.spelling) ? shape.spelling : undefined;
}

/** No proof: it only decides whether a change that the server is known to make deserves a warning. */
export function looksRespelt(declared: Maybe, live: Maybe): boolean {
  if (typeof declared === 'object' || typeof live === 'object') return false;
  return (
    String(declared).toLowerCase() === String(live).toLowerCase() ||
    // Base64 may be given in several lines.
    String(declared).replaceAll('\n', '') === live ||
    areSameInThousandths(declared, live) ||
    isRespelt(declared, live, 'duration')
  );
}

/** The server rounds a container's resources up to a thousandth. */
function areSameInThousandths(declared: Maybe, live: Maybe): boolean {
  const [wanted, stored] = [parseQuantity(declared), parseQuantity(live)];
  if (wanted === undefined || stored === undefined) return false;
  return wanted === stored || (textOf(live).endsWith('m') && stored > wanted && stored - wanted < 1_000_000n);
}
