import { it } from "vitest";
import { expectFindings, spread, web } from "../../../test/support/scenes.js";

it("follows a deprecated key to its successor", async () => {
  await expectFindings(
    { manifests: [web(spread({ topologyKey: "failure-domain.beta.kubernetes.io/zone" }))] },
    /^error spread-key-missing .*=> safe fix: change topologyKey to topology.kubernetes.io\/zone/,
  );
});
