import { it } from "vitest";
import { container, expectFindings, POOL, running, web } from "../../../test/support/scenes.js";

it("is an error when a StatefulSet's mended template cannot reach its Pending pod", async () => {
  await expectFindings(
    {
      cluster: [web({ nodeSelector: { [POOL]: "generl" } }, { kind: "StatefulSet" })],
      manifests: [web({ nodeSelector: { [POOL]: "general" } }, { kind: "StatefulSet" })],
    },
    /^error rollout-held .*web-0.*Pending/,
  );
});

it("is info for a paused Deployment", async () => {
  await expectFindings(
    { cluster: running(["node-a", "node-b"]), manifests: [web(container({}, "web:2"), { paused: true })] },
    /^info rollout-held .*paused/,
  );
});
