// Each step is simulated on the live cluster, and then really run. STORIES=N plays more seeds, from SEED on.
import { afterAll, beforeAll, describe, expect, it } from "vitest";
import { parseStep, simulate, type Simulation } from "../../../src/api/index.js";
import type { KubeObject } from "../support/client.js";
import { ControlPlane } from "../support/control-plane.js";
import { FakeKubelet } from "../support/kubelet.js";
import { succeeded } from "../support/succeeded.js";
import { ending, expectEnding, stage } from "./real-ending.js";
import { nodeObject, SEEDS, storyOf, type Story } from "./stories.js";

let plane: ControlPlane;

async function kubectl(line: string, manifests: KubeObject[] = []) {
  return plane.kubectl(line.split(" "), JSON.stringify({ apiVersion: "v1", kind: "List", items: manifests }));
}

const succeed = (line: string, manifests?: KubeObject[]) => succeeded(kubectl(line, manifests));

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
    kubelet = new FakeKubelet(plane.api).start();
    await stage(plane, story);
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
      const counts = await ending(plane, (it) => it[capacity.workload].scheduled === most);
      return expect(counts[capacity.workload].scheduled).toBe(most);
    }
    await runForReal(step, report);
    await expectEnding(plane, report, step.delayMs);
    const pods = (await plane.api.list("v1", "Pod")).map(({ metadata }) => `Pod/default/${metadata.name}`);
    for (const { workload, scheduled } of report.workloads.filter((it) => it.workload.startsWith("Pod/")))
      expect(scheduled === 1, workload).toBe(pods.includes(workload));
  });
});
