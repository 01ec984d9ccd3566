import { describe, expect, it } from "vitest";
import { container, daysIn, expectFindings, node, pod, POOL, requests, running } from "../../../test/support/scenes.js";
import { fileWith } from "../../../test/support/folder-with.js";
import { check, explain, snapshot } from "../../api/index.js";
import { checkScene, clusterOf, type Sketch } from "../../../test/support/sketches.js";

const QUEUE = "kueue.x-k8s.io/queue-name";

const kueue = (kind, name, rest = {}) => ({ apiVersion: "kueue.x-k8s.io/v1beta2", kind, metadata: { name }, ...rest });
const flavor = (name, spec = {}) => kueue("ResourceFlavor", name, { spec });
const groups = (quotas: Sketch) => [
  {
    coveredResources: ["cpu"],
    flavors: Object.entries(quotas).map(([name, it]) => ({
      name,
      resources: [{ name: "cpu", ...(typeof it === "object" ? it : { nominalQuota: it }) }],
    })),
  },
];

/** A ClusterQueue with these CPU quotas by flavor, and a LocalQueue of the same name. */
const queue = (name, quotas, spec = {}, status?) => [
  kueue("LocalQueue", name, { spec: { clusterQueue: name } }),
  kueue("ClusterQueue", name, { spec: { namespaceSelector: {}, resourceGroups: groups(quotas), ...spec }, status }),
];

/** Each pod requests one CPU. */
const job = (name, parallelism, { to = "team", podSpec = {}, labels = {}, ...metadata }: Sketch = {}) => ({
  kind: "Job",
  metadata: { name, labels: { ...(to && { [QUEUE]: to }), ...labels }, ...metadata },
  spec: { parallelism, suspend: true, template: { spec: { ...requests({ cpu: "1" }), ...podSpec } } },
});

const owner = (name) => ({ ownerReferences: [{ apiVersion: "batch/v1", kind: "Job", name, controller: true }] });

/** A running Job, with its pods and Kueue's record of it. */
function admitted(name, count, to = "team") {
  const podSetAssignments = [{ name: "main", count, flavors: { cpu: "any" }, resourceUsage: { cpu: count } }];
  const status = { admission: { clusterQueue: to, podSetAssignments } };
  const live = job(name, count, { to });
  return [
    { ...live, spec: { ...live.spec, suspend: false } },
    { ...kueue("Workload", name, { status }), metadata: { name: `job-${name}`, ...owner(name) } },
    ...Array.from({ length: count }, (_, at) =>
      pod(`${name}-${at}`, { ...requests({ cpu: "1" }), nodeName: `node-${"abc"[at % 3]}` }, owner(name)),
    ),
  ];
}

const ANY = flavor("any");
const expectQueued = (cluster, manifests, ...patterns) =>
  expectFindings({ cluster: [ANY, ...cluster.flat()], manifests }, ...patterns);

async function scheduled(cluster, manifests, steps?) {
  const { workloads } = await checkScene({ cluster: [ANY, ...cluster.flat()], manifests, steps });
  return Object.fromEntries(workloads.map((it) => [it.workload.split("/").at(-1), `${it.scheduled}/${it.desired}`]));
}

async function uncheckedOf(cluster, manifests) {
  const { unchecked, findings } = await checkScene({ cluster: cluster.flat(), manifests });
  expect(findings.filter(({ severity }) => severity !== "info")).toEqual([]);
  return unchecked.map(({ reason }) => reason).join("\n");
}

