import { it } from "vitest";
import { daysIn, expectFindings, node, pod } from "../../../test/support/scenes.js";

it("points to trace for a pod that has a node", async () => {
  await expectFindings(
    {
      cluster: [
        node("node-a", {}, [], { day: 1 }),
        pod(
          "db",
          { nodeName: "node-a" },
          { creationTimestamp: daysIn(0) },
          {
            phase: "Pending",
            conditions: [],
            containerStatuses: [{ name: "db", state: { waiting: { reason: "ContainerCreating" } } }],
          },
        ),
      ],
    },
    /^warning pending-too-long .*24 hours.*ContainerCreating.*berth trace pod\/db/,
  );
});

it("leaves a known cause to its rule, which gives the age", async () => {
  await expectFindings(
    {
      cluster: [
        node("node-a", {}, [], { day: 3 }),
        pod("db", { nodeSelector: { disk: "ssd" } }, { creationTimestamp: daysIn(0) }),
      ],
    },
    /^error selector-matches-no-node .*Pending for 3 days/,
  );
});

it("gives a new pod time", async () => {
  await expectFindings({
    cluster: [node("node-a", {}, [], { day: 0.005 }), pod("db", {}, { creationTimestamp: daysIn(0) })],
  });
});
