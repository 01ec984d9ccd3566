import { it } from "vitest";
import { expectFindings, node, web } from "../../../test/support/scenes.js";

it("warns a manifest whose only nodes were labelled by hand", async () => {
  await expectFindings(
    {
      cluster: [
        node("apps-1", { agentpool: "apps", disk: "ssd" }, [], {
          managedFields: [{ manager: "kubectl-label", fieldsV1: { "f:metadata": { "f:labels": { "f:disk": {} } } } }],
        }),
      ],
      manifests: [web({ nodeSelector: { disk: "ssd" } })],
    },
    /^warning set-by-hand Deployment.*disk=ssd.*apps-1/,
  );
});

it("warns about a taint", async () => {
  await expectFindings(
    {
      cluster: [
        node("apps-1", { agentpool: "apps" }, ["db"], {
          managedFields: [{ manager: "kubectl-taint", fieldsV1: { "f:spec": { "f:taints": {} } } }],
        }),
      ],
    },
    /^warning set-by-hand Node\/apps-1: the taint db:NoSchedule/,
  );
});

it("passes over a machine that belongs to no pool", async () => {
  await expectFindings({
    cluster: [
      node("metal-1", { disk: "ssd" }, [], {
        managedFields: [{ manager: "kubectl-label", fieldsV1: { "f:metadata": { "f:labels": { "f:disk": {} } } } }],
      }),
    ],
    manifests: [web({ nodeSelector: { disk: "ssd" } })],
  });
});
