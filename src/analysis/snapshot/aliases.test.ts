import fc from "fast-check";
import { expect, it } from "vitest";
import { Addresses } from "./addresses.js";
import { Aliases } from "./aliases.js";

const word = fc.oneof(
  fc.stringMatching(/^[a-z][a-z0-9]{0,7}$/),
  fc
    .tuple(fc.constantFrom("kube", "kubernetes", "app", "default", "net", "node"), fc.stringMatching(/^[a-z]{0,2}$/))
    .map((it) => it.join("")),
);

it("gives different names different aliases, in the same order", () => {
  const names = fc.uniqueArray(
    fc.array(word, { minLength: 1, maxLength: 3 }).map((it) => it.join("-")),
    { maxLength: 80, size: "max" },
  );
  fc.assert(
    fc.property(names, (given) => {
      const aliases = new Aliases();
      const renamed = given
        .sort()
        .map((name) => aliases.learn(name))
        .map((name) => aliases.rename(name, 63));
      expect([...new Set(renamed)].sort()).toEqual(renamed);
    }),
  );
});

it("keeps a name within the length that it had to keep to", () => {
  const aliases = new Aliases();
  expect(aliases.rename(aliases.learn("a-b-c-d-e-f-g-h"), 15).length).toBeLessThanOrEqual(15);
});

it("keeps the length of the prefix that any two addresses share", () => {
  const bits = (ip) => ip.split(".").reduce((sum, byte) => (sum << 8) | Number(byte), 0);
  const shared = ([a, b]) => Math.clz32(bits(a) ^ bits(b));
  fc.assert(
    fc.property(fc.ipV4(), fc.oneof(fc.ipV4(), fc.constant("10.1.2.3")), (...pair) => {
      const addresses = new Addresses();
      expect(shared(pair.map((ip) => addresses.rename(ip)))).toBe(shared(pair));
    }),
  );
});
