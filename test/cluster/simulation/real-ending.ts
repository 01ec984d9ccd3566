// How a real cluster ends up, to set beside berth's report.
import { setTimeout as sleep } from "node:timers/promises";
import { expect } from "vitest";
import type { Simulation } from "../../../src/api/index.js";
import type { KubeObject } from "../support/client.js";
import type { ControlPlane } from "../support/control-plane.js";
import { succeeded } from "../support/succeeded.js";
import { PRIORITY_CLASS, type Story } from "./stories.js";

// Longer than the scheduler's backoff and the one tolerationSeconds here.
const QUIET_MS = 1200;
const PATIENCE_MS = 25_000;

type Counts = Record<string, { desired: number; scheduled: number; ready: number }>;

const isReady = (pod: KubeObject) => pod.status.conditions?.some((it) => it.type === "Ready" && it.status === "True");

/** From the real objects alone, with no code of berth's. */
async function realCounts(plane: ControlPlane): Promise<{ counts: Counts; state: string }> {
  const kinds = ["Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "ControllerRevision"];
  const objects = (await Promise.all(kinds.map((kind) => plane.api.list("apps/v1", kind)))).flat();
  const pods = await plane.api.list("v1", "Pod");
  const revision = ({ metadata }: KubeObject) => metadata.annotations?.["deployment.kubernetes.io/revision"];
  const newest = (app: string) =>
    objects
      .filter((it) => it.kind === "ControllerRevision" && it.metadata.labels.app === app)
      .sort((a, b) => b.revision - a.revision)[0]?.metadata.labels["controller-revision-hash"];
  const placedPods = (app: string) =>
    pods.filter(({ metadata, spec }) => metadata.labels?.app === app && spec.nodeName && !metadata.deletionTimestamp);
  const counts: Counts = {};
  for (const object of objects.filter(({ kind }) => kinds.indexOf(kind) < 3)) {
    const { kind, metadata, spec, status } = object;
    const own = placedPods(metadata.name);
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
      ready: own.filter(isReady).length,
    };
  }
  for (const { metadata, spec } of await plane.api.list("batch/v1", "Job")) {
    const own = placedPods(metadata.name);
    counts[`Job/default/${metadata.name}`] = {
      desired: spec.parallelism,
      scheduled: own.length,
      ready: own.filter(isReady).length,
    };
  }
  return { counts, state: [...objects, ...pods].map(({ metadata }) => metadata.resourceVersion).join() };
}

/** Waits until nothing has moved for a while; if `isExpected` says no by then, gives the cluster more time. */
export async function ending(
  plane: ControlPlane,
  isExpected: (counts: Counts) => boolean,
  delayMs = 0,
): Promise<Counts> {
  let last = { state: "", since: 0 };
  for (const start = Date.now(); ; await sleep(150)) {
    const { counts, state } = await realCounts(plane);
    if (state !== last.state) last = { state, since: Date.now() };
    const quiet = Date.now() - last.since;
    const isOver = quiet > 4 * QUIET_MS + delayMs || Date.now() - start > PATIENCE_MS + delayMs;
    if (isOver || (quiet > QUIET_MS && isExpected(counts))) return counts;
  }
}

/** Starts the scheduler and controllers, and brings up the story's cluster. A kubelet must be running. */
export async function stage(plane: ControlPlane, story: Story, controllers?: string[], flags?: string[]) {
  for (const object of [PRIORITY_CLASS, ...story.nodes]) await plane.api.create(object);
  await plane.startScheduler({ config: { podInitialBackoffSeconds: 1, podMaxBackoffSeconds: 1 } });
  await plane.startControllers(controllers, flags);
  const list = JSON.stringify({ apiVersion: "v1", kind: "List", items: story.objects });
  await succeeded(plane.kubectl(["apply", "-f", "-"], list));
  const isUp = (counts: Counts) =>
    Object.values(counts).every(({ desired, ready }) => desired > 0 && ready === desired);
  await ending(plane, isUp, 5000);
}

/** The real counts must become berth's, wherever ties do not decide them. Returns all of the real ones. */
export async function expectEnding(plane: ControlPlane, report: Simulation, delayMs = 0): Promise<Counts> {
  const sure = report.workloads.filter((it) => !it.scheduledRange && !it.workload.startsWith("Pod/"));
  const predicted = Object.fromEntries(
    sure.map(({ workload, desired, scheduled, ready }) => [workload, { desired, scheduled, ready }]),
  );
  const compared = (counts: Counts) =>
    Object.fromEntries(
      sure.map(({ workload }) => [workload, counts[workload] ?? { desired: 0, scheduled: 0, ready: 0 }]),
    );
  const counts = await ending(plane, (it) => JSON.stringify(compared(it)) === JSON.stringify(predicted), delayMs);
  expect(predicted).toEqual(compared(counts));
  return counts;
}
