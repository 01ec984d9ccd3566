import fc from "fast-check";
import { expect, test } from "vitest";
import { formatAmount, formatMilli, parseQuantity, percentOf } from "./quantity.js";

test.each([
  ["2.007", 2007n],
  [0.1, 100n],
  ["1.5Gi", 1_610_612_736_000n],
  ["129e6", 129_000_000_000n],
  ["1E", 10n ** 21n],
  ["1n", 1n],
  [".5", 500n],
  ["1GB", undefined],
  ["1K", undefined],
  ["", undefined],
])("%j is %s thousandths", (text, milli) => {
  expect(parseQuantity(text)).toBe(milli);
});

test("a formatted quantity reads back as the same amount", () => {
  const amount = fc.tuple(fc.bigInt(0n, 10n ** 6n), fc.constantFrom(1n, 1000n, 1_024_000n, 10n ** 9n, 1000n << 30n));
  fc.assert(
    fc.property(fc.constantFrom("cpu", "memory"), amount, (resource, [count, unit]) => {
      expect(parseQuantity(formatMilli(resource, count * unit))).toBe(count * unit);
    }),
  );
});

test("a percentage is truncated as in int64, also past 82 TiB", () => {
  fc.assert(
    fc.property(
      fc.oneof(fc.integer({ min: 1, max: 2 ** 46 }), fc.integer({ min: 2 ** 32, max: 2 ** 39 })),
      fc.integer({ min: 0, max: 100 }),
      fc.nat(1),
      (unit, share, less) => {
        const amount = Math.max(0, unit * share - less);
        expect(percentOf(amount, unit * 100)).toBe(Number(BigInt(amount) / BigInt(unit)));
      },
    ),
  );
});

test("a long byte count is rounded for people", () => {
  expect([formatAmount("memory", 16_106_127_361), formatAmount("memory", 2 ** 29), formatAmount("cpu", 1500)]).toEqual([
    "15Gi",
    "512Mi",
    "1500m",
  ]);
});

test("many CPUs are shown as cores, and rounding never reaches the next whole number", () => {
  expect([15_890, 16_000, 13_577_018].map((it) => formatAmount("cpu", it))).toEqual(["15.89", "16", "13577"]);
  expect(formatAmount("memory", 2 ** 34 - 1024)).toBe("15.99Gi");
});
