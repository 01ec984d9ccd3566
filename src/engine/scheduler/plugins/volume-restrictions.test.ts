import { expect, test } from "vitest";
import { bound, mounting, pod, world } from "../../../../test/support/claim-fixtures.js";

const inline = (source) => ({ volumes: [{ name: "disk", ...source }] });
const gce = (readOnly) => ({ gcePersistentDisk: { pdName: "d", readOnly } });
const ebs = { awsElasticBlockStore: { volumeID: "d", readOnly: true } };
const rbd = (...monitors) => ({ rbd: { image: "d", monitors } });

test.each([
  ["two readers share a GCE disk", gce(true), gce(true), true],
  ["a writer shares a GCE disk with nobody", gce(true), gce(false), false],
  ["not even readers share an EBS disk", ebs, ebs, false],
  ["an RBD image clashes through a common monitor", rbd("x", "y"), rbd("y"), false],
  ["RBD images of two clusters do not clash", rbd("x"), rbd("y"), true],
])("%s", (_, held, wanted, shares) => {
  const { ask } = world([pod("holder", { nodeName: "a1", ...inline(held) })]);
  expect(ask(inline(wanted)).feasible).toEqual(shares ? ["a1", "a2", "b1"] : ["a2", "b1"]);
});

const single = bound("data", {}, { accessModes: ["ReadWriteOncePod"] });
const holder = pod("holder", { nodeName: "a1", ...mounting("data") });

test("a ReadWriteOncePod claim serves one replica at a time", () => {
  const { place, remove } = world([single]);
  expect([place("one", mounting("data")), place("two", mounting("data"))]).toEqual(["a1", undefined]);
  remove("one");
  expect(place("two", mounting("data"))).toBe("a1");
});

test("a more important pod preempts the holder of a ReadWriteOncePod claim", () => {
  expect(world([single, holder]).ask({ priority: 10, ...mounting("data") }).victims).toEqual(["holder"]);
});

test("the holder of a ReadWriteOncePod claim is not in its own way", () => {
  expect(world([single, holder]).ask(mounting("data"), "holder").verdict).toBe("fits");
});

test.each([
  ["1.33.4", "3 node has pod using PersistentVolumeClaim with the same name"],
  ["1.34.3", "3 node(s) unavailable due to PersistentVolumeClaim with ReadWriteOncePod"],
])("%s has its own words for a claim in use", (version, words) => {
  expect(world([single, holder], { version }).ask(mounting("data")).message).toContain(words);
});
