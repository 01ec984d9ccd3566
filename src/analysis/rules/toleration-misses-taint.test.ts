import { it } from "vitest";
import { expectFindings, node, POOL, taint, web } from "../../../test/support/scenes.js";

it("explains that no value means Equal to nothing", async () => {
  await expectFindings(
    {
      cluster: [node("batch-1", { [POOL]: "batch" }, ["dedicated=batch"])],
      manifests: [web({ nodeSelector: { [POOL]: "batch" }, tolerations: [taint("dedicated")] })],
    },
    /^error toleration-misses-taint .*value differs.*dedicated=batch.*Equal unless it says Exists/,
  );
});

it("names a differing effect, and does not call that fix safe", async () => {
  await expectFindings(
    {
      cluster: [node("batch-1", { [POOL]: "batch" }, ["dedicated=batch:NoExecute"])],
      manifests: [web({ nodeSelector: { [POOL]: "batch" }, tolerations: [taint("dedicated=batch")] })],
    },
    /effect differs.*NoExecute.*=> unsafe fix/,
  );
});

it("warns when the pods quietly go elsewhere", async () => {
  await expectFindings(
    {
      cluster: [node("batch-1", {}, ["dedicated=batch"])],
      manifests: [web({ tolerations: [taint("dedicated=Batch")] })],
    },
    /^warning toleration-misses-taint .*batch-1.*stay off those nodes/,
  );
});

it("leaves a toleration for another team's pool alone", async () => {
  await expectFindings({
    cluster: [node("batch-1", {}, ["team=search"])],
    manifests: [web({ tolerations: [taint("team=payments")] })],
  });
});
