import { it } from "vitest";
import { expectFindings, spread, web } from "../../../test/support/scenes.js";

it("shows both sets of labels, without a cluster", async () => {
  await expectFindings(
    { cluster: false, manifests: [web(spread({ labelSelector: { matchLabels: { app: "site" } } }))] },
    /^warning spread-selector-misses-pods .*app=site.*app=web/,
  );
});

it("knows that an empty selector counts nobody", async () => {
  await expectFindings({ manifests: [web(spread({ labelSelector: {} }))] }, /an empty labelSelector/);
});

it("accepts an empty selector with matchLabelKeys", async () => {
  await expectFindings({ manifests: [web(spread({ labelSelector: {}, matchLabelKeys: ["pod-template-hash"] }))] });
});
