import { it } from "vitest";
import {
  expectFindings,
  HOST,
  node,
  pod,
  podTerm,
  requests,
  running,
  spread,
  web,
  ZONE,
} from "../../../test/support/scenes.js";

it("warns when all running replicas share a node", async () => {
  await expectFindings(
    { cluster: running(["node-a", "node-a"]) },
    /^warning replicas-not-spread .*all 2 replicas run on node-a/,
  );
});

it("warns when three share a zone", async () => {
  await expectFindings(
    { cluster: [node("node-a2"), running(["node-a", "node-a", "node-a2"])] },
    /^warning replicas-not-spread .*zone=a/,
  );
});

it("says nothing when there is no other node for them", async () => {
  await expectFindings({ cluster: running(["node-a", "node-a"], { nodeSelector: { [ZONE]: "a" } }) });
});

it("says that a preferred anti-affinity was not enough", async () => {
  await expectFindings(
    {
      cluster: ["b", "c"].map((zone) => pod(`cache-${zone}`, { nodeName: `node-${zone}`, ...requests({ cpu: 4 }) })),
      manifests: [web({ ...podTerm("podAntiAffinity", "web", { weight: 100 }), ...requests({ cpu: 1 }) })],
    },
    /^warning replicas-not-spread .*only preferred.*node-b and node-c: pod requests 1 cpu/,
  );
});

it("names the other workload that a spread's selector counts", async () => {
  await expectFindings(
    {
      cluster: ["b", "c"].flatMap((zone) =>
        [1, 2].map((at) => pod(`db-${zone}${at}`, { nodeName: `node-${zone}` }, { labels: { team: "shop" } })),
      ),
      manifests: [
        {
          spec: {
            template: {
              metadata: { labels: { team: "shop" } },
              spec: spread({ labelSelector: { matchLabels: { team: "shop" } } }),
            },
          },
        },
      ],
    },
    /^warning replicas-not-spread .*zone=a.*also counts the pods of pod\/db-b1.*fix: select the workload's own pods/,
  );
});

it("does not blame a zone that only a tie chose", async () => {
  await expectFindings({
    cluster: [node("node-a2"), node("node-a3")],
    manifests: [web(spread({ topologyKey: HOST, matchLabelKeys: ["pod-template-hash"] }), { replicas: 3 })],
  });
});

it("warns when scores send all to one zone", async () => {
  await expectFindings(
    {
      cluster: ["a", "a2", "a3"].map((name) => node(`node-${name}`, {}, [], { allocatable: { cpu: 64 } })),
      manifests: [web({ ...spread({ topologyKey: HOST }), ...requests({ cpu: 2 }) }, { replicas: 3 })],
    },
    /^warning replicas-not-spread .*all 3 replicas land in topology.kubernetes.io\/zone=a.*outscores/,
  );
});
