import { it } from "vitest";
import { expectFindings, spread, web } from "../../../test/support/scenes.js";

it("is an error once replicas wait", async () => {
  await expectFindings(
    { manifests: [web(spread({ minDomains: 4 }), { replicas: 5 })] },
    /^error min-domains-unreachable .*3 of 5.*fix: lower minDomains to 3/,
  );
});

it("warns while they still fit", async () => {
  await expectFindings(
    { manifests: [web(spread({ minDomains: 4 }))] },
    /^warning min-domains-unreachable .*no more than 3 matching pods/,
  );
});
