import { it } from "vitest";
import { expectFindings, node, requests, taint, web } from "../../../test/support/scenes.js";

it("warns when a toleration lets it in", async () => {
  await expectFindings(
    {
      cluster: [node("gpu-1", {}, ["gpu"], { allocatable: { cpu: 64, "nvidia.com/gpu": 2 } })],
      manifests: [web({ tolerations: [taint("gpu")], ...requests({ cpu: 1 }) })],
    },
    /^warning gpu-node-without-gpu-request .*no nvidia.com\/gpu.*fix: remove the toleration/,
  );
});

it("is info where the node has no taint", async () => {
  await expectFindings(
    {
      cluster: [node("gpu-1", {}, [], { allocatable: { cpu: 64, "nvidia.com/gpu": 2 } })],
      manifests: [web(requests({ cpu: 1 }), { replicas: 1 })],
    },
    /^info gpu-node-without-gpu-request .*gpu-1 has no taint/,
  );
});
