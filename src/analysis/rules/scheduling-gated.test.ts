import { it } from "vitest";
import { daysIn, expectFindings, pod, web } from "../../../test/support/scenes.js";

it("warns about a gate that a manifest brings", async () => {
  await expectFindings(
    { manifests: [web({ schedulingGates: [{ name: "example.com/approval" }] })] },
    /^warning scheduling-gated .*2 pods.*example.com\/approval/,
  );
});

it("is info for a pod that has only just been gated", async () => {
  await expectFindings(
    {
      cluster: [
        pod("job", { schedulingGates: [{ name: "kueue.x-k8s.io/admission" }] }, { creationTimestamp: daysIn(0) }),
      ],
    },
    /^info scheduling-gated/,
  );
});
