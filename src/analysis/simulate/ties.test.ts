import { expect, it } from "vitest";
import { deployment, node, object } from "../../../test/support/objects.js";
import { apart, cpu, whatIf } from "../../../test/support/what-if.js";

const DRA = "resource.k8s.io/v1";
const nodes = ["a", "b", "c"].map((name) => node(name));
const slice = (name, reach) => ({
  apiVersion: DRA,
  kind: "ResourceSlice",
  metadata: { name },
  spec: {
    driver: "gpu.io",
    pool: { name, generation: 1, resourceSliceCount: 1 },
    devices: [{ name: "g0" }, { name: "g1" }],
    ...reach,
  },
});
const requests = [{ name: "r", exactly: { deviceClassName: "gpu" } }];
const gpus = (reachOf) => [
  ...nodes.map(({ metadata: { name } }) => slice(name, reachOf(name))),
  { apiVersion: DRA, kind: "DeviceClass", metadata: { name: "gpu" }, spec: {} },
  object(DRA, "ResourceClaimTemplate", "t", { spec: { spec: { devices: { requests } } } }),
];
const withGpu = { resourceClaims: [{ name: "c", resourceClaimTemplateName: "t" }] };

it.each([
  ["equal pods fill the nodes", [], [deployment("web", 6, cpu("2"))], 1],
  ["they take their nodes' own devices", gpus((nodeName) => ({ nodeName })), [deployment("web", 6, withGpu)], 1],
  ["they take devices that all nodes reach", gpus(() => ({ allNodes: true })), [deployment("web", 6, withGpu)], 8],
  ["they avoid each other", [], [deployment("web", 3, apart("web"))], 8],
  ["they are of two sizes", [], [deployment("web", 3, cpu("2")), deployment("db", 3, cpu("1"))], 8],
  ["one is left over", [], [deployment("web", 7, cpu("2"))], 8],
])("tries other tie-breaks only if they could matter: %s", async (_, more, manifests, seeds) => {
  expect((await whatIf([...nodes, ...more], manifests)).seeds).toBe(seeds);
});
