import { expect, it } from "vitest";
import { running, spread } from "../../../test/support/scenes.js";
import { checkScene } from "../../../test/support/sketches.js";

const chancesOf = async (...zones: string[]) => {
  const homes = zones.map((zone) => `node-${zone}`);
  const { findings } = await checkScene({ cluster: running(homes, spread()), steps: "drain node-c" });
  return findings.filter(({ rule }) => rule === "outcome-depends-on-ties").map(({ message }) => message);
};

it("gives a range where a replacement fits only between two evictions", async () => {
  expect(await chancesOf(..."aabcc")).toEqual([expect.stringContaining("between 3 and 4 of 5 pods")]);
});

it("is silent where the order of evictions changes nothing", async () => {
  expect(await chancesOf(..."aabbcc")).toEqual([]);
});
