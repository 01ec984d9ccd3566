import { it } from "vitest";
import { expectFindings, node, web } from "../../../test/support/scenes.js";

it("reports a taint that the newer nodes lack", async () => {
  await expectFindings(
    {
      cluster: [
        node("old-1", { agentpool: "db" }, ["db"], { day: 0 }),
        node("new-1", { agentpool: "db" }, [], { day: 9 }),
      ],
    },
    /^warning pool-drift Node\/new-1: the newer nodes of pool db lack the taint db:NoSchedule/,
  );
});

it("never offers to put a renamed label back", async () => {
  await expectFindings(
    {
      cluster: [
        node("old-1", { agentpool: "apps", tier: "web" }, [], { day: 0 }),
        node("new-1", { agentpool: "apps", "example.com/tier": "web" }, [], { day: 9 }),
        web({ nodeSelector: { tier: "web" } }, { replicas: 1 }),
      ],
    },
    /^warning pool-drift .*example.com\/tier in its place.*deployment\/web$/,
  );
});

it("passes over what describes the machine", async () => {
  await expectFindings({
    cluster: [
      node("old-1", { agentpool: "apps", "feature.node.kubernetes.io/avx": "true" }, [], { day: 0 }),
      node("new-1", { agentpool: "apps" }, [], { day: 9 }),
      web({ nodeSelector: { "feature.node.kubernetes.io/avx": "true" } }, { replicas: 1 }),
    ],
  });
});
