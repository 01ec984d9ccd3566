import { it } from "vitest";
import { expectFindings, node, pod, podTerm, requests, running, web, ZONE } from "../../../test/support/scenes.js";

it("warns when all running replicas share a node", async () => {
  await expectFindings(
    { cluster: running(["node-a", "node-a"]) },
    /^warning replicas-not-spread .*all 2 replicas run on node-a/,
  );
});

it("warns when three share a zone", async () => {
  await expectFindings(
    { cluster: [node("node-a2"), running(["node-a", "node-a", "node-a2"])] },
    /^warning replicas-not-spread .*zone=a/,
  );
});

it("says nothing when there is no other node for them", async () => {
  await expectFindings({ cluster: running(["node-a", "node-a"], { nodeSelector: { [ZONE]: "a" } }) });
});

it("says that a preferred anti-affinity was not enough", async () => {
  await expectFindings(
    {
      cluster: ["b", "c"].map((zone) => pod(`cache-${zone}`, { nodeName: `node-${zone}`, ...requests({ cpu: 4 }) })),
      manifests: [web({ ...podTerm("podAntiAffinity", "web", { weight: 100 }), ...requests({ cpu: 1 }) })],
    },
    /^warning replicas-not-spread .*only preferred.*node-b and node-c: pod requests 1 cpu/,
  );
});
