import { it } from "vitest";
import { expectFindings, HOST, node, pod, podTerm, REQUIRED, taint, web } from "../../../test/support/scenes.js";

it("says that several terms must meet in one pod", async () => {
  await expectFindings(
    {
      cluster: [pod("db", { nodeName: "node-a" }), pod("cache", { nodeName: "node-a" })],
      manifests: [
        web({
          affinity: {
            podAffinity: {
              [REQUIRED]: ["db", "cache"].map((app) => ({
                topologyKey: HOST,
                labelSelector: { matchLabels: { app } },
              })),
            },
          },
        }),
      ],
    },
    /^error affinity-target-missing .*all of the required affinity terms at once/,
  );
});

it("names the taint of the node where the target runs", async () => {
  await expectFindings(
    {
      cluster: [
        node("db-1", {}, ["dedicated=db"]),
        pod("db", { nodeName: "db-1", tolerations: [taint("dedicated=db")], nodeSelector: { [HOST]: "db-1" } }),
      ],
      manifests: [web(podTerm("podAffinity", "db"))],
    },
    /^error affinity-target-missing .*db-1.*dedicated=db:NoSchedule/,
  );
});
