import { it } from "vitest";
import { expectFindings, node, POOL, taint, web } from "../../../test/support/scenes.js";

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
