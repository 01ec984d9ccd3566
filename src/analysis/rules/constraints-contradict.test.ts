import { it } from "vitest";
import { expectFindings, nodeTerms, pod, podTerm, web, ZONE } from "../../../test/support/scenes.js";

it("merges two values that were meant as alternatives", async () => {
  await expectFindings(
    { manifests: [web(nodeTerms([`${ZONE} In a`, `${ZONE} In b`]))] },
    /^error constraints-contradict .*matchExpressions.*=> unsafe fix: list a and b in one expression/,
  );
});

it("holds without a cluster, between nodeSelector and affinity", async () => {
  await expectFindings(
    { cluster: false, manifests: [web({ nodeSelector: { disk: "ssd" }, ...nodeTerms(["disk NotIn ssd"]) })] },
    /^error constraints-contradict .*disk=ssd and disk!=ssd.*nodeSelector and the required nodeAffinity/,
  );
});

it("is the one finding for a DaemonSet", async () => {
  await expectFindings(
    { manifests: [web(nodeTerms(["disk Exists", "disk DoesNotExist"]), { kind: "DaemonSet" })] },
    /^error constraints-contradict/,
  );
});

it("accepts a range, and a term that can be met beside one that cannot", async () => {
  await expectFindings({
    cluster: false,
    manifests: [
      web(nodeTerms(["cores Gt 2", "cores Lt 9", "cores NotIn 4"])),
      web(nodeTerms(["a In 1", "a In 2"], ["a In 3"]), { name: "other" }),
    ],
  });
});

it("finds affinity and anti-affinity to the same pods", async () => {
  await expectFindings(
    {
      cluster: [pod("db", { nodeName: "node-a" })],
      manifests: [
        web({ affinity: { ...podTerm("podAffinity", "db").affinity, ...podTerm("podAntiAffinity", "db").affinity } }),
      ],
    },
    /^error constraints-contradict .*app=db/,
  );
});
