import { expect, test } from "vitest";
import { deployment, node, running } from "../../../test/support/objects.js";
import { loadCluster } from "./load-cluster.js";

const listing = (name, images) => ({ ...node(name), status: { ...node(name).status, images } });

test("nodes keep the images that they list, and hold equal ones once", () => {
  const lists = {
    a: [{ names: ["x:1"], sizeBytes: 1 }],
    b: [{ names: ["x:1"], sizeBytes: 1 }],
    c: [{ names: ["x:1"], sizeBytes: 2 }, { sizeBytes: 3 }],
    d: [{ names: ["x:1", "x@sha256:0"], sizeBytes: 1 }, { sizeBytes: 4 }],
  };
  const { nodes } = loadCluster(Object.entries(lists).map(([name, images]) => listing(name, images)));
  const loaded = nodes.map(({ object }) => object.status.images);
  expect(loaded).toEqual(Object.values(lists));
  expect(loaded[1][0]).toBe(loaded[0][0]);
});

test.each([
  ["the same", {}],
  ["one more field", { priorityClassName: "high" }],
  ["another value", { nodeSelector: { pool: "b" } }],
  ["one field less", { nodeSelector: undefined }],
])("a ReplicaSet keeps its own pod spec where its Deployment has %s", (_, change) => {
  const spec = { nodeSelector: { pool: "a" } };
  const [, set] = running(deployment("web", 1, spec), ["a"]);
  const cluster = loadCluster([deployment("web", 1, { ...spec, ...change }), set]);
  expect(cluster.objects.get("ReplicaSet", "default", "web-abc").spec).toEqual(set.spec);
});
