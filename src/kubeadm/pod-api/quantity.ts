// Kubernetes' resource quantities, such as 250m and 1Gi.
import type { Json } from '../../data';

// Kubernetes reads a number without digits, such as "." or "Mi", as zero.
const QUANTITY = /^([+-]?)(\d*)(?:\.(\d*))?(?:[eE]([+-]?\d{1,18})|([KMGTPE])i|([numkMGTPE]))?$/;
const POWERS_OF_TEN: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const LARGEST_BINARY = 2n ** 63n - 1n;
const NANO = -9;
const MILLI = -3;

/** The same text for equal quantities, such as 0.25 and "250m". Undefined if Kubernetes cannot parse it. */
export function canonicalQuantity(value: Json | undefined): string | undefined {
  return scientific(value, NANO);
}

/** A request or a limit as validation sees it: rounded up to thousandths. */
export function resourceAmount(value: Json | undefined): number | undefined {
  const text = scientific(value, MILLI);
  return text === undefined ? undefined : Number(text);
}

/** Rounds away from zero. The exponent is never multiplied out, since 1e999999999 is a quantity too. */
function scientific(value: Json | undefined, precision: number): string | undefined {
  const text = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  const match = text === '' ? null : QUANTITY.exec(text);
  if (!match) return undefined;
  const [, sign, whole = '', fraction = '', power, binary, decimal = ''] = match;
  let units = BigInt(whole + fraction);
  let exponent = Number(power ?? POWERS_OF_TEN[decimal] ?? 0) - fraction.length;
  if (units === 0n) return '0';
  if (binary !== undefined) {
    units *= 1024n ** BigInt('KMGTPE'.indexOf(binary) + 1);
    if (units > LARGEST_BINARY * 10n ** BigInt(fraction.length)) [units, exponent] = [LARGEST_BINARY, 0];
  }
  if (exponent < precision) {
    const divisor = 10n ** BigInt(Math.min(precision - exponent, String(units).length));
    [units, exponent] = [(units + divisor - 1n) / divisor, precision];
  }
  const digits = String(units);
  let end = digits.length;
  while (digits[end - 1] === '0') end--;
  return `${sign === '-' ? '-' : ''}${digits.slice(0, end)}e${exponent + digits.length - end}`;
}
