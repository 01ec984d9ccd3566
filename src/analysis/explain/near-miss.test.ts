import { expect, test } from "vitest";
import { keyLikeness, tolerationMiss, wordLikeness } from "./near-miss.js";

test.each([
  ["Spot", "spot", "case"],
  ["on_demand", "on-demand", "typo"],
  ["genral", "general", "typo"],
  ["production", "prod", "abbreviation"],
  ["us-east-1c", "us-east-1b", undefined],
  ["a100", "a10", undefined],
  ["m5.large", "m6.large", undefined],
  ["gpu", "cpu", undefined],
  ["arm64", "amd64", undefined],
])("the value %s against %s: %s", (written, actual, likeness) => {
  expect(wordLikeness(written, actual)).toBe(likeness);
});

test.each([
  ["pool", "example.com/pool", "prefix"],
  ["beta.kubernetes.io/arch", "kubernetes.io/arch", "deprecated"],
  ["example.com/nodepol", "example.com/nodepool", "typo"],
  ["kubernetes.io/os", "kubernetes.io/arch", undefined],
])("the key %s against %s: %s", (written, actual, likeness) => {
  expect(keyLikeness(written, actual)).toBe(likeness);
});

test("a toleration just misses a taint only if one part is wrong", () => {
  const taint = { key: "team", value: "data", effect: "NoSchedule" };
  expect(tolerationMiss([{ key: "team", value: "data", effect: "NoExecute" }], taint)?.part).toBe("effect");
  expect(tolerationMiss([{ key: "team", value: "web", effect: "NoExecute" }], taint)).toBeUndefined();
});
