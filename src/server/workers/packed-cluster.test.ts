import fc from "fast-check";
import { expect, test } from "vitest";
import { node } from "../../../test/support/objects.js";
import { controlPlaneOf } from "../../engine/scheduler/profiles/default-profile.js";
import { changesIn, idOfChange } from "./cluster-copy.js";
import { PackedCluster } from "./packed-cluster.js";

const putPod = (at, version) => {
  const shape = { namespace: "shop", labels: { version }, spec: { containers: [] } };
  return { type: "put-pod", pod: { id: `Pod/shop/p${at}`, name: `p${at}`, shape } };
};
const CHANGES = [
  putPod,
  putPod,
  (at) => ({ type: "delete-pod", id: `Pod/shop/p${at}` }),
  (at, version) => ({ type: "put", object: node(`n${at}`, { version }) }),
  (at) => ({ type: "delete", id: `Node/n${at}` }),
];
const contentsOf = ({ batches }) => batches.flatMap(changesIn);
const sorted = (changes) => changes.toSorted((a, b) => idOfChange(a).localeCompare(idOfChange(b)));

test("it holds the last of each object, and a copy stays as it was taken", () => {
  const steps = fc.array(fc.tuple(fc.constantFrom(...CHANGES), fc.nat(400)), { minLength: 1000, maxLength: 2000 });
  fc.assert(
    fc.property(steps, (all) => {
      const packed = new PackedCluster(controlPlaneOf(), new Set());
      const expected = new Map();
      const copies = [];
      all.forEach(([make, at], step) => {
        const change = make(at, String(step));
        const id = idOfChange(change);
        expect(packed.withId(id)).toEqual(expected.get(id)?.pod ?? expected.get(id)?.object);
        packed.apply(change);
        if (change.id) expected.delete(id);
        else expected.set(id, change);
        if (step % 300 === 0) copies.push([packed.copy(), [...expected.values()]]);
      });
      for (const [copy, then] of copies) expect(sorted(contentsOf(copy))).toEqual(sorted(then));
      const pods = [...expected.values()].filter(({ pod }) => pod).length;
      expect(packed.counts).toEqual({ pods, nodes: expected.size - pods });
    }),
    { seed: 1, numRuns: 5 },
  );
});

test("a few lasting pods among many that pass do not keep the pages of those", () => {
  const packed = new PackedCluster(controlPlaneOf(), new Set());
  for (let at = 0; at < 20_000; at++) {
    packed.apply(putPod(at, "1"));
    if (at >= 200 && at % 100 !== 0) packed.apply({ type: "delete-pod", id: `Pod/shop/p${at - 200}` });
  }
  expect(contentsOf(packed.copy())).toHaveLength(398);
  expect(packed.copy().batches.length).toBeLessThan(30);
});