describe("never admitted", () => {
  it.each([
    ["over quota", queue("team", { any: 2 }), /can never admit it: it needs 3 cpu, and flavor any grants at most 2/],
    ["a misspelt queue", queue("teams", { any: 9 }), /no LocalQueue team in the namespace default.*fix: .*teams/],
    ["a missing flavor", queue("team", { any: 9, gone: 9 }), /inactive, because its ResourceFlavor gone/],
    ["no selector", queue("team", { any: 9 }, { namespaceSelector: undefined }), /admits no namespace/],
    [
      "split over flavors",
      [flavor("b"), ...queue("team", { any: 2, b: 2 })],
      /any grants at most 2.*b grants at most 2/,
    ],
    [
      "an untolerated flavor",
      [flavor("b", { nodeTaints: [{ key: "spot", effect: "NoSchedule" }] }), ...queue("team", { b: 9 })],
      /flavor b has the taint spot:NoSchedule/,
    ],
    [
      "a cycle of cohorts",
      [kueue("Cohort", "x", { spec: { parentName: "x" } }), ...queue("team", { any: 9 }, { cohortName: "x" })],
      /forms a cycle/,
    ],
  ])("%s", (_, cluster, text) =>
    expectQueued([cluster], [job("new", 3)], new RegExp(`^error queue-never-admits Job/default/new: .*${text.source}`)),
  );

  it("a resource that the queue does not cover, even from a LimitRange", () => {
    const range = { kind: "LimitRange", spec: { limits: [{ type: "Container", defaultRequest: { memory: "1Gi" } }] } };
    return expectQueued([queue("team", { any: 9 }), range], [job("new", 1)], /request memory, which is not among/);
  });

  it("a CronJob's run, and a Job that the LocalQueue named default takes", async () => {
    const { metadata, spec } = job("new", 3);
    const cronJob = { kind: "CronJob", spec: { jobTemplate: { metadata: { labels: metadata.labels }, spec } } };
    await expectQueued([queue("team", { any: 2 })], [cronJob], /^error queue-never-admits CronJob/);
    await expectQueued([queue("team", { any: 3 })], [cronJob]);
    await expectQueued([queue("default", { any: 2 })], [job("new", 3, { to: "" })], /^error queue-never-admits/);
  });
});

describe("waiting", () => {
  const team = queue("team", { any: 4 });

  it("names who holds the quota, by Workload, by running pods or by the queue's status", async () => {
    const held =
      /^warning queue-waits Job\/default\/new: .*needs 2 cpu, and flavor any has 1 unused \| .*held by Job old/;
    await expectQueued([team, admitted("old", 3)], [job("new", 2)], held);
    await expectQueued([team, admitted("old", 3).toSpliced(1, 1)], [job("new", 2)], held);
    await expectQueued([team, admitted("old", 3)], [job("new", 1)]);
    const status = { flavorsReservation: [{ name: "any", resources: [{ name: "cpu", total: "3" }] }] };
    const reporting = queue("team", { any: 4 }, {}, status);
    await expectQueued([reporting], [job("new", 2)], /has 1 unused.*outside the input/);
    await expectQueued([reporting, admitted("old", 3).toSpliced(1, 1)], [job("new", 1)]);
  });

  it("admits by priority, and counts a held Job's pods as desired", async () => {
    const urgent = job("b", 3, { labels: { "kueue.x-k8s.io/priority-class": "high" } });
    const high = kueue("WorkloadPriorityClass", "high", { value: 9 });
    expect(await scheduled([team, high], [job("a", 3), urgent])).toEqual({ a: "0/3", b: "3/3" });
  });

  it("lets a small job overtake, except under StrictFIFO", async () => {
    const live = [admitted("old", 2), job("big", 4, { creationTimestamp: daysIn(0) })];
    await expectQueued([team, ...live], [job("new", 1)]);
    const strict = queue("team", { any: 4 }, { queueingStrategy: "StrictFIFO" });
    await expectQueued([strict, ...live], [job("new", 1)], /^warning queue-waits .* behind Job big/);
  });

  it("keeps a running Job admitted when its quota shrinks, but not when it grows itself", async () => {
    const small = queue("team", { any: 1 });
    await expectQueued([small, admitted("old", 2)], [job("old", 2)]);
    await expectQueued([team, admitted("old", 2)], [job("old", 4)]);
    await expectQueued([team, admitted("old", 2)], [job("old", 5)], /^error queue-never-admits/);
  });

  it("starts a waiting Job when the holder is deleted", async () => {
    const live = [team, admitted("old", 3), job("next", 3)];
    expect(await scheduled(live, undefined, "delete job/old")).toMatchObject({ next: "3/3" });
  });

  it("admits a Deployment pod by pod, and a Job in part if it allows that", async () => {
    const spec = { replicas: 5, template: { spec: requests({ cpu: "1" }) } };
    const web = { kind: "Deployment", metadata: { labels: { [QUEUE]: "team" } }, spec };
    expect(await scheduled([team], [web])).toEqual({ web: "4/5" });
    await expectQueued([team], [web], /^error queue-waits .*admits 4 of its 5 pods/);
    const partial = job("new", 6, { annotations: { "kueue.x-k8s.io/job-min-parallelism": "2" } });
    await expectQueued([team], [partial], /^warning queue-waits .*a parallelism of 4, not 6/);
  });

  it("waits in a stopped queue", () =>
    expectQueued([queue("team", { any: 4 }, { stopPolicy: "Hold" })], [job("new", 1)], /stopPolicy is Hold/));
});

