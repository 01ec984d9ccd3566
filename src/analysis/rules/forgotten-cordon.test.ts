import { it } from "vitest";
import { daysIn, expectFindings, node, taint } from "../../../test/support/scenes.js";

it("measures the age against the newest timestamp of a plain dump", async () => {
  await expectFindings(
    {
      cluster: [
        node("node-a", {}, [], { day: 12 }),
        node("node-b", {}, [{ ...taint("node.kubernetes.io/unschedulable"), timeAdded: daysIn(2) }], {
          unschedulable: true,
        }),
      ],
    },
    /^warning forgotten-cordon Node\/node-b.*10 days/,
  );
});

it("leaves today's maintenance alone", async () => {
  await expectFindings({
    cluster: [
      node("node-a", {}, [], { day: 12 }),
      node("node-b", {}, [{ ...taint("node.kubernetes.io/unschedulable"), timeAdded: daysIn(11.5) }], {
        unschedulable: true,
      }),
    ],
  });
});
