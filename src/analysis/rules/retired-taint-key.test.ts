import { it } from "vitest";
import { expectFindings, node, taint, web } from "../../../test/support/scenes.js";

it("warns when nodes carry the successor", async () => {
  await expectFindings(
    {
      cluster: [node("cp-1", {}, ["node-role.kubernetes.io/control-plane"])],
      manifests: [web({ tolerations: [taint("node-role.kubernetes.io/master")] })],
    },
    /^warning retired-taint-key .*cp-1/,
  );
});

it("accepts both keys side by side", async () => {
  await expectFindings({
    cluster: [node("cp-1", {}, ["node-role.kubernetes.io/control-plane"])],
    manifests: [
      web({ tolerations: ["master", "control-plane"].map((role) => taint(`node-role.kubernetes.io/${role}`)) }),
    ],
  });
});
