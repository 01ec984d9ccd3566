import { afterAll, beforeAll, describe, expect, test } from "vitest";
import { explain } from "../../../src/api/explain.js";
import { fileWith } from "../../support/folder-with.js";
import { containers, deployment, node, object, pod, workload } from "../../support/objects.js";
import { builtProgram } from "../../support/serve.js";
import { ControlPlane, DEFAULT_CONTROLLERS } from "../support/control-plane.js";
import { FakeKubelet } from "../support/kubelet.js";
import { until } from "../support/wait.js";
import { accountOf, installChart, RunningBerth } from "./running-berth.js";

const ZONE = "topology.kubernetes.io/zone";
const HOST = "kubernetes.io/hostname";
const SELECTED_NODE = "volume.kubernetes.io/selected-node";
const PLUGIN = "examples/plugin/maintenance.mjs";
const program = builtProgram();

let plane: ControlPlane;
let kubelet: FakeKubelet;
let berth: RunningBerth;

const create = async (...objects) => {
  for (const it of objects) await plane.api.create(it);
};
const global = (apiVersion, kind, name, fields) => ({ apiVersion, kind, metadata: { name }, ...fields });
const asks = (cpu, spec = {}) => ({ schedulerName: "berth", containers: containers({ cpu }), ...spec });
const current = (name) => plane.api.get(pod(name));
const nodeOf = (name) => until(`a node for ${name}`, async () => (await current(name)).spec.nodeName, 60);
const conditionOf = (it, wanted = "PodScheduled") => it.status.conditions?.find(({ type }) => type === wanted);
const refusalOf = (name) => until(`a condition on ${name}`, async () => conditionOf(await current(name)), 60);
const pinned = (host) => ({
  nodeSelectorTerms: [{ matchExpressions: [{ key: HOST, operator: "In", values: [host] }] }],
});

const inZoneOf = (app) => ({ labelSelector: { matchLabels: { app } }, topologyKey: ZONE });
const evenly = (app) => ({ ...inZoneOf(app), maxSkew: 1, whenUnsatisfiable: "DoNotSchedule" });

const placed = (app, count) =>
  until(`${count} pods of ${app}`, async () => {
    const pods = (await plane.api.list("v1", "Pod")).filter(
      (it) => it.metadata.labels?.app === app && it.spec.nodeName,
    );
    return pods.length === count && pods;
  });

const eventOf = (name, wanted) =>
  until(`the event ${wanted} of ${name}`, async () => {
    const events = await plane.api.list("v1", "Event", "default");
    return events.find(({ involvedObject, reason }) => involvedObject.name === name && reason === wanted);
  });

/** A tainted node that only the pods of one test can use. Returns what their spec needs. */
async function ownNode(name, labels = {}) {
  await create(node(name, labels, { taints: [{ key: "own", value: name, effect: "NoSchedule" }] }));
  return { nodeSelector: { [HOST]: name }, tolerations: [{ key: "own", value: name }] };
}

beforeAll(async () => {
  plane = await ControlPlane.start({ users: [accountOf("berth"), accountOf("berth-shadow")] });
  await create(...["a", "b", "c"].map((zone) => node(`node-${zone}`, { [ZONE]: zone, shared: "yes" })));
  const args = await installChart(plane, "berth");
  berth = new RunningBerth(program, plane.kubeconfigOf(accountOf("berth")), [...args, `--plugin=${PLUGIN}`]);
  await plane.startControllers([...DEFAULT_CONTROLLERS, "resourceclaim-controller"]);
  kubelet = new FakeKubelet(plane.api).start(400);
  await berth.untilLogged("synced");
});

afterAll(async () => {
  await berth?.child.stop();
  await kubelet?.stop();
  await plane?.close();
});

