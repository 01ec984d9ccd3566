import { expect, test } from "vitest";
import { compileSelector } from "./cel.js";

const device = {
  driver: "gpu.io",
  traits: {
    attributes: {
      model: { string: "A100" },
      cores: { int: 64 },
      firmware: { version: "2.0.0-rc.2" },
      "pci.io/root": { string: "r0" },
    },
    capacity: { memory: { value: "40Gi" } },
  },
} as never;
const gpu = 'device.attributes["gpu.io"]';
const memory = 'device.capacity["gpu.io"].memory';

test.each([
  ['device.driver == "gpu.io"', true],
  [`${gpu}.model.lowerAscii().matches("^a1")`, true],
  [`${gpu}.cores / 3 == 21`, true],
  [`${gpu}.cores == "64"`, false],
  ['device.attributes["pci.io"].root == "r0"', true],
  [`has(${gpu}.model) && !has(${gpu}.ecc)`, true],
  ['has(device.attributes["other.io"].model)', false],
  ['"other.io" in device.attributes', false],
  ['"gpu.io" in device.attributes', true],
  [`${gpu}.?ecc.orValue(false)`, false],
  [`'has(device.attributes["a"].b)'.startsWith("has")`, true],
  [`cel.bind(g, ${gpu}, g.cores > 32 && has(g.model))`, true],
  [`${memory}.isGreaterThan(quantity("40G"))`, true],
  [`${memory} == quantity("40960Mi")`, true],
  [`${memory}.sub(quantity("39Gi")).add(1).asInteger() == 1073741825`, true],
  [`${gpu}.firmware.isLessThan(semver("2.0.0"))`, true],
  [`${gpu}.firmware.compareTo(semver("2.0.0-rc.10")) < 0`, true],
  [`${gpu}.firmware.isGreaterThan(semver("2.0.0-rc"))`, true],
  [`${gpu}.firmware.major() == 2`, true],
])("%s is %s", (expression, result) => {
  expect(compileSelector(expression)(device)).toBe(result);
});

test.each([
  `${gpu}.ecc`,
  `${gpu}.cores`,
  `${gpu}.constructor == 1`,
  "device.driver ==",
  'quantity("lots") == quantity("1")',
])("%s gives no answer", (expression) => {
  expect(() => compileSelector(expression)(device)).toThrow();
});