describe("a Deployment's rollout", () => {
  const queued = (it) => ({ ...it, metadata: { ...it.metadata, labels: { [QUEUE]: "team" } } });
  const [web, ...children] = running(["node-a", "node-b"], requests({ cpu: "1" }));
  const live = [queued(web), ...children];
  const update = (spec = {}, cpu = "1") => {
    const [next] = running(["node-a", "node-b"], container({ resources: { requests: { cpu } } }, "web:2"), spec);
    return [queued(next)];
  };
  const reserved = { flavorsReservation: [{ name: "any", resources: [{ name: "cpu", total: "2" }] }] };
  const DEADLOCK = /^error rollout-deadlock .*waits in ClusterQueue team: it needs 1 cpu, and flavor any has 0 unused/;

  it("needs quota for its surge beside the old pods", async () => {
    await expectQueued([queue("team", { any: 2 }), live], update(), DEADLOCK);
    await expectQueued([queue("team", { any: 3 }), live], update());
    await expectQueued([queue("team", { any: 3 }), admitted("old", 1), live], update(), DEADLOCK);
    await expectQueued([queue("team", { any: 2 }), live], [queued(web)], /^warning rollout-deadlock .*next rollout/);
  });

  it("needs none if an old pod goes first, or if it can borrow or take another flavor", async () => {
    for (const strategy of [{ type: "Recreate" }, { rollingUpdate: { maxUnavailable: 1 } }])
      await expectQueued([queue("team", { any: 2 }), live], update({ strategy }));
    const cohort = { cohortName: "all" };
    await expectQueued([queue("team", { any: 2 }, cohort), queue("lender", { any: 1 }, cohort), live], update());
    await expectQueued([flavor("b"), queue("team", { any: 2, b: 1 }), live], update());
  });

  it("does not count its old pods twice when only the queue's status shows them", async () => {
    await expectQueued([queue("team", { any: 3 }, {}, reserved), live], update());
    await expectQueued([queue("team", { any: 4 }, {}, reserved), live], update({ replicas: 3 }));
    await expectQueued([queue("team", { any: 2 }, {}, reserved), live], update(), DEADLOCK);
  });

  describe("beside another's", () => {
    const renamed = (objects) => JSON.parse(JSON.stringify(objects).replaceAll("web", "api"));
    const both = (objects) => [...objects, ...renamed(objects)];

    it("takes turns with it for one spare unit", () =>
      expectQueued([queue("team", { any: 5 }), both(live)], both(update())));

    it("cannot use what the other frees only once it has surged", async () => {
      const smaller = both(update({}, "500m"));
      expect(await scheduled([queue("team", { any: 4 }), both(live)], smaller)).toEqual({ api: "0/2", web: "0/2" });
      expect(await scheduled([queue("team", { any: "4500m" }), both(live)], smaller)).toEqual({
        api: "2/2",
        web: "2/2",
      });
    });

    it("can use what the other has yet to take, in the order in which their pods came", async () => {
      const counts = await scheduled([queue("team", { any: 6 }), both(live)], both(update({}, "1500m")));
      expect(counts).toEqual({ api: "1/2", web: "1/2" });
    });
  });

  it("stops in a queue that is on hold", () =>
    expectQueued([queue("team", { any: 9 }, { stopPolicy: "Hold" }), live], update(), /^error .*stopPolicy is Hold/));
});

