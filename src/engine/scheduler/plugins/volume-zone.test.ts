import { expect, test } from "vitest";
import { bound, mounting, node, world, ZONE } from "../../../../test/support/claim-fixtures.js";

const nodes = [node("a1"), node("b1"), node("c1"), node("plain", { labels: { [ZONE]: undefined } })];

test.each([
  ["a volume's zone label leaves its zone, and nodes without any", { [ZONE]: "a" }, ["a1", "plain"]],
  ["a regional disk lists several zones", { [ZONE]: "a__b" }, ["a1", "b1", "plain"]],
  [
    "the old label on a volume matches the new one on a node",
    { "failure-domain.beta.kubernetes.io/zone": "b" },
    ["b1", "plain"],
  ],
  ["a node with a zone and no region fails a region label", { "topology.kubernetes.io/region": "eu" }, ["plain"]],
  ["a label that cannot be read is ignored", { [ZONE]: "a____b" }, ["a1", "b1", "c1", "plain"]],
])("%s", (_, labels, feasible) => {
  expect(world([bound("data", {}, { labels })], { nodes }).ask(mounting("data")).feasible).toEqual(feasible);
});
