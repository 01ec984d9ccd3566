import { mayHaveChanged } from "../../../kube/redaction/withheld.js";
import { checkQuotas } from "../../../engine/admission/quota.js";
import { restarted } from "../../../engine/controllers/revisions.js";
import { mustSurge, findWorkload } from "../../../engine/controllers/workload.js";
import { admissionOf } from "../../../engine/queues/admissions.js";
import type { Deployment } from "../../../kube/workloads.js";
import type { CompiledPod } from "../../../engine/scheduler/compiled-pod.js";
import { Simulator } from "../../../engine/simulator/simulator.js";
import { CheckedWorkload } from "./checked-workload.js";
import { fitsAnywhere } from "../../../engine/scheduler/equivalence-classes.js";
import type { NodeState } from "../../../engine/cluster/node-state.js";

/** A spread constraint cannot block a rollout if every domain has capacity, or the empty ones can hold all new pods. */
function spreadsLeaveRoom(compiled: CompiledPod, desired: number): boolean {
  const others = compiled.constraints.filter(({ subject }) => subject?.type !== "spread");
  return compiled.constraints.every(({ subject }) => {
    if (subject?.type !== "spread") return true;
    const { counts } = subject;
    if (counts.tooFewDomains) return false;
    const hasRoom = (node: NodeState): boolean => others.every((it) => it.check(node));
    let [full, empty] = [0, 0];
    for (const { count, nodes } of counts.domains()) {
      if (!nodes.some(hasRoom)) full++;
      else if (count === 0 && ++empty >= desired) return true;
    }
    return full === 0;
  });
}

/** Only a rollout that must surge can deadlock, and only if few nodes can take the extra pod, or a quota counts it. */
export function mayDeadlock(subject: CheckedWorkload): boolean {
  const { placed, desired, cluster, workload } = subject;
  // `afterRestart` knows how these two kinds restart.
  if (!workload.object || (workload.kind !== "Deployment" && workload.kind !== "DaemonSet")) return false;
  if (desired === 0 || placed.length < desired || !mustSurge(cluster, workload) || subject.causes.length > 0)
    return false;
  const { compiled, homes } = subject;
  if (!compiled || compiled.foreign || compiled.doubts.length > 0) return false;
  if (admissionOf(cluster, workload.object)) return true;
  const hasRoom = subject.isDaemonSet
    ? homes.every((node) => compiled.fits(node))
    : homes.some((node) => compiled.fits(node)) || fitsAnywhere(compiled);
  return !hasRoom || !spreadsLeaveRoom(compiled, desired) || checkQuotas(cluster, compiled.pod.shape).length > 0;
}

/** Simulates a restart of the workload, passes the result to `look`, and undoes it. */
export function afterRestart<T>({ cluster, workload }: CheckedWorkload, look: (after: CheckedWorkload) => T): T {
  return cluster.trial(() => {
    const simulator = new Simulator(cluster);
    simulator.apply({ type: "put", object: restarted(workload.object as Deployment) });
    simulator.settle();
    return look(new CheckedWorkload(simulator, findWorkload(cluster, workload.id)!, false, undefined));
  });
}

/** The manifest may have changed a field that the snapshot withholds, which would start a rollout. */
export function mayRollOut({ live, workload: { object }, cluster }: CheckedWorkload): boolean {
  return Boolean(live && object && mayHaveChanged(live, object, cluster.controlPlane.snapshotKey));
}

export const UNSEEN_CHANGE =
  "the snapshot withholds env, commands and the like. To see a change to them, take and read it with the same BERTH_SNAPSHOT_KEY";