it("explain names the queue that holds a Job, and so does a snapshot of the cluster", async () => {
  const objects = clusterOf([ANY, queue("team", { any: 4 }), admitted("old", 3), job("next", 2), job("huge", 5)]);
  const copy = fileWith("copy.json", JSON.stringify(await snapshot({ snapshots: [{ objects }] })));
  for (const source of [{ objects }, copy]) {
    const verdictOf = async (target) => (await explain({ snapshots: [source], target })).workloads[0];
    expect(await verdictOf("job/next")).toMatchObject({
      verdict: "gated",
      notes: [expect.stringMatching(/waits/), expect.stringMatching(/Job old/)],
    });
    expect((await verdictOf("job/huge")).verdict).toBe("unschedulable");
    expect((await verdictOf("job/old")).notes).toContain("ClusterQueue team admits it, with flavor any");
  }
});

it("an anonymized snapshot gives the same findings", async () => {
  const spot = flavor("spot", { nodeLabels: { [POOL]: "general" } });
  const queues = [
    queue("team", { any: 2, spot: 1 }, { cohortName: "all" }),
    queue("other", { any: 2 }, { cohortName: "all" }),
  ];
  const objects = clusterOf([ANY, spot, ...queues, admitted("old", 3), job("next", 2), job("huge", 5)]);
  const copy = fileWith("copy.json", JSON.stringify(await snapshot({ snapshots: [{ objects }], anonymize: true })));
  const { findings } = await check({ snapshots: [copy], allNamespaces: true });
  const messages = findings.filter(({ rule }) => rule.startsWith("queue-")).map(({ message }) => message);
  expect(messages).toEqual([expect.stringMatching(/grants at most 4/), expect.stringMatching(/has 1 unused/)]);
  expect(messages.join()).not.toMatch(/team|spot/);
});

it("warns once about a queue that admits nothing", () =>
  expectQueued(
    [],
    queue("team", { gone: 1 }),
    /^warning queue-never-admits ClusterQueue\/team: .*ResourceFlavor gone/,
  ));

it("refuses a queue with a field of the wrong type", () =>
  expectQueued(
    [],
    [kueue("ClusterQueue", "team", { spec: { resourceGroups: {} } })],
    /^error invalid-manifest .*list/,
  ));

describe("cohorts", () => {
  const member = (name, quota, cohortName = "all") => queue(name, { any: quota }, { cohortName });
  const cohort = (name, spec) => kueue("Cohort", name, { spec });

  it.each([
    ["borrows what is unused", [member("team", 1), member("other", 3)], 4],
    ["up to borrowingLimit", [member("team", { nominalQuota: 1, borrowingLimit: 1 }), member("other", 3)], 2],
    ["up to lendingLimit", [member("team", 1), member("other", { nominalQuota: 5, lendingLimit: 2 })], 3],
    ["keeps what it does not lend", [member("team", { nominalQuota: 3, lendingLimit: 1 }), member("other", 1)], 4],
    ["not from another cohort", [member("team", 1), member("other", 3, "far")], 1],
    [
      "through a parent",
      [member("team", 1), cohort("all", { parentName: "top" }), cohort("top", { resourceGroups: groups({ any: 2 }) })],
      3,
    ],
  ])("%s", async (_, cluster, most) => {
    await expectQueued(cluster, [job("new", most)]);
    await expectQueued(
      cluster,
      [job("new", most + 1)],
      new RegExp(`^error .*grants at most ${most}, with what cohort`),
    );
  });

  it("waits for quota that it has lent", () =>
    expectQueued(
      [member("team", 3), member("other", 1), admitted("old", 3, "other")],
      [job("new", 2)],
      /^warning queue-waits .*has 1 unused.*held by Job old/,
    ));
});

describe("flavors", () => {
  const spot = flavor("spot", { nodeLabels: { [POOL]: "spot" }, tolerations: [{ key: "spot", operator: "Exists" }] });
  const general = flavor("general", { nodeLabels: { [POOL]: "general" } });
  const pools = [spot, general, node("spot-a", { [POOL]: "spot" }, ["spot"])];
  const both = queue("team", { spot: 6, general: 9 });

  it("adds the labels and tolerations of the first flavor with quota, which may lack the nodes", async () => {
    expect(await scheduled([pools, both], [job("new", 6)])).toEqual({ new: "4/6" });
    expect(await scheduled([pools, both], [job("new", 7)])).toEqual({ new: "7/7" });
    await expectQueued([pools, both], [job("new", 4)]);
  });

  it("passes over a flavor that the pod's selector excludes", async () => {
    const selecting = job("new", 6, { podSpec: { nodeSelector: { [POOL]: "general" } } });
    expect(await scheduled([pools, both], [selecting])).toEqual({ new: "6/6" });
  });

  it("borrows before it tries the next flavor, unless told otherwise", async () => {
    const lender = queue("other", { spot: 9 }, { cohortName: "all" });
    const team = (flavorFungibility) =>
      queue("team", { spot: 1, general: 9 }, { cohortName: "all", flavorFungibility });
    expect(await scheduled([pools, lender, team({})], [job("new", 6)])).toEqual({ new: "4/6" });
    const next = team({ whenCanBorrow: "TryNextFlavor" });
    expect(await scheduled([pools, lender, next], [job("new", 6)])).toEqual({ new: "6/6" });
  });

  it("blames a flavor whose labels no node has", () =>
    expectQueued([spot, queue("team", { spot: 6 })], [job("new", 1)], /^error selector-.*ResourceFlavor spot adds/));
});

