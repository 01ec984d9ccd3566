import { it } from "vitest";
import { expectFindings, node, POOL, prefers, taint, web } from "../../../test/support/scenes.js";

it("offers the label that marks the pool", async () => {
  await expectFindings(
    {
      cluster: [node("z-1", { [POOL]: "batch" }, ["dedicated=batch"])],
      manifests: [web({ tolerations: [taint("dedicated=batch")] })],
    },
    /^warning toleration-without-selector .*z-1.*fix: select example.com\/pool=batch/,
  );
});

it("takes a spot toleration as mere permission", async () => {
  await expectFindings({
    cluster: [node("z-1", {}, ["kubernetes.azure.com/scalesetpriority=spot"])],
    manifests: [web({ tolerations: [taint("kubernetes.azure.com/scalesetpriority=spot")] })],
  });
});

it("accepts a preference for the pool", async () => {
  await expectFindings({
    cluster: [node("z-1", { [POOL]: "batch" }, ["dedicated=batch"])],
    manifests: [web({ tolerations: [taint("dedicated=batch")], ...prefers(`${POOL} In batch`) }, { replicas: 1 })],
  });
});
