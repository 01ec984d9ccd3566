import { it } from "vitest";
import { expectFindings, web } from "../../../test/support/scenes.js";

it("passes over an identical copy", async () => {
  await expectFindings({ manifests: [web(), web()] });
});

it("warns about a differing one", async () => {
  await expectFindings({ manifests: [web(), web({}, { replicas: 3 })] }, /^warning duplicate-definition .*2 times/);
});
