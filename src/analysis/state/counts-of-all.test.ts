import fc from "fast-check";
import { expect, test, vi } from "vitest";
import { deployment, node, pod, workload } from "../../../test/support/objects.js";
import { daemonSetController } from "../../engine/controllers/daemon-set.js";
import { deploymentController } from "../../engine/controllers/deployment.js";
import { listWorkloads } from "../../engine/controllers/list-workloads.js";
import { loadCluster } from "../../engine/controllers/load-cluster.js";
import { restarted } from "../../engine/controllers/revisions.js";
import { surveyOf } from "../../engine/controllers/survey.js";
import { Simulator } from "../../engine/simulator/simulator.js";
import { withValueAt } from "../../kube/meta.js";
import { countsOfAll } from "./workload-state.js";

const OBJECTS = [
  ...["a", "b", "c"].map((name) => node(name, { pool: name === "c" ? "data" : "web" })),
  deployment("web", 2),
  deployment("paused", 1, {}, { paused: true }),
  deployment("api", 3, {}, { strategy: { type: "Recreate" } }),
  workload("DaemonSet", "logs"),
  workload("DaemonSet", "proxy", { nodeSelector: { pool: "web" } }),
];

const pick = (items, at) => items[at % items.length];
const put = (object) => ({ type: "put", object });
const edit = (kind, path, value) => (cluster, at) =>
  put(withValueAt(pick(cluster.objects.list(kind), at), path, value));
const editPod = (fields) => (cluster, at) => ({ type: "put-pod", pod: { ...pick(cluster.pods.all(), at), ...fields } });

/** What a snapshot may catch before any controller has seen it. */
const DISTURBANCES = [
  (cluster, at) => ({ type: "delete-pod", id: pick(cluster.pods.all(), at).id }),
  editPod({ ready: false }),
  editPod({ terminating: true }),
  editPod({ nodeName: "c" }),
  editPod({ nodeName: "unseen" }),
  editPod({ doubt: "unsure" }),
  editPod({ phase: "Failed" }),
  edit("Deployment", ["spec", "replicas"], 1),
  edit("Deployment", ["metadata", "deletionTimestamp"], "2024-01-01T00:00:00Z"),
  edit("ReplicaSet", ["spec", "replicas"], 1),
  edit("ReplicaSet", ["metadata", "annotations", "deployment.kubernetes.io/desired-replicas"], "9"),
  edit("ReplicaSet", ["metadata", "ownerReferences"], undefined),
  edit("Node", ["metadata", "labels", "pool"], "web"),
  edit("Node", ["metadata", "labels", "pool"], "data"),
  edit("Node", ["spec", "taints"], [{ key: "team", effect: "NoSchedule" }]),
  ...["Deployment", "DaemonSet"].map((kind) => (cluster, at) => put(restarted(pick(cluster.objects.list(kind), at)))),
  (cluster, at) => {
    const set = pick(cluster.objects.list("ReplicaSet"), at);
    return put({ ...set, metadata: { ...set.metadata, name: "stray", ownerReferences: undefined } });
  },
  (cluster, at) => {
    const { labels } = pick(cluster.pods.all(), at).shape;
    return { type: "put-pod", pod: loadCluster([pod("orphan", { nodeName: "a" }, { labels })]).pods.all()[0] };
  },
];

function settled(cluster) {
  const simulator = new Simulator(cluster);
  simulator.resume();
  simulator.settle();
  return simulator;
}

function outcomeOf(disturbances) {
  const { cluster } = settled(loadCluster(OBJECTS));
  for (const [disturb, at] of disturbances) cluster.apply(disturb(cluster, at));
  const listed = listWorkloads(cluster).map(({ id }) => id);
  const before = countsOfAll(new Simulator(cluster));
  const simulator = settled(cluster);
  const sets = cluster.objects.list("ReplicaSet").map(({ metadata, spec }) => [metadata, spec.replicas]);
  const events = simulator.events.map(({ type, pod }) => [type, pod.id, pod.nodeName]);
  return { listed, before, events, sets, after: countsOfAll(simulator) };
}

test("a settled Deployment or DaemonSet is found at rest, with its pods", () => {
  const { atRest } = surveyOf(settled(loadCluster(OBJECTS)).cluster);
  expect(Object.fromEntries(atRest)).toEqual({
    "Deployment/default/web": 2,
    "Deployment/default/api": 3,
    "DaemonSet/default/logs": 3,
    "DaemonSet/default/proxy": 2,
  });
});

test("passing over the workloads at rest gives what asking every controller gives", () => {
  const disturbance = fc.tuple(fc.constantFrom(...DISTURBANCES), fc.nat(20));
  const property = fc.property(fc.array(disturbance, { maxLength: 3 }), (disturbances) => {
    const quick = outcomeOf(disturbances);
    const spies = [deploymentController, daemonSetController].map((it) => vi.spyOn(it, "podsAtRest").mockReturnValue());
    const thorough = outcomeOf(disturbances);
    for (const spy of spies) spy.mockRestore();
    expect(quick).toEqual(thorough);
  });
  fc.assert(property, { numRuns: 250 });
});

test("the workloads are the same after a trial that deleted one", () => {
  const cluster = loadCluster([node("a"), workload("StatefulSet", "db")]);
  listWorkloads(cluster);
  cluster.trial(() => cluster.apply({ type: "delete", id: "StatefulSet/default/db" }));
  expect(listWorkloads(cluster).map(({ id }) => id)).toEqual(["StatefulSet/default/db"]);
});
