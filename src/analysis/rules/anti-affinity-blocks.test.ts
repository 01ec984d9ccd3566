import { it } from "vitest";
import { expectFindings, node, podTerm, web, ZONE } from "../../../test/support/scenes.js";

it("counts the zones for more replicas than zones", async () => {
  await expectFindings(
    {
      cluster: [node("node-a2")],
      manifests: [web(podTerm("podAntiAffinity", "web", { topologyKey: ZONE }), { replicas: 4 })],
    },
    /^error anti-affinity-blocks .*one replica per topology.kubernetes.io\/zone.*only 3.*fix: make the term a preference/,
  );
});

it("names the other workload whose term keeps the pod away", async () => {
  await expectFindings(
    { cluster: [web(podTerm("podAntiAffinity", "web"), { kind: "DaemonSet", name: "guard" })], manifests: [web()] },
    /^error anti-affinity-blocks .*anti-affinity of daemonset\/guard.*app=web/,
  );
});
