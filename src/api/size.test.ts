import { readFileSync } from "node:fs";
import { join } from "node:path";
import { Ajv } from "ajv";
import { describe, expect, it } from "vitest";
import { apart, app, CONFIG, nodesOf, POOL, spread, TYPE, ZONE } from "../../test/support/clusters-to-size.js";
import { folderWith } from "../../test/support/folder-with.js";
import { containers, given, node, object, pod, running, workload } from "../../test/support/objects.js";
import { runBerth } from "../../test/support/run-berth.js";
import { openSession } from "../session/open-session.js";
import { check, simulate, size } from "./index.js";

const SLOW = { timeout: 60_000 };
const ONE_TYPE = {
  apiVersion: "berth/v1",
  machines: [{ name: "general-8", allocatable: { cpu: "8", memory: "32Gi" }, hourlyPrice: 1 }],
};
const today = nodesOf("general-8", 9);
const sized = (objects, options = {}) =>
  size(given(objects, options.with, { config: ONE_TYPE, survive: [], costDrivers: false, ...options }));
const nodesIn = async (objects, options) => (await sized([...today, ...objects], options)).proposed.nodes;
const machinesOf = ({ proposed }) => proposed.groups.map(({ machine }) => machine);

describe("the number of nodes", SLOW, () => {
  // Four of these fill a node, and a rollout of them needs no fifth.
  const recreated = (name, replicas, spec = {}) => {
    const made = app(name, replicas, "2", "1Gi", spec);
    return { ...made, spec: { ...made.spec, strategy: { type: "Recreate" } } };
  };
  const web = recreated("web", 16);

  it.each([
    [{}, 4],
    [{ survive: ["node"] }, 5],
    [{ survive: undefined }, 5],
    [{ survive: ["zone"] }, 6],
    [{ headroom: 30 }, 6],
  ])("for 32 CPUs with %j is %i", async (options, nodes) => {
    expect(await nodesIn([web], options)).toBe(nodes);
  });

  it("leaves room for DaemonSets", async () => {
    expect(await nodesIn([web, workload("DaemonSet", "logs")])).toBe(6);
  });

  it("leaves room for the surge of one rollout, not of all", async () => {
    expect(await nodesIn([app("a", 16, "2", "1Gi"), app("b", 16, "2", "1Gi")])).toBe(9);
  });

  it("counts a node for each pod that keeps apart, and one for a rollout that cannot start without", async () => {
    expect(await nodesIn([app("a", 7, "100m", "1Gi", apart("a"))])).toBe(7);
    expect(await nodesIn([app("a", 3, "100m", "1Gi", apart("a"))])).toBe(4);
  });

  it("counts every pod of a StatefulSet that today's nodes cannot start", async () => {
    const set = workload("StatefulSet", "db", { containers: containers({ cpu: "7" }) }, { replicas: 12 });
    expect(await nodesIn([], { with: [set] })).toBe(12);
  });

  it("leaves room for the next run of a CronJob", async () => {
    const template = { spec: { restartPolicy: "Never", containers: containers({ cpu: "6" }) } };
    const spec = { schedule: "0 * * * *", jobTemplate: { spec: { template } } };
    expect(await nodesIn([web, object("batch/v1", "CronJob", "report", { spec })])).toBeGreaterThan(4);
  });

  it("follows each HorizontalPodAutoscaler's maximum when asked, and says what that costs", async () => {
    const spec = { scaleTargetRef: { apiVersion: "apps/v1", kind: "Deployment", name: "web" }, maxReplicas: 40 };
    const objects = [...today, web, object("autoscaling/v2", "HorizontalPodAutoscaler", "web", { spec })];
    expect((await sized(objects)).proposed.nodes).toBe(4);
    const { proposed, costDrivers } = await sized(objects, { hpaMax: true, costDrivers: true });
    expect(proposed.nodes).toBe(10);
    expect(costDrivers).toContainEqual(expect.objectContaining({ type: "hpa-max", nodes: 6, monthlyCost: 6 * 730 }));
  });

  it("survives what berth.yaml expects, in the pools of those workloads only", async () => {
    const config = { ...ONE_TYPE, expect: [{ workloads: { name: "web" }, survive: ["zone"] }] };
    const inPool = (name, pool) => recreated(name, 16, { nodeSelector: { [POOL]: pool } });
    const objects = [
      ...today,
      ...nodesOf("general-8", 3, { pool: "batch" }),
      inPool("web", "general"),
      inPool("jobs", "batch"),
    ];
    const { proposed, survive } = await sized(objects, { config, survive: undefined });
    expect(survive).toEqual(["node", "zone"]);
    expect(proposed.groups).toMatchObject([
      { pool: "batch", nodes: 5 },
      { pool: "general", nodes: 6 },
    ]);
  });

  it("gives the pods of spot nodes somewhere to go", async () => {
    const spot = nodesOf("general-8", 9, { pool: "spot", labels: { "eks.amazonaws.com/capacityType": "SPOT" } });
    const { proposed } = await sized([...today, ...spot, web], { survive: ["spot"] });
    expect(proposed.groups.find(({ pool }) => pool === "general").nodes).toBe(4);
  });

  it("is minimised on today's machines when nothing has a price", async () => {
    const plain = ["a", "b", "c", "d", "e", "f", "g", "h", "i", "j"].map((name) => node(name));
    const { current, proposed, prices } = await sized([...plain, web], { config: undefined });
    expect([current.monthlyCost, prices.source]).toEqual([null, "none"]);
    expect(proposed).toMatchObject({
      nodes: 8,
      monthlyCost: null,
      lowerBound: null,
      groups: [{ machine: "4cpu-16Gi" }],
    });
  });

  it("explains an anti-affinity and a zone by sizing again", async () => {
    const objects = [...today, app("search", 8, "100m", "1Gi", apart("search"))];
    const { proposed, costDrivers } = await sized(objects, { survive: ["zone"], costDrivers: true });
    expect(proposed.nodes).toBe(12);
    expect(costDrivers).toMatchObject([
      { type: "anti-affinity", workload: "Deployment/default/search", nodes: 10 },
      { type: "survival", description: "surviving a zone", nodes: 4, monthlyCost: 4 * 730 },
    ]);
  });
});

