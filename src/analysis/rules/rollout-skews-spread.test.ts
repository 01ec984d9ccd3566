import { it } from "vitest";
import { container, expectFindings, node, running, spread, web } from "../../../test/support/scenes.js";

it("warns when this rollout ends above maxSkew", async () => {
  await expectFindings(
    {
      cluster: [
        node("node-a", {}, [], { allocatable: { cpu: 64 } }),
        running(["node-a", "node-b", "node-c"], spread()),
      ],
      manifests: [
        web({ ...spread(), ...container({ resources: { requests: { cpu: 1 } } }, "web:2") }, { replicas: 3 }),
      ],
    },
    /^warning rollout-skews-spread .*skew of 2.*fix: add matchLabelKeys/,
  );
});

it("says nothing with Recreate, not even as info", async () => {
  await expectFindings(
    {
      manifests: [
        web(spread(), { strategy: { type: "Recreate" } }),
        web(spread({ labelSelector: { matchLabels: { app: "other" } } }), { name: "other" }),
      ],
    },
    /^info rollout-skews-spread Deployment\/default\/other/,
  );
});