describe.concurrent("with no kube-scheduler, and the chart's rights", () => {
  test("a Deployment is spread, and other schedulers' pods are left alone", async () => {
    const topologySpreadConstraints = [evenly("web")];
    await create(pod("foreign"), deployment("web", 6, asks("100m", { topologySpreadConstraints })));
    const pods = await placed("web", 6);
    expect(
      pods
        .map(({ spec }) => spec.nodeName.at(-1))
        .sort()
        .join(""),
    ).toBe("aabbcc");
    const { metadata, spec } = pods[0];
    expect(await eventOf(metadata.name, "Scheduled")).toMatchObject({
      type: "Normal",
      reportingComponent: "berth",
      message: `Successfully assigned default/${metadata.name} to ${spec.nodeName}`,
    });
    const foreign = await current("foreign");
    expect([foreign.spec.nodeName, conditionOf(foreign)]).toEqual([undefined, undefined]);
    await plane.api.delete(foreign);
  });

  test("a DaemonSet gets a pod on each node", async () => {
    await create(workload("DaemonSet", "agent", asks("50m", { nodeSelector: { shared: "yes" } })));
    expect((await placed("agent", 3)).map(({ spec }) => spec.nodeName).sort()).toEqual(["node-a", "node-b", "node-c"]);
  });

  const lateClass = (name, provisioner) =>
    global("storage.k8s.io/v1", "StorageClass", name, { provisioner, volumeBindingMode: "WaitForFirstConsumer" });
  const claimSpec = (storageClassName) => ({
    storageClassName,
    accessModes: ["ReadWriteOnce"],
    resources: { requests: { storage: "1Gi" } },
  });
  const disk = (name, storageClassName, host, claimRef = undefined) =>
    global("v1", "PersistentVolume", name, {
      spec: {
        storageClassName,
        accessModes: ["ReadWriteOnce"],
        capacity: { storage: "1Gi" },
        local: { path: "/disk" },
        nodeAffinity: { required: pinned(host) },
        claimRef,
      },
    });

  test("a StatefulSet's claims are bound to local volumes, each to its own", async () => {
    const hosts = { "disk-1": "node-b", "disk-2": "node-b", "disk-3": "node-c" };
    const volumeClaimTemplates = [{ metadata: { name: "data" }, spec: claimSpec("local") }];
    await create(
      lateClass("local", "kubernetes.io/no-provisioner"),
      ...Object.entries(hosts).map(([name, host]) => disk(name, "local", host)),
      workload("StatefulSet", "db", asks("100m"), {
        replicas: 3,
        podManagementPolicy: "Parallel",
        volumeClaimTemplates,
      }),
    );
    const volumes = [];
    for (const { metadata, spec } of await placed("db", 3)) {
      const claim = await plane.api.get(object("v1", "PersistentVolumeClaim", `data-${metadata.name}`));
      expect(hosts[claim.spec.volumeName]).toBe(spec.nodeName);
      volumes.push(claim.spec.volumeName);
    }
    expect(volumes.sort()).toEqual(Object.keys(hosts));
  });

  test("a pod waits for its provisioner, and moves on when the node is deleted meanwhile", async () => {
    const claim = object("v1", "PersistentVolumeClaim", "fresh", { spec: claimSpec("dynamic") });
    const volumes = [{ name: "data", persistentVolumeClaim: { claimName: "fresh" } }];
    const selected = (host) =>
      until(`${host} to be selected`, async () => {
        const { metadata } = await plane.api.get(claim);
        return metadata.annotations?.[SELECTED_NODE] === host && metadata;
      });
    const own = { nodeSelector: { disks: "yes" }, tolerations: [{ key: "own", operator: "Exists" }] };
    await ownNode("doomed", { disks: "yes" });
    await create(lateClass("dynamic", "disk.example.com"), claim, pod("writer", asks("100m", { volumes, ...own })));
    await selected("doomed");
    await ownNode("spare", { disks: "yes" });
    await plane.api.delete(node("doomed"));
    const { name, namespace, uid } = await selected("spare");
    expect((await current("writer")).spec.nodeName).toBeUndefined();
    await create(disk("made", "dynamic", "spare", { name, namespace, uid }));
    expect(await nodeOf("writer")).toBe("spare");
  });

  test("devices are allocated once each, with their configuration, and a freed one is given out again", async () => {
    const own = await ownNode("gpu");
    const api = "resource.k8s.io/v1";
    const opaque = (from) => ({ opaque: { driver: "gpu.example.com", parameters: { from } } });
    const devices = { requests: [{ name: "one", exactly: { deviceClassName: "gpu" } }], config: [opaque("claim")] };
    const pool = { name: "gpu", generation: 1, resourceSliceCount: 1 };
    const resourceClaims = [{ name: "gpu", resourceClaimTemplateName: "gpu" }];
    const names = ["train-1", "train-2", "train-3"];
    await create(
      global(api, "DeviceClass", "gpu", { spec: { config: [opaque("class")] } }),
      global(api, "ResourceSlice", "gpu", {
        spec: { driver: "gpu.example.com", nodeName: "gpu", pool, devices: [{ name: "g0" }, { name: "g1" }] },
      }),
      object(api, "ResourceClaimTemplate", "gpu", { spec: { spec: { devices } } }),
      ...names.map((name) => pod(name, asks("100m", { ...own, resourceClaims }), { labels: { app: "train" } })),
    );
    const pods = await placed("train", 2);
    const claims = (await plane.api.list(api, "ResourceClaim")).filter(({ status }) => status.allocation);
    expect(claims.map(({ status }) => status.allocation.devices.results[0].device).sort()).toEqual(["g0", "g1"]);
    expect(claims.map(({ status }) => status.reservedFor[0].uid).sort()).toEqual(
      pods.map((it) => it.metadata.uid).sort(),
    );
    expect(claims[0].metadata.finalizers).toEqual(["resource.kubernetes.io/delete-protection"]);
    expect(claims[0].status.allocation.devices.config).toEqual([
      { source: "FromClass", requests: ["one"], ...opaque("class") },
      { source: "FromClaim", ...opaque("claim") },
    ]);
    const third = names.find((name) => pods.every(({ metadata }) => metadata.name !== name));
    expect((await refusalOf(third)).message).toContain("1 cannot allocate all claims");
    await plane.api.delete(pods[0]);
    expect(await nodeOf(third)).toBe("gpu");
  });

  test("a pod preempts, is nominated, and waits for its victim's grace period", async () => {
    const own = await ownNode("small");
    const victim = pod("batch", asks("3", own), { finalizers: ["example.com/slow"] });
    await create(global("scheduling.k8s.io/v1", "PriorityClass", "high", { value: 1000 }), victim);
    await create(pod("bystander", asks("500m", own)));
    await Promise.all([nodeOf("batch"), nodeOf("bystander")]);
    const urgent = await plane.api.create(pod("urgent", asks("2", { ...own, priorityClassName: "high" })));

    const preempted = await eventOf("batch", "Preempted");
    expect(preempted.message).toBe(`Preempted by pod ${urgent.metadata.uid} on node small`);
    const leaving = await current("batch");
    expect(leaving.metadata.deletionTimestamp).toBeDefined();
    expect(conditionOf(leaving, "DisruptionTarget")).toMatchObject({ status: "True", reason: "PreemptionByScheduler" });
    await until("the second attempt", async () => /terminating pod/.test((await refusalOf("urgent")).message));
    expect(await current("urgent")).toMatchObject({ status: { nominatedNodeName: "small" } });

    await create(pod("latecomer", asks("2", own)));
    await plane.api.patch(victim, { metadata: { finalizers: null } });
    expect(await nodeOf("urgent")).toBe("small");
    expect((await refusalOf("latecomer")).reason).toBe("Unschedulable");
    expect((await current("bystander")).metadata.deletionTimestamp).toBeUndefined();
  });

  test("a stuck pod gets the standard condition and its root cause, and a change of the node frees it", async () => {
    const { nodeSelector } = await ownNode("prod");
    const tolerations = [{ key: "own", value: "production", effect: "NoSchedule" }];
    await create(pod("billing", asks("100m", { nodeSelector, tolerations })));
    expect(await refusalOf("billing")).toMatchObject({ status: "False", reason: "Unschedulable" });
    expect((await eventOf("billing", "FailedScheduling")).message).toMatch(
      /^0\/\d+ nodes are available: .* preemption: /,
    );
    expect((await eventOf("billing", "RootCause")).message).toMatch(/Fix \(simulated\): .*prod.*own=production/);
    await plane.api.patch(node("prod"), { spec: { taints: tolerations } });
    expect(await nodeOf("billing")).toBe("prod");
  });

  test("a gated pod waits, and one that lands against its preference is told why", async () => {
    await ownNode("fast", { speed: "fast" });
    const preference = { matchExpressions: [{ key: "speed", operator: "In", values: ["fast"] }] };
    const affinity = {
      nodeAffinity: { preferredDuringSchedulingIgnoredDuringExecution: [{ weight: 100, preference }] },
    };
    await create(pod("hopeful", asks("10m", { affinity, schedulingGates: [{ name: "example.com/wait" }] })));
    await until("the gate", () => berth.metric('berth_schedule_pending_pods{queue="gated"}'));
    await plane.api.patch(pod("hopeful"), { spec: { schedulingGates: null } });
    const { message, type } = await eventOf("hopeful", "PreferenceNotMet");
    expect(type).toBe("Warning");
    expect(message).toMatch(/does not meet the preference for speed=fast \[fast: .*own=fast:NoSchedule/);
  });

  test("the example plugin keeps a pod off a node, as explain says it will", async () => {
    const own = await ownNode("serviced", { "example.com/maintenance-in-days": "3" });
    await create(pod("long", asks("100m", own), { labels: { "example.com/runs-for-days": "7" } }));
    expect((await refusalOf("long")).message).toContain("1 node(s) didn't satisfy plugin(s) [Maintenance]");
    const { workloads } = await explain({ kubeconfig: plane.kubeconfig, plugins: [PLUGIN], target: "pod/long" });
    expect(workloads[0].verdict).toBe("unschedulable");
    await plane.api.patch(node("serviced"), { metadata: { labels: { "example.com/maintenance-in-days": "8" } } });
    expect(await nodeOf("long")).toBe("serviced");
  });
});

test("it was refused nothing, is ready, and gives up its lease when it is told to stop", async () => {
  expect(berth.log.filter(({ level, msg }) => level !== "info" && msg !== "a preference gave way")).toEqual([]);
  expect((await berth.get("/readyz")).status).toBe(200);
  expect(await berth.metric("berth_schedule_preemption_victims_total")).toBe(1);
  expect(await berth.terminate()).toBe(0);
  const [lease] = await plane.api.list("coordination.k8s.io/v1", "Lease", "berth");
  expect(lease.spec.holderIdentity).toBe("");
});

test("a shadow finds no disagreement with kube-scheduler, unless it is given another profile", async () => {
  const args = await installChart(plane, "berth-shadow", "scheduler.shadow=true");
  const addedAffinity = { requiredDuringSchedulingIgnoredDuringExecution: pinned("node-a") };
  const config = {
    apiVersion: "kubescheduler.config.k8s.io/v1",
    kind: "KubeSchedulerConfiguration",
    profiles: [{ pluginConfig: [{ name: "NodeAffinity", args: { addedAffinity } }] }],
  };
  const shadows = [args, [...args, `--scheduler-config=${fileWith("other.json", JSON.stringify(config))}`]].map(
    (it) => new RunningBerth(program, plane.kubeconfigOf(accountOf("berth-shadow")), it),
  );
  const [right, wrong] = shadows;
  try {
    await Promise.all([plane.startScheduler(), ...shadows.map((it) => it.untilLogged("synced"))]);
    const affinity = { podAntiAffinity: { requiredDuringSchedulingIgnoredDuringExecution: [inZoneOf("apart")] } };
    const tiny = { containers: containers({ cpu: "10m" }) };
    const count = (shadow, outcome) => shadow.metric(`berth_shadow_decisions_total{outcome="${outcome}"}`);
    await create(
      deployment("even", 30, { ...tiny, topologySpreadConstraints: [evenly("even")] }),
      deployment("apart", 4, { ...tiny, affinity }),
      deployment("plain", 20, tiny),
      pod("huge", { containers: containers({ cpu: "99" }) }),
    );
    await Promise.all([placed("even", 30), placed("apart", 3), placed("plain", 20)]);
    // Each binding, and the two refusals.
    await until(
      "every comparison",
      async () => (await count(right, "agreed")) + (await count(right, "feasible")) >= 55,
      60,
    );
    // One more, well after the start, when nothing excuses a difference.
    await until("doubts", () => wrong.logged("berth disagrees")[0] ?? wrong.logged("berth cannot tell")[0]);
    await create(pod("elsewhere", { ...tiny, nodeSelector: { [HOST]: "node-b" } }));
    await until(
      "a disagreement",
      () => wrong.logged("berth disagrees").some((it) => it.pod === "default/elsewhere"),
      60,
    );

    expect(right.log.filter(({ level }) => level !== "info")).toEqual([]);
    expect([await right.terminate(), await wrong.terminate()]).toEqual([0, 1]);
    expect(right.logged("stopped")[0]).toMatchObject({ disagreed: 0, unknown: 0 });
  } finally {
    await Promise.all(shadows.map(({ child }) => child.stop()));
  }
});
