import { it } from "vitest";
import { expectFindings, node, POOL, running, taint, web } from "../../../test/support/scenes.js";

it("names the taint and the period", async () => {
  await expectFindings(
    {
      cluster: [node("z-1", { [POOL]: "batch" }, ["batch:NoExecute"])],
      manifests: [
        web(
          { nodeSelector: { [POOL]: "batch" }, tolerations: [{ ...taint("batch:NoExecute"), tolerationSeconds: 60 }] },
          { replicas: 1 },
        ),
      ],
    },
    /^warning eviction-loop .*every 60 seconds.*z-1 has batch:NoExecute/,
  );
});

it("says nothing once the manifest mends a live loop", async () => {
  await expectFindings({
    cluster: [
      node("z-1", { [POOL]: "batch" }, ["batch:NoExecute"]),
      running(["z-1"], {
        nodeSelector: { [POOL]: "batch" },
        tolerations: [{ ...taint("batch:NoExecute"), tolerationSeconds: 60 }],
      }),
    ],
    manifests: [web({ nodeSelector: { [POOL]: "batch" }, tolerations: [taint("batch:NoExecute")] }, { replicas: 1 })],
  });
});
