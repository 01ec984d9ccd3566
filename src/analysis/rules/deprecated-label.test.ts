import { it } from "vitest";
import { expectFindings, node, web } from "../../../test/support/scenes.js";

it("renames safely where both keys agree", async () => {
  await expectFindings(
    {
      cluster: ["a", "b", "c"].map((zone) => node(`node-${zone}`, { "beta.kubernetes.io/os": "linux" })),
      manifests: [web({ nodeSelector: { "beta.kubernetes.io/os": "linux" } })],
    },
    /^info deprecated-label .*=> safe fix: rename the key to kubernetes.io\/os/,
  );
});
