import { expect, test } from "vitest";
import { containers, deployment, given, node, pod, running, workload } from "../../../test/support/objects.js";
import { openSession } from "../../session/open-session.js";
import { recheck } from "./evaluate.js";
import { bounded, figuresOf, MOST_SERIES } from "./figures.js";
import { touch, untouched } from "./touched.js";
import { loadCluster } from "../../engine/controllers/load-cluster.js";

const load = (objects, manifests = undefined) => openSession(given(objects, manifests, { allNamespaces: true }));
const large = { containers: containers({ cpu: "3" }) };

test("checking what a change touches gives what checking everything does, also for a pod that waits elsewhere", async () => {
  const hog = pod("hog", { ...large, nodeName: "a" }, { namespace: "batch" });
  const stranded = running(deployment("old", 1, { nodeSelector: { pool: "gone" } }), ["a"]);
  const session = await load([node("a"), hog, pod("late", large, { namespace: "shop" }), ...stranded]);
  const before = session.check();
  expect(before.findings.map(({ rule }) => rule)).toContain("no-room");

  const touched = untouched();
  const change = { type: "delete-pod", id: "Pod/batch/hog" };
  touch(touched, { change, before: session.state.cluster.pods.get(change.id), object: hog });
  session.state.cluster.apply(change);
  expect(touched).toEqual({ all: false, namespaces: new Set(["batch"]), room: true });
  expect(recheck(session, before, touched)).toEqual(session.check());
});

test("a ready pod that is sent again touches nothing, unless it has changed", () => {
  const read = (object) => loadCluster([object]).pods.get("Pod/default/web");
  const web = pod("web", { nodeName: "a" });
  const after = (object) => {
    const touched = untouched();
    touch(touched, { change: { type: "put-pod", pod: read(object) }, before: read(web), object });
    return touched;
  };
  expect(after(web)).toEqual(untouched());
  expect(after(pod("web", { ...large, nodeName: "a" }))).toMatchObject({
    namespaces: new Set(["default"]),
    room: true,
  });
});

test("a namespace that nothing touched is not checked again", async () => {
  const session = await load([node("a"), deployment("web", 1, { nodeSelector: { pool: "gone" } })]);
  const before = { ...session.check(), findings: [] };
  expect(recheck(session, before, { ...untouched(), namespaces: new Set(["other"]) }).findings).toEqual([]);
  expect(recheck(session, before, { ...untouched(), namespaces: new Set(["default"]) }).findings).toHaveLength(1);
});

test("misplaced pods, lost preferences and missed nodes are marked and counted", async () => {
  const preference = { matchExpressions: [{ key: "disk", operator: "In", values: ["fast"] }] };
  const affinity = { nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 1, preference }] } };
  const session = await load([
    node("a", { disk: "fast" }),
    node("b", {}, { taints: [{ key: "team", effect: "NoSchedule" }] }),
    node("c"),
    ...running(deployment("db", 2, { nodeSelector: { disk: "fast" } }), ["a", "c"]),
    ...running(deployment("web", 2, { affinity }), ["a", "c"]),
    workload("DaemonSet", "agent"),
  ]);
  const report = session.check();
  const { map, coverage } = session.overview(report.findings);
  expect(map.nodes.map(({ marked }) => marked.map(({ mark }) => mark))).toEqual([
    [],
    [],
    ["misplaced", "off-preference"],
  ]);
  const { offPreference, missed } = figuresOf(report, map, coverage);
  expect(offPreference).toEqual([[{ namespace: "default", workload: "Deployment/web" }, 1]]);
  expect(missed).toContainEqual([{ namespace: "default", daemonset: "agent", reason: "taint" }, 1]);
});

test("an explanation counts the new pods of the map only if asked about the cluster after the manifests", async () => {
  const session = await load([node("a"), node("b")], [deployment("web", 1, large)]);
  expect(session.overview([]).map.nodes.map(({ marked }) => marked.map(({ mark }) => mark))).toEqual([["new"], []]);
  const feasible = (afterApply) => session.explain({ afterApply }).workloads[0].nodes.map((it) => it.feasible);
  expect(feasible(false)).toEqual([true, true]);
  expect(feasible(true)).toEqual([false, true]);
  expect(session.state.cluster.pods.size).toBe(0);
});

test("past the limit of series, names fold together and the total stays true", () => {
  const samples = bounded(Array.from({ length: 5000 }, (_, at) => [{ rule: "no-room", namespace: `ci-${at}` }, 1]));
  expect(samples).toHaveLength(MOST_SERIES + 1);
  expect(samples.at(-1)).toEqual([{ rule: "no-room", namespace: "(other)" }, 5000 - MOST_SERIES]);
});

test.each(["example.com/pool", "node-group"])("the map takes the label %s for the pool", async (key) => {
  const session = await load([node("a"), node("b", { [key]: "edge" })]);
  expect(session.overview([]).map.poolLabel).toBe(key);
});
