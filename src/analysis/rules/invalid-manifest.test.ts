import { it } from "vitest";
import { expectFindings, web } from "../../../test/support/scenes.js";

it("quotes a boolean label value", async () => {
  await expectFindings(
    { manifests: [web({ nodeSelector: { ssd: true } })], cluster: false },
    /^error invalid-manifest .*ssd/,
  );
});

it("reports what validation refuses", async () => {
  await expectFindings(
    { manifests: [web({ tolerations: [{ key: "a", operator: "Exists", value: "b" }] })] },
    /^error invalid-manifest .*tolerations\[0\]/,
  );
});