describe("operators' kinds", () => {
  const template = (cpu, podSpec = {}) => ({ spec: { ...requests({ cpu }), restartPolicy: "Never", ...podSpec } });
  const resource = (apiVersion, kind, spec) => ({
    apiVersion,
    kind,
    metadata: { name: "new", labels: { [QUEUE]: "team" } },
    spec,
  });
  const jobSet = (workers) =>
    resource("jobset.x-k8s.io/v1alpha2", "JobSet", {
      replicatedJobs: [
        { name: "driver", template: { spec: { template: template("2") } } },
        { name: "workers", replicas: workers, template: { spec: { template: template("1") } } },
      ],
    });

  it("sums the pod sets, and gives each its own flavor", async () => {
    await expectQueued([queue("team", { any: 4 })], [jobSet(3)], /^error queue-never-admits JobSet.*needs 5 cpu/);
    expect(await scheduled([queue("team", { any: 4 })], [jobSet(3)])).toEqual({ new: "0/4" });
    expect(await scheduled([queue("team", { any: 4 })], [jobSet(2)])).toEqual({ new: "3/3" });
    const nowhere = flavor("nowhere", { nodeLabels: { [POOL]: "none" } });
    expect(await scheduled([nowhere, queue("team", { any: 4, nowhere: 9 })], [jobSet(3)])).toEqual({ new: "1/4" });
  });

  it("admits a LeaderWorkerSet group by group", async () => {
    const leaderWorkerTemplate = { size: 3, workerTemplate: template("1", { restartPolicy: "Always" }) };
    const set = resource("leaderworkerset.x-k8s.io/v1", "LeaderWorkerSet", { replicas: 3, leaderWorkerTemplate });
    expect(await scheduled([queue("team", { any: 8 })], [set])).toEqual({ new: "6/9" });
    await expectQueued([queue("team", { any: 8 })], [set], /^error queue-waits .*admits 6 of its 9 pods/);
  });
});

describe("unchecked", () => {
  it("a queue that the input lacks, whose flavor may bring the toleration", async () => {
    const tainted = ["a", "b", "c"].map((zone) => node(`node-${zone}`, {}, ["gpu"]));
    expect(await uncheckedOf(tainted, [job("new", 1)])).toMatch(/LocalQueue team is in neither/);
  });

  it("topology, admission checks and preemption", async () => {
    const topology = flavor("any", { topologyName: "racks" });
    expect(await uncheckedOf([topology, queue("team", { any: 4 })], [job("new", 1)])).toMatch(/topology-aware/);
    const checked = queue(
      "team",
      { any: 4 },
      { admissionChecksStrategy: { admissionChecks: [{ name: "provision" }] } },
    );
    expect(await uncheckedOf([ANY, checked], [job("new", 1)])).toMatch(/admission check provision/);
    const cluster = [
      queue("team", { any: 4 }, { preemption: { withinClusterQueue: "LowerPriority" } }),
      admitted("old", 3),
    ];
    const high = kueue("WorkloadPriorityClass", "high", { value: 9 });
    const urgent = job("new", 2, { labels: { "kueue.x-k8s.io/priority-class": "high" } });
    expect(await uncheckedOf([ANY, high, ...cluster], [urgent])).toMatch(/may preempt Job old/);
    await expectQueued(cluster, [job("new", 2)], /^warning queue-waits/);
  });
});
