import { it } from "vitest";
import { expectFindings, node, web } from "../../../test/support/scenes.js";

it("sees a rename that is half done", async () => {
  await expectFindings(
    {
      cluster: [node("node-a", { tier: "web" }), node("node-b", { "example.com/tier": "web" })],
      manifests: [web({ nodeSelector: { tier: "web" } }, { replicas: 1 })],
    },
    /^warning selector-misses-nodes .*just misses node-b.*only node-a matches/,
  );
});

it("sees that the pool's newer nodes lack the label", async () => {
  await expectFindings(
    {
      cluster: [
        node("old-1", { agentpool: "apps", disk: "ssd" }, [], { day: 0 }),
        node("new-1", { agentpool: "apps" }, [], { day: 9 }),
      ],
      manifests: [web({ nodeSelector: { disk: "ssd" } }, { replicas: 1 })],
    },
    /^warning selector-misses-nodes .*newer nodes of pool apps lack disk=ssd/,
  );
});

it("does not take a sibling pool for a slip", async () => {
  await expectFindings({
    cluster: [node("node-a", { tier: "web-1" }), node("node-b", { tier: "web-2" })],
    manifests: [web({ nodeSelector: { tier: "web-1" } }, { replicas: 1 })],
  });
});

it("warns a DaemonSet that covers most of a pool", async () => {
  await expectFindings(
    {
      cluster: ["a", "b"].map((zone) => node(`node-${zone}`, { logging: "on" })),
      manifests: [web({ nodeSelector: { logging: "on" } }, { kind: "DaemonSet" })],
    },
    /^warning selector-misses-nodes .*lack logging=on.*node-c does not/,
  );
});
