// A deserved error must also be true in each of its lines.
import { expect, it } from "vitest";
import {
  container,
  expectFindings,
  node,
  ownedBy,
  pod,
  podTerm,
  requests,
  running,
  web,
  ZONE,
} from "../../../test/support/scenes.js";
import { clusterOf, checkScene } from "../../../test/support/sketches.js";
import { whatIf } from "../../../test/support/what-if.js";

const linesOf = async (scene, rule) =>
  (await checkScene(scene)).findings.filter((it) => it.rule === rule).flatMap(({ details }) => details);

it("does not say that a paused Deployment with old pods has none", async () => {
  const manifests = [web({ nodeSelector: { pool: "none" } }, { paused: true })];
  expect(await linesOf({ cluster: running(["node-a", "node-b"]), manifests }, "selector-matches-no-node")).toContain(
    "it has 2 old pods now, and could place none of the new template",
  );
});

it("counts a pod once when its node is drained twice", async () => {
  const spec = { minAvailable: 1, selector: { matchLabels: { app: "web" } } };
  const cluster = [...running(["node-a"]), { kind: "PodDisruptionBudget", metadata: { name: "web" }, spec }];
  expect(await linesOf({ cluster, steps: "drain node-a\ndrain node-a" }, "drain-blocked")).toContain(
    "1 pod of deployment/web stays: web-old-0",
  );
});

it("does not say that a Terminating pod runs", async () => {
  const cluster = running(["node-a", "node-b", "node-c"], podTerm("podAntiAffinity", "web"));
  expect(await linesOf({ cluster, steps: "fail nodes node-c" }, "anti-affinity-blocks")).toContain(
    "deployment/web runs on node-a and node-b, and stays Terminating on node-c",
  );
});

it("names the finalizer that keeps a StatefulSet from replacing an evicted pod", async () => {
  const own = { labels: { app: "web" }, ...ownedBy("StatefulSet", "web") };
  const ending = { ...own, deletionTimestamp: "2025-01-01T00:00:00Z", finalizers: ["example.com/backup"] };
  const cluster = [
    web(container({}), { kind: "StatefulSet", replicas: 2 }),
    pod("web-0", { ...container({}), nodeName: "node-a" }, ending, { phase: "Failed", conditions: [] }),
    pod("web-1", { ...container({}), nodeName: "node-b" }, own),
  ];
  await expectFindings({ cluster, steps: "drain node-b" }, /^error .*example.com\/backup/);
});

it("does not blame the steps for an orphan that was not ready before", async () => {
  const own = { labels: { app: "web" }, ...ownedBy("DaemonSet", "web") };
  const cluster = [
    web(container({}), { kind: "DaemonSet" }),
    pod("web-a", { ...container({}), nodeName: "node-a" }, own, { conditions: [] }),
  ];
  expect(await linesOf({ cluster, steps: "delete daemonset/web --cascade=orphan" }, "replicas-missing")).toEqual([]);
});

it("no longer lists orphans once a controller has adopted them again", async () => {
  const set = web(container({}), { kind: "DaemonSet" });
  const own = { labels: { app: "web" }, ...ownedBy("DaemonSet", "web") };
  const pods = ["a", "b", "c"].map((it) => pod(`web-${it}`, { ...container({}), nodeName: `node-${it}` }, own));
  const cluster = clusterOf([set, ...pods]);
  const orphan = "delete daemonset/web --cascade=orphan";
  const listed = async (...steps) => (await whatIf(cluster, ...steps)).workloads.map(({ workload }) => workload);
  expect(await listed(orphan)).toHaveLength(4);
  const again = cluster.filter(({ kind }) => kind === "DaemonSet");
  expect(await listed(orphan, again)).toEqual(["DaemonSet/default/web"]);
  expect(await listed(orphan, again, orphan)).toHaveLength(4);
});

it("counts the domains that anti-affinity leaves, and not the pods in them", async () => {
  const apart = podTerm("podAntiAffinity", "web", { topologyKey: ZONE });
  const cluster = [node("node-c", { [ZONE]: "a" }), ...running(["node-a", "node-b", "node-c"], apart)];
  const { findings } = await checkScene({ cluster, steps: "scale deploy/web --replicas 4" });
  expect(JSON.stringify(findings)).toContain(`one replica per ${ZONE}, and the pod's nodes offer only 2`);
});

it("does not count what is free on a cordoned node as room", async () => {
  const cluster = [
    node("node-a", {}, [], { unschedulable: true }),
    pod("all", { ...requests({ cpu: "4" }), nodeName: "node-c" }),
    pod("some", { ...requests({ cpu: "2" }), nodeName: "node-a" }),
    pod("more", { ...requests({ cpu: "3" }), nodeName: "node-b" }),
  ];
  const lines = await linesOf({ cluster, manifests: [web(requests({ cpu: "3" }), { replicas: 1 })] }, "no-room");
  expect(lines).toContain("the most free is 1 cpu of 4, on node-b");
  expect(lines.join()).not.toContain("fragmentation");
});
