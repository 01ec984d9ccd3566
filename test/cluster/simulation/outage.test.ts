// Nodes stop answering under the real node controller, which taints them and has their pods evicted.
import { describe, expect, onTestFinished, test } from "vitest";
import { simulate } from "../../../src/api/index.js";
import { ControlPlane, DEFAULT_CONTROLLERS } from "../support/control-plane.js";
import { FakeKubelet } from "../support/kubelet.js";
import { until } from "../support/wait.js";
import { expectEnding, stage } from "./real-ending.js";
import { SEEDS, storyOf, ZONE } from "./stories.js";

// Long enough that a busy machine's heartbeats still count.
const GRACE_SECONDS = 8;

/** Renews each node's Lease, as its kubelet does, until the returned function is called. */
function heartbeats(plane: ControlPlane, names: string[], silent: Set<string>) {
  const beat = async (name: string) => {
    const spec = { renewTime: new Date().toISOString().replace("Z", "000Z") };
    const metadata = { name, namespace: "kube-node-lease" };
    const lease = { apiVersion: "coordination.k8s.io/v1", kind: "Lease", metadata, spec };
    await plane.api.patch(lease, { spec }).catch(() => plane.api.create(lease));
  };
  const timer = setInterval(() => void Promise.allSettled(names.filter((it) => !silent.has(it)).map(beat)), 500);
  return () => clearInterval(timer);
}

describe.each(SEEDS)("on the cluster of seed %i", (seed) => {
  const story = storyOf(seed);
  const zone = "abc"[seed % 3];
  const namesOf = (nodes) => nodes.map(({ metadata }) => metadata.name);

  test.each(["one node", "a zone"])("the silence of %s ends as berth says", async (what) => {
    const plane = await ControlPlane.start({ apiserverFlags: ["--default-unreachable-toleration-seconds=1"] });
    const kubelet = new FakeKubelet(plane.api).start();
    const stopBeating = heartbeats(plane, namesOf(story.nodes), kubelet.silent);
    onTestFinished(async () => {
      stopBeating();
      await kubelet.stop();
      await plane.close();
    });
    await stage(
      plane,
      story,
      [...DEFAULT_CONTROLLERS, "nodelifecycle"],
      [`--node-monitor-grace-period=${GRACE_SECONDS}s`, "--node-monitor-period=500ms", "--node-eviction-rate=100"],
    );

    // Either way a pod of the StatefulSet `ledger` is lost, wherever ties have put it.
    const names =
      what === "a zone"
        ? namesOf(story.nodes.filter(({ metadata }) => metadata.labels[ZONE] === zone))
        : [(await plane.api.get({ apiVersion: "v1", kind: "Pod", metadata: { name: "ledger-0" } })).spec.nodeName];
    const ask = (...words: string[]) => simulate({ kubeconfig: plane.kubeconfig, steps: [words], seeds: 30 });
    const report = await ask("fail", "nodes", ...names);
    const { survival } = (await ask("survival", "zone")).steps[0];
    for (const name of names) kubelet.silent.add(name);
    await until("the taints", async () => {
      const nodes = await plane.api.list("v1", "Node");
      const tainted = nodes.filter(({ spec }) => spec.taints?.some(({ effect }) => effect === "NoExecute"));
      return tainted.length === names.length;
    });
    // The DaemonSet controller does not wake for a NoSchedule taint, so its desired count may be stale.
    await plane.kubectl(["annotate", "daemonsets", "--all", "woken=yes"]);
    const counts = await expectEnding(plane, report);
    expect(counts["StatefulSet/default/ledger"]).toMatchObject({ desired: 3, ready: 2 });

    if (what !== "a zone") return;
    const isSure = (id) => !report.workloads.find(({ workload }) => workload === id).scheduledRange;
    const rows = survival.rows.filter(({ workload }) => counts[workload] && isSure(workload));
    expect(rows.length).toBeGreaterThan(0);
    for (const { workload, cells } of rows) {
      const [{ worst, recovered, fate }] = cells;
      if (worst === zone || fate === "survives") expect(counts[workload].ready, workload).toBe(recovered);
    }
  });
});
