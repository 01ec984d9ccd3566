import { it } from "vitest";
import { expectFindings, node, taint, web, ZONE } from "../../../test/support/scenes.js";

it("reports a startup taint that stayed", async () => {
  await expectFindings(
    {
      cluster: [node("node-a", {}, [], { day: 3 }), node("node-b", {}, ["node.cilium.io/agent-not-ready"], { day: 0 })],
    },
    /^warning forgotten-taint Node\/node-b.*3 days after joining/,
  );
});

it("is info for an idle pool, and says nothing for one that a template tolerates", async () => {
  await expectFindings(
    {
      cluster: [
        node("node-b", {}, ["gpu"]),
        node("node-c", {}, ["batch"]),
        web({ nodeSelector: { [ZONE]: "c" }, tolerations: [taint("batch")] }, { replicas: 0 }),
      ],
    },
    /^info forgotten-taint Node\/node-b/,
  );
});
