import { it } from "vitest";
import { expectFindings, node, web, ZONE } from "../../../test/support/scenes.js";

it("names the cordon, and offers to lift it", async () => {
  await expectFindings(
    {
      cluster: [node("node-a", {}, ["node.kubernetes.io/unschedulable"], { unschedulable: true })],
      manifests: [web({ nodeSelector: { [ZONE]: "a" } })],
    },
    /^error nodes-unavailable .*is cordoned.*node-a.*uncordon node-a/,
  );
});

it("names a pressure taint", async () => {
  await expectFindings(
    {
      cluster: [node("node-a", {}, ["node.kubernetes.io/disk-pressure"])],
      manifests: [web({ nodeSelector: { [ZONE]: "a" } })],
    },
    /could use has the taint node.kubernetes.io\/disk-pressure/,
  );
});
