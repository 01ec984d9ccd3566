import { it } from "vitest";
import { expectFindings, web } from "../../../test/support/scenes.js";

it("shows the live selector", async () => {
  await expectFindings(
    {
      cluster: [web()],
      manifests: [
        { spec: { selector: { matchLabels: { app: "site" } }, template: { metadata: { labels: { app: "site" } } } } },
      ],
    },
    /^error immutable-field .*spec.selector.*"app":"web"/,
  );
});
