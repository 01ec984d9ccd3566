import { it } from "vitest";
import { expectFindings, node, running, web } from "../../../test/support/scenes.js";

it("names the taint that came after the pod", async () => {
  await expectFindings(
    { cluster: [node("node-a", {}, ["dedicated=batch"]), running(["node-a", "node-b"])], manifests: [web()] },
    /^warning pod-on-wrong-node .*1 pod runs on node-a.*dedicated=batch/,
  );
});

it("passes over a node that is only being drained", async () => {
  await expectFindings({
    cluster: [
      node("node-a", {}, ["node.kubernetes.io/unschedulable"], { unschedulable: true }),
      running(["node-a", "node-b"]),
    ],
  });
});
