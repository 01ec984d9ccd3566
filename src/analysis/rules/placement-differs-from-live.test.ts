import { it } from "vitest";
import { expectFindings, POOL, running, web, ZONE } from "../../../test/support/scenes.js";

it("warns about a selector that was patched in and that apply keeps", async () => {
  await expectFindings(
    { cluster: running(["node-a", "node-b"], { nodeSelector: { [POOL]: "general" } }), manifests: [web()] },
    /^warning placement-differs-from-live .*nodeSelector example.com\/pool=general.*kubectl apply keeps/,
  );
});

it("is info for a plain change, with where the pods move", async () => {
  await expectFindings(
    {
      cluster: running(["node-a"], { nodeSelector: { [ZONE]: "a" } }),
      manifests: [web({ nodeSelector: { [ZONE]: "b" } }, { replicas: 1 })],
    },
    /^info placement-differs-from-live .*from node-a to node-b/,
  );
});