it("says what the hard spreads cost together, when they keep a lost node's pods in its zone", SLOW, async () => {
  const objects = [...today, ...["a", "b"].map((name) => app(name, 3, "4", "1Gi", spread(name)))];
  const { proposed, costDrivers } = await sized(objects, { survive: ["node"], costDrivers: true });
  expect(proposed.nodes).toBe(5);
  expect(costDrivers).toContainEqual(expect.objectContaining({ type: "spread", workload: null, nodes: 1 }));
});

function withVolume(name, key, value) {
  const nodeAffinity = {
    required: { nodeSelectorTerms: [{ matchExpressions: [{ key, operator: "In", values: [value] }] }] },
  };
  const claim = object("v1", "PersistentVolumeClaim", name, { spec: { volumeName: name }, status: { phase: "Bound" } });
  claim.metadata.annotations = { "pv.kubernetes.io/bind-completed": "yes" };
  return [
    {
      apiVersion: "v1",
      kind: "PersistentVolume",
      metadata: { name },
      spec: { nodeAffinity, claimRef: { namespace: "default", name } },
    },
    claim,
    app(name, 1, "1", "1Gi", { volumes: [{ name: "data", persistentVolumeClaim: { claimName: name } }] }),
  ];
}

describe("pools and zones", SLOW, () => {
  it("leave control-plane nodes and nodes with local data alone", async () => {
    const taints = [{ key: "node-role.kubernetes.io/control-plane", effect: "NoSchedule" }];
    const objects = [
      ...today,
      node("master", {}, { taints }),
      ...withVolume("db", "kubernetes.io/hostname", "general-4"),
    ];
    const { kept, proposed, unplaceable } = await sized([...objects, app("web", 4, "4", "1Gi")]);
    expect(kept).toMatchObject([
      { node: "general-4", reason: "it has a local volume" },
      { node: "master", reason: "it is a control-plane node" },
    ]);
    expect([unplaceable, proposed.nodes]).toEqual([[], 4]);
    expect(proposed.steps.join()).not.toMatch(/general-4|master/);
  });

  it("put a node where a volume is, and name the pods that no node brings back", async () => {
    const objects = [...today, ...withVolume("db", ZONE, "c"), app("web", 6, "100m", "1Gi", spread("web"))];
    expect((await sized(objects)).proposed.groups[0].zones).toEqual({ c: 1 });
    const { exposed, unplaceable } = await sized(objects, { survive: ["zone"] });
    expect(unplaceable).toEqual([]);
    expect(exposed).toMatchObject([
      { workload: "Deployment/default/db", during: "zone", pods: 1 },
      { workload: "Deployment/default/web", during: "zone", reason: expect.stringContaining("topology spread") },
    ]);
  });

  it("spread a pool of one zone if its pods are to survive a zone", async () => {
    const objects = [
      ...today,
      ...nodesOf("general-8", 2, { pool: "edge", zones: ["a"] }),
      app("gate", 2, "1", "1Gi", { nodeSelector: { [POOL]: "edge" } }),
    ];
    const edge = async (survive) =>
      (await sized(objects, { survive })).proposed.groups.find(({ pool }) => pool === "edge");
    expect((await edge([])).zones).toEqual({ a: 1 });
    expect(Object.keys((await edge(["zone"])).zones)).toHaveLength(2);
  });

  it("include one that is scaled to zero, if a pod needs it", async () => {
    const labels = { [POOL]: "big", [TYPE]: "general-8" };
    const template = { name: "big", labels, allocatable: { cpu: "8", memory: "32Gi" }, zones: ["a", "b"] };
    const objects = [...today, app("render", 3, "7", "1Gi", { nodeSelector: { [POOL]: "big" } })];
    const { current, proposed, unplaceable } = await sized(objects, {
      config: { ...ONE_TYPE, nodeTemplates: [template] },
    });
    expect([current.nodes, unplaceable]).toEqual([9, []]);
    expect(proposed.groups).toMatchObject([{ pool: "big", nodes: 4 }]);
  });

  it("are not said to survive a zone if there are none", async () => {
    const { survive, unchecked } = await sized([node("a"), app("web", 1, "1", "1Gi")], { survive: ["zone", "spot"] });
    expect([survive, unchecked]).toMatchObject([[], [{ reason: expect.stringContaining("no node has a zone") }]]);
  });

  it("may all be left alone", async () => {
    const only = node("a", { "node-role.kubernetes.io/control-plane": "" });
    const { proposed, unplaceable } = await sized([only, app("web", 3, "2", "1Gi")], { config: undefined });
    expect([proposed.nodes, unplaceable]).toMatchObject([1, [{ workload: "Deployment/default/web", pods: 1 }]]);
  });

  it("keep a label that only some nodes of a pool have, if a pod asks for it", async () => {
    const nodes = today.map((it, at) =>
      at > 0 ? it : { ...it, metadata: { ...it.metadata, labels: { ...it.metadata.labels, disk: "ssd" } } },
    );
    const { proposed, unplaceable } = await sized([
      ...nodes,
      app("search", 1, "1", "1Gi", { nodeSelector: { disk: "ssd" } }),
    ]);
    expect(unplaceable).toEqual([]);
    expect(proposed.groups).toMatchObject([{ pool: "general (disk=ssd)", nodes: 1 }]);
  });
});

