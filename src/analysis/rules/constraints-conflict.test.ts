import { it } from "vitest";
import { expectFindings, node, web, ZONE } from "../../../test/support/scenes.js";

it("names only the requirements that conflict", async () => {
  await expectFindings(
    {
      cluster: [node("node-c", { disk: "ssd" })],
      manifests: [web({ nodeSelector: { disk: "ssd", [ZONE]: "a", "kubernetes.io/os": "linux" } })],
    },
    /^error constraints-conflict [^|]*: no node offers (?![^|]*os=linux)[^|]*disk=ssd[^|]* together/,
  );
});
