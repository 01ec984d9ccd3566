import { Memo, memoized } from "../util/memo.js";

export type Quantity = string | number;

const FORM = /^([+-]?)(\d*)(?:\.(\d*))?(?:([KMGTPE]i)|([numkMGTPE])|[eE]([+-]?\d+))?$/;
const DECIMAL_EXPONENTS: Record<string, number> = { n: -9, u: -6, m: -3, k: 3, M: 6, G: 9, T: 12, P: 15, E: 18 };
const BINARY_SUFFIXES = ["Ki", "Mi", "Gi", "Ti", "Pi", "Ei"];
// Far past int64 either way, and it keeps `1e999999999` from building a huge number.
const EXPONENT_LIMIT = 60;
const CACHE_LIMIT = 10_000;

const parsed = new Memo<Quantity, bigint | undefined>(CACHE_LIMIT);

/** Exact thousandths, rounded away from zero as the API server stores them. Undefined if it is no quantity. */
export function parseQuantity(quantity: Quantity): bigint | undefined {
  return parsed.get(quantity, parse);
}

function parse(quantity: Quantity): bigint | undefined {
  const text = String(quantity).trim();
  const match = FORM.exec(text);
  if (!match || text === "") return undefined;
  const [, sign, whole = "", fraction = "", binary, decimal, exponent] = match;
  let value = BigInt(whole + fraction || "0");
  if (binary) value <<= BigInt(10 * (BINARY_SUFFIXES.indexOf(binary) + 1));
  const stated = decimal ? DECIMAL_EXPONENTS[decimal]! : Number(exponent ?? 0);
  const power = Math.max(-EXPONENT_LIMIT, Math.min(EXPONENT_LIMIT, stated)) + 3 - fraction.length;
  const scale = 10n ** BigInt(Math.abs(power));
  value = power >= 0 ? value * scale : (value + scale - 1n) / scale;
  return sign === "-" ? -value : value;
}

/** Thousandths, with zero for what is missing or unreadable. Validation reports the unreadable. */
export function milliOf(quantity: Quantity | undefined): bigint {
  return quantity === undefined ? 0n : (parseQuantity(quantity) ?? 0n);
}

/** The scheduler's unit: millicores for CPU, whole units rounded up for the rest. */
export function amountOf(resource: string, milli: bigint): number {
  return Number(resource === "cpu" ? milli : (milli + 999n) / 1000n);
}

function isBytes(resource: string): boolean {
  return /(memory|storage)$|hugepages-/.test(resource);
}

/** The shortest exact spelling, valid in a manifest. */
export function formatMilli(resource: string, milli: bigint): string {
  if (milli % 1000n !== 0n) return `${milli}m`;
  const units = milli / 1000n;
  if (units === 0n || !isBytes(resource)) return String(units);
  const spellings = [String(units)];
  BINARY_SUFFIXES.forEach((suffix, index) => {
    for (const [base, name] of [[1024n, suffix] as const, [1000n, "kMGTPE"[index]!] as const]) {
      const unit = base ** BigInt(index + 1);
      if (units % unit === 0n) spellings.push(`${units / unit}${name}`);
    }
  });
  return spellings.reduce((best, next) => (next.length <= best.length ? next : best));
}

const spellerOf = memoized((resource: string) =>
  memoized((amount: number) => spellAmount(resource, amount), CACHE_LIMIT),
);

/** An amount in the scheduler's unit, for people: CPU is in cores from ten up, and long figures are rounded. */
export function formatAmount(resource: string, amount: number): string {
  return spellerOf(resource)(amount);
}

function spellAmount(resource: string, amount: number): string {
  if (resource === "cpu" && amount >= 10_000) return String(amount < 1e6 ? amount / 1000 : Math.floor(amount / 1000));
  const exact = formatMilli(resource, BigInt(Math.round(amount)) * (resource === "cpu" ? 1n : 1000n));
  if (!isBytes(resource) || exact.length <= 6 || amount < 1024) return exact;
  const power = Math.min(BINARY_SUFFIXES.length, Math.floor(Math.log2(amount) / 10));
  const scaled = amount / 1024 ** power;
  // Never up to a whole number: a node with a little under 16Gi must not seem to hold a pod of 16Gi.
  const rounded = Math.min(Number(scaled.toFixed(2)), Math.floor(scaled) + 0.99);
  return `${Number(rounded.toFixed(2))}${BINARY_SUFFIXES[power - 1]}`;
}

/** `amount * 100 / total`, truncated as int64 arithmetic does. Doubles lose digits past 82 TiB. */
export function percentOf(amount: number, total: number): number {
  const scaled = amount * 100;
  return scaled < 2 ** 46 ? Math.trunc(scaled / total) : largePercentOf(amount, total);
}

function largePercentOf(amount: number, total: number): number {
  const scaled = amount * 100;
  const rough = Math.trunc(scaled / total);
  // Below this the products are exact, and show whether the division has rounded up.
  if (scaled < 2 ** 52) return rough - Number(rough * total > scaled);
  return Number((BigInt(amount) * 100n) / BigInt(total));
}