describe("the catalogue", SLOW, () => {
  const cloud = (type, more = {}, allocatable = {}) =>
    ["a", "b", "c"].map((zone) =>
      node(
        `${type}-${zone}`,
        { [POOL]: "general", [TYPE]: type, [ZONE]: zone, ...more },
        { cpu: "15890m", memory: "60Gi", ...allocatable },
      ),
    );
  const fromCatalogue = (nodes, options = {}, workloads = [app("web", 12, "500m", "2Gi")]) =>
    sized([...nodes, ...workloads], { config: undefined, ...options });

  it("keeps the architecture, and offers burstable types only to a pool that has them", async () => {
    const sizing = await fromCatalogue(cloud("m5.4xlarge"));
    expect(sizing.prices).toMatchObject({ source: "catalogue", cloud: "aws", date: expect.stringMatching(/^\d{4}-/) });
    expect(sizing.proposed.monthlyCost).toBeLessThan(sizing.current.monthlyCost / 3);
    for (const name of machinesOf(sizing)) expect(name).toMatch(/^[cmr][5-9][ai]?\./);
    expect(machinesOf(await fromCatalogue(cloud("t3.2xlarge", {}, { cpu: "7910m", memory: "29Gi" }))).join()).toMatch(
      /^t3/,
    );
    expect(machinesOf(await fromCatalogue(cloud("m5.4xlarge"), { arch: ["amd64", "arm64"] })).join()).toMatch(/^.\dg/);
  });

  it("keeps a type that a pod selects, and a pool's kind of GPU", async () => {
    const picky = app("web", 2, "500m", "2Gi", { nodeSelector: { [TYPE]: "m5.4xlarge" } });
    expect(machinesOf(await fromCatalogue(cloud("m5.4xlarge"), {}, [picky]))).toEqual(["m5.4xlarge"]);
    const resources = { requests: { cpu: "1", "nvidia.com/gpu": "1" }, limits: { "nvidia.com/gpu": "1" } };
    const model = app("model", 2, "1", "1Gi", { containers: containers({}, { resources }) });
    expect(machinesOf(await fromCatalogue(cloud("g5.4xlarge", {}, { "nvidia.com/gpu": "1" }), {}, [model]))).toEqual([
      "g5.xlarge",
    ]);
  });
});

