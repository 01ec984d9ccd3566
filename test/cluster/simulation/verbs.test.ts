// Each step is simulated on the live cluster, and then really run. STORIES=N plays more seeds, from SEED on.
import { setTimeout as sleep } from "node:timers/promises";
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parseStep, simulate, type Simulation } from "../../../src/api/index.js";
import type { KubeObject } from "../support/client.js";
import { ControlPlane } from "../support/control-plane.js";
import { FakeKubelet } from "../support/kubelet.js";
import { nodeObject, PRIORITY_CLASS, storyOf, type Story } from "./stories.js";

const FIRST = Number(process.env.SEED ?? 1);
const SEEDS = Array.from({ length: Number(process.env.STORIES ?? 1) }, (_, at) => FIRST + at);
// Longer than the scheduler's backoff and the one tolerationSeconds here.
const QUIET_MS = 1200;
const PATIENCE_MS = 25_000;

type Counts = Record<string, { desired: number; scheduled: number; ready: number }>;

let plane: ControlPlane;

async function kubectl(line: string, manifests: KubeObject[] = []) {
  return plane.kubectl(line.split(" "), JSON.stringify({ apiVersion: "v1", kind: "List", items: manifests }));
}

async function succeed(line: string, manifests?: KubeObject[]) {
  const { status, stderr } = await kubectl(line, manifests);
  expect(status, stderr).toBe(0);
}

/** From the real objects alone, with no code of berth's. */
async function realCounts(): Promise<{ counts: Counts; state: string }> {
  const kinds = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ControllerRevision"];
  const objects = (await Promise.all(kinds.map((kind) => plane.api.list("apps/v1", kind)))).flat();
  const pods = await plane.api.list("v1", "Pod");
  const revision = ({ metadata }: KubeObject) => metadata.annotations?.["deployment.kubernetes.io/revision"];
  const newest = (app: string) =>
    objects
      .filter((it) => it.kind === "ControllerRevision" && it.metadata.labels.app === app)
      .sort((a, b) => b.revision - a.revision)[0]?.metadata.labels["controller-revision-hash"];
  const counts: Counts = {};
  for (const object of objects.filter(({ kind }) => kinds.indexOf(kind) < 3)) {
    const { kind, metadata, spec, status } = object;
    const own = pods.filter(
      (it) => it.metadata.labels?.app === metadata.name && it.spec.nodeName && !it.metadata.deletionTimestamp,
    );
    const newSet = objects.find(
      (it) => it.kind === "ReplicaSet" && it.metadata.labels.app === metadata.name && revision(it) === revision(object),
    );
    const [label, value] = {
      Deployment: ["pod-template-hash", newSet?.metadata.labels["pod-template-hash"]],
      StatefulSet: ["controller-revision-hash", status.updateRevision],
      DaemonSet: ["controller-revision-hash", newest(metadata.name)],
    }[kind]!;
    counts[`${kind}/default/${metadata.name}`] = {
      desired: spec.replicas ?? status.desiredNumberScheduled,
      scheduled: own.filter((it) => it.metadata.labels[label] === value).length,
      ready: own.length,
    };
  }
  return { counts, state: [...objects, ...pods].map(({ metadata }) => metadata.resourceVersion).join() };
}

/** Waits until nothing has moved for a while; if `isExpected` says no by then, gives the cluster more time. */
async function ending(isExpected: (counts: Counts) => boolean = () => true): Promise<Counts> {
  let last = { state: "", since: 0 };
  for (const start = Date.now(); ; await sleep(150)) {
    const { counts, state } = await realCounts();
    if (state !== last.state) last = { state, since: Date.now() };
    const quiet = Date.now() - last.since;
    if ((quiet > QUIET_MS && isExpected(counts)) || quiet > 4 * QUIET_MS || Date.now() - start > PATIENCE_MS)
      return counts;
  }
}

/** Berth's own verbs as kubectl would do them. */
async function runForReal({ line, manifests }: Story["steps"][number], report: Simulation) {
  const step = parseStep(line.split(" "));
  if (step.verb === "restart-all") return succeed("delete pods --all --wait=false");
  if (step.verb === "add-nodes") {
    const model = await plane.api.get(nodeObject(step.like, {}, "0"));
    const copy = (at: number) =>
      nodeObject(`${step.like}-new-${at + 1}`, model.metadata.labels, model.status.allocatable.cpu);
    return succeed(
      "create -f -",
      Array.from({ length: step.count }, (_, at) => copy(at)),
    );
  }
  if (step.verb === "drain") {
    const isBlocked = report.steps[0].drains.some(({ blocked }) => blocked.length > 0);
    const { status, stderr } = await kubectl(`${line} --timeout=${isBlocked ? 6 : 60}s`);
    return expect(status !== 0, stderr).toBe(isBlocked);
  }
  await succeed(step.verb === "delete" ? `${line} --wait=false` : line, manifests);
  // The pod garbage collector does the same, after a minute.
  const nodes = (await plane.api.list("v1", "Node")).map(({ metadata }) => metadata.name);
  for (const pod of await plane.api.list("v1", "Pod"))
    if (pod.spec.nodeName && !nodes.includes(pod.spec.nodeName)) await plane.api.delete(pod).catch(() => {});
}

describe.each(SEEDS)("on the cluster of seed %i", (seed) => {
  const story = storyOf(seed);
  let kubelet: FakeKubelet;

  beforeAll(async () => {
    plane = await ControlPlane.start();
    await succeed("create -f -", [PRIORITY_CLASS, ...story.nodes]);
    await plane.startScheduler({ config: { podInitialBackoffSeconds: 1, podMaxBackoffSeconds: 1 } });
    await plane.startControllers();
    kubelet = new FakeKubelet(plane.api).start();
    await succeed("apply -f -", story.objects);
    await ending((counts) =>
      Object.values(counts).every(({ desired, scheduled }) => desired > 0 && scheduled === desired),
    );
  });
  afterAll(async () => {
    await kubelet?.stop();
    await plane?.close();
  });

  it.each(story.steps)("$line ends as berth says", async (step) => {
    const report = await simulate({
      kubeconfig: plane.kubeconfig,
      steps: [step.line.replace(" -f -", "").split(" ")],
      manifests: step.manifests && [{ objects: step.manifests }],
      seeds: 30,
    });
    const [capacity] = report.steps[0].capacity;
    if (capacity) {
      const most = capacity.running + capacity.more;
      await succeed(`scale deployment/batch --replicas=${most + 3}`);
      const counts = await ending((it) => it[capacity.workload].scheduled === most);
      return expect(counts[capacity.workload].scheduled).toBe(most);
    }
    const sure = report.workloads.filter((it) => !it.scheduledRange && !it.workload.startsWith("Pod/"));
    const expected = Object.fromEntries(
      sure.map(({ workload, desired, scheduled, ready }) => [workload, { desired, scheduled, ready }]),
    );
    const compared = (counts: Counts) =>
      Object.fromEntries(
        sure.map(({ workload }) => [workload, counts[workload] ?? { desired: 0, scheduled: 0, ready: 0 }]),
      );
    await runForReal(step, report);
    const counts = await ending((it) => JSON.stringify(compared(it)) === JSON.stringify(expected));
    expect(expected).toEqual(compared(counts));
    const pods = (await plane.api.list("v1", "Pod")).map(({ metadata }) => `Pod/default/${metadata.name}`);
    for (const { workload, scheduled } of report.workloads.filter((it) => it.workload.startsWith("Pod/")))
      expect(scheduled === 1, workload).toBe(pods.includes(workload));
  });
});
