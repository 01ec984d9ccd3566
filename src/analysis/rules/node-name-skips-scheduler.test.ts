import { it } from "vitest";
import { boundClaim, expectFindings, mounts, node, web } from "../../../test/support/scenes.js";

it("is an error when the node is out of the volume's reach", async () => {
  await expectFindings(
    {
      cluster: [boundClaim("data", "a")],
      manifests: [web({ nodeName: "node-b", ...mounts("data") }, { replicas: 1 })],
    },
    /^error node-name-skips-scheduler .*node-b.*pv-data/,
  );
});

it("warns that a pinned Deployment passes a cordon", async () => {
  await expectFindings(
    {
      cluster: [node("node-a", {}, [], { unschedulable: true })],
      manifests: [web({ nodeName: "node-a" }, { replicas: 1 })],
    },
    /^warning node-name-skips-scheduler .*drain/,
  );
});

it("says nothing when the scheduler would agree", async () => {
  await expectFindings({ manifests: [web({ nodeName: "node-a" }, { replicas: 1 })] });
});
