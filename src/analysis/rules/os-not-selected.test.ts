import { it } from "vitest";
import { expectFindings, node, nodeTerms, web } from "../../../test/support/scenes.js";

it("warns a DaemonSet that reaches Windows nodes", async () => {
  await expectFindings(
    { cluster: [node("win-1", { "kubernetes.io/os": "windows" })], manifests: [{ kind: "DaemonSet" }] },
    /^warning os-not-selected .*went to win-1/,
  );
});

it("is an error when spec.os is all that names the system", async () => {
  await expectFindings(
    { cluster: [node("win-1", { "kubernetes.io/os": "windows" })], manifests: [web({ os: { name: "windows" } })] },
    /^error os-not-selected .*spec.os/,
  );
});

it("says nothing when a taint keeps them apart", async () => {
  await expectFindings({
    cluster: [node("win-1", { "kubernetes.io/os": "windows" }, ["os=windows"])],
    manifests: [web()],
  });
});

it("accepts a DaemonSet that selects its system by affinity", async () => {
  await expectFindings({
    cluster: [node("win-1", { "kubernetes.io/os": "windows" })],
    manifests: [web(nodeTerms(["kubernetes.io/os In linux"]), { kind: "DaemonSet" })],
  });
});
