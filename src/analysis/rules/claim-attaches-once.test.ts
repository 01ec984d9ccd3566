import { it } from "vitest";
import { boundClaim, expectFindings, mounts, node, web } from "../../../test/support/scenes.js";

it("reports replicas that share a disk across nodes", async () => {
  await expectFindings(
    { cluster: [node("node-a2"), boundClaim("data", "a")], manifests: [web(mounts("data"))] },
    /^warning claim-attaches-once .*2 nodes.*Multi-Attach/,
  );
});

it("accepts ReadWriteMany", async () => {
  await expectFindings({
    cluster: [node("node-a2"), boundClaim("data", "a", ["ReadWriteMany"])],
    manifests: [web(mounts("data"))],
  });
});

it("accepts a rollout that has only the one node", async () => {
  await expectFindings({ cluster: [boundClaim("data", "a")], manifests: [web(mounts("data"), { replicas: 1 })] });
});
