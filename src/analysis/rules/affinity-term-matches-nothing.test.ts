import { it } from "vitest";
import { expectFindings, pod, podTerm, web } from "../../../test/support/scenes.js";

it("finds the target of an anti-affinity in another namespace", async () => {
  await expectFindings(
    {
      cluster: [pod("db", { nodeName: "node-a" }, { namespace: "data" })],
      manifests: [web(podTerm("podAntiAffinity", "db"), { replicas: 1 })],
    },
    /^warning affinity-term-matches-nothing .*in data.*add namespaces: \[data\]/,
  );
});

it("finds a term without a selector, without a cluster", async () => {
  await expectFindings(
    { cluster: false, manifests: [web(podTerm("podAntiAffinity", "web", { labelSelector: undefined }))] },
    /has no labelSelector/,
  );
});

it("counts a workload that is scaled to zero as a target", async () => {
  await expectFindings({ manifests: [web(podTerm("podAntiAffinity", "db")), web({}, { name: "db", replicas: 0 })] });
});
