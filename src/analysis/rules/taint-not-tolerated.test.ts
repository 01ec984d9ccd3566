import { it } from "vitest";
import { container, expectFindings, node, POOL, taint, web } from "../../../test/support/scenes.js";

it("asks for a second toleration where the node has two taints of one key", async () => {
  await expectFindings(
    {
      cluster: [node("batch-1", { [POOL]: "batch" }, ["dedicated=batch", "dedicated=batch:NoExecute"])],
      manifests: [web({ nodeSelector: { [POOL]: "batch" }, tolerations: [taint("dedicated=batch")] })],
    },
    /^error taint-not-tolerated .*=> unsafe fix: tolerate dedicated=batch:NoExecute/,
  );
});

it("blames the taint when the only GPU node has one", async () => {
  await expectFindings(
    {
      cluster: [node("gpu-1", {}, ["nvidia.com/gpu=present"], { allocatable: { "nvidia.com/gpu": 2 } })],
      manifests: [web(container({ resources: { limits: { "nvidia.com/gpu": 1 } } }), { replicas: 1 })],
    },
    /^error taint-not-tolerated .*gpu-1.*nvidia.com\/gpu=present:NoSchedule/,
  );
});

it("knows that GKE tolerates the taint of a requested resource", async () => {
  await expectFindings({
    cluster: [
      node("gpu-1", {}, ["nvidia.com/gpu=present"], {
        allocatable: { "nvidia.com/gpu": 2 },
        status: { nodeInfo: { kubeletVersion: "v1.34.1-gke.100" } },
      }),
    ],
    manifests: [web(container({ resources: { limits: { "nvidia.com/gpu": 1 } } }), { replicas: 1 })],
  });
});
