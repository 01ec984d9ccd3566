import { it } from "vitest";
import { expectFindings, node, running, spread, web } from "../../../test/support/scenes.js";

it("reports drift, and that the empty zone would take a pod now", async () => {
  await expectFindings(
    { cluster: running(["node-a", "node-a", "node-b"], spread()) },
    /^warning spread-skewed .*is 2, above maxSkew 1.*0 in c.*node-c would take it now/,
  );
});

it("does not count a closed zone against a soft spread", async () => {
  await expectFindings({
    cluster: [node("node-c", {}, ["dedicated=batch"])],
    manifests: [web(spread({ whenUnsatisfiable: "ScheduleAnyway" }), { replicas: 4 })],
  });
});