describe("a proposal", SLOW, () => {
  const workloads = [
    ...running(
      app("web", 9, "1", "6Gi"),
      today.map(({ metadata }) => metadata.name),
    ),
    ...running(app("search", 4, "500m", "1Gi", apart("search")), ["general-0", "general-1", "general-2", "general-3"]),
    pod("debug", { nodeName: "general-0" }, { ownerReferences: [{ kind: "Widget", name: "w", controller: true }] }),
  ];
  const objects = [...today, ...workloads, workload("DaemonSet", "logs")];
  const options = { config: CONFIG, survive: ["zone"] };

  it("is saved as a snapshot in which every pod runs and comes back without a zone", async () => {
    const save = join(folderWith({}), "proposed.json");
    const { proposed } = await sized(objects, { ...options, save });
    const report = await check({ snapshots: [save], allNamespaces: true });
    expect(report.input.cluster.nodes).toBe(proposed.nodes);
    expect(report.workloads.filter(({ desired, scheduled }) => desired !== scheduled)).toEqual([]);
    expect(report.workloads).toContainEqual(
      expect.objectContaining({ workload: "Deployment/default/web", scheduled: 9 }),
    );
    const outage = await simulate({ snapshots: [save], steps: [`delete nodes -l ${ZONE}=b`] });
    expect(outage.workloads.filter(({ desired, scheduled }) => desired !== scheduled)).toEqual([]);
  });

  it.each([["memory-16"], ["compute-4,memory-4"]])("of %s is where its steps lead", async (machines) => {
    const { proposed } = await sized(objects, { ...options, machines: machines.split(",") });
    const save = join(folderWith({}), "after.json");
    const run = await simulate(given(objects, undefined, { config: CONFIG, steps: proposed.steps, save }));
    expect(run.findings.filter(({ severity }) => severity === "error")).toEqual([]);
    const { current } = await size({ snapshots: [save], ...options, machines: ["memory-16"], costDrivers: false });
    expect(proposed.groups).toMatchObject(current.groups);
  });

  it("matches its schema, repeats, and leaves the session as it was", async () => {
    const session = await openSession(given(objects, undefined, { config: CONFIG, allNamespaces: true }));
    const before = session.check();
    const sizing = await session.size({ costDrivers: false });
    const validate = new Ajv({ strict: false }).compile(JSON.parse(readFileSync("schemas/Sizing.json", "utf8")));
    expect(validate(sizing) || validate.errors).toBe(true);
    expect(await session.size({ costDrivers: false })).toEqual(sizing);
    expect(session.check()).toEqual(before);
  });

  it("is still proved when the search is stopped, and is given up when it is aborted", async () => {
    const stop = new AbortController();
    const seen = [];
    const onProgress = (status) => (seen.push(status), stop.abort());
    const sizing = await sized(objects, { ...options, costDrivers: true, stopSignal: stop.signal, onProgress });
    expect(sizing).toMatchObject({ interrupted: true, costDrivers: [], proposed: { groups: expect.any(Array) } });
    expect(seen.at(-1)).toContain(`trial ${sizing.proof.trials} of ${sizing.proof.trials}`);
    await expect(sized(objects, { signal: AbortSignal.abort() })).rejects.toThrow(/abort/);
  });
});

