import { it } from "vitest";
import { expectFindings, node, nodeTerms, POOL, web, ZONE } from "../../../test/support/scenes.js";

it("warns about two exclusions without a cluster", async () => {
  await expectFindings(
    { cluster: false, manifests: [web(nodeTerms(["pool NotIn spot"], ["pool NotIn batch"]))] },
    /^warning selector-terms-ored/,
  );
});

it("warns when pods land where only one of two conditions holds", async () => {
  await expectFindings(
    {
      cluster: [node("node-c", { disk: "ssd" })],
      manifests: [web(nodeTerms(["disk In ssd"], [`${POOL} In general`]))],
    },
    /^warning selector-terms-ored .*allowed without disk=ssd.*fix: put all expressions in one term/,
  );
});

it("accepts real alternatives", async () => {
  await expectFindings({
    cluster: [node("node-a", { pool: "general" })],
    manifests: [
      web(nodeTerms([`${ZONE} In a`], [`${ZONE} In b`])),
      web(nodeTerms(["pool In general"], [`${POOL} In general`]), { name: "renamed" }),
    ],
  });
});
