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

it("sees no edit in the cluster where the last apply set a key to null", async () => {
  const [live, ...rest] = running(["node-a"]);
  const record = JSON.stringify(web({ nodeSelector: { [ZONE]: null } }));
  const metadata = { name: "web", annotations: { "kubectl.kubernetes.io/last-applied-configuration": record } };
  await expectFindings(
    { cluster: [{ ...live, metadata }, ...rest], manifests: [web({ nodeSelector: { [ZONE]: "b" } }, { replicas: 1 })] },
    /^info placement-differs-from-live .*it adds nodeSelector/,
  );
});