describe("the command", SLOW, () => {
  const berth = (objects, ...args) => {
    const files = {
      "cluster.json": JSON.stringify({ apiVersion: "v1", kind: "List", items: [...today, ...objects] }),
      "berth.yaml": JSON.stringify(ONE_TYPE),
    };
    const folder = folderWith(files);
    return runBerth([
      "size",
      "--snapshot",
      join(folder, "cluster.json"),
      "--config",
      join(folder, "berth.yaml"),
      ...args,
    ]);
  };

  it("gives the answer first", async () => {
    const { stdout, status } = await berth([app("web", 12, "2", "1Gi")], "--survive", "zone", "--headroom", "10%");
    expect(status).toBe(0);
    expect(stdout.replaceAll("\n", " ")).toContain(
      "Today 9 nodes cost $6,570 a month. 6 nodes for $4,380 run every pod, with 10% to spare, even without any one zone.",
    );
    expect(stdout).toMatch(/general +general-8 +9 +6 +2\+2\+2 +cpu 75%/);
  });

  it.each([
    [app("big", 2, "20", "1Gi"), /nothing can run 2 pods of deployment\/big[^]*general-8[^]*requests 20 cpu/],
    [app("lost", 1, "1", "1Gi", { nodeSelector: { pool: "none" } }), /deployment\/lost[^]*pool/],
    [app("many", 5, "1", "1Gi", apart("many", ZONE)), /nothing can run 2 pods of deployment\/many/],
    [
      workload("DaemonSet", "huge", { containers: containers({ cpu: "9" }) }),
      /nothing can run 9 pods of daemonset\/huge/,
    ],
    [
      workload(
        "StatefulSet",
        "db",
        { containers: containers({ cpu: "9" }), nodeSelector: { a: "b" } },
        { replicas: 3 },
      ),
      /3 pods of statefulset\/db/,
    ],
  ])("exits 1 and says why nothing can run a workload (%#)", async (stuck, why) => {
    const { stdout, status } = await berth([app("web", 2, "1", "1Gi"), stuck]);
    expect(status).toBe(1);
    expect(stdout).toMatch(why);
  });

  it("exits 4 for pods of a scheduler that it does not know", async () => {
    const { stdout, status } = await berth([app("web", 2, "1", "1Gi", { schedulerName: "other" })]);
    expect([status, stdout]).toEqual([4, expect.stringContaining("not checked")]);
  });

  it.each([
    ["--survive", "rack"],
    ["--headroom", "lots"],
    ["--headroom", "100%"],
    ["--arch", "x86"],
    ["--machines", "m9*"],
    ["--spot", "batch"],
    ["--on-demand", "batch"],
  ])("refuses %s %s", async (flag, value) => {
    const { stderr, status } = await berth([], flag, value);
    expect([status, stderr]).toEqual([2, expect.stringContaining(flag)]);
  });
});
