import { podsOfWorkload } from "../../engine/cluster/ownership.js";
import { obstacleMessage } from "../../engine/scheduler/gangs/plan-gang.js";
import { listOf, namesOf, namesWith } from "../wording.js";
import type { WorkloadState } from "./workload-state.js";
import { blockedGangOf } from "./gang-state.js";
import { nearestBlockers } from "./nearest-blockers.js";
import { isHeldByFinalizer } from "../../engine/simulator/pod-life.js";

/** Why a workload has fewer ready pods than it wants, the most important reason first. */
export function shortfallReasons(outcome: WorkloadState): string[] {
  const { cluster, workload, pending, placed, old, refusal } = outcome;
  if (outcome.neverSettles)
    return ["a loop that never settles: its controller deletes and creates the same pods for ever"];
  const { deletionTimestamp, finalizers = [] } = workload.object?.metadata ?? {};
  if (deletionTimestamp && finalizers.length > 0 && !workload.traits.bare)
    return [`the live object is being deleted and creates no pods; it waits for the finalizer ${listOf(finalizers)}`];
  const all = podsOfWorkload(cluster, workload.id);
  if (workload.traits.bare && all.length === 0 && refusal.length === 0)
    return ["it has no controller to create it again"];
  const nodesOf = (pods: typeof all): { name: string }[] => pods.map(({ nodeName }) => ({ name: nodeName! }));
  const onDeadNode = all.filter((pod) => cluster.nodeOf(pod)?.ready === false);
  const stuck = workload.traits.stableIdentity ? onDeadNode.filter(({ terminating }) => terminating) : [];
  const finalized = workload.traits.stableIdentity
    ? all.filter((pod) => isHeldByFinalizer(pod) && !stuck.includes(pod))
    : [];
  const staying = workload.traits.onePerNode ? [] : onDeadNode.filter(({ terminating }) => !terminating);
  const unready = [...placed, ...old].filter((pod) => !pod.ready && pod.nodeName && !onDeadNode.includes(pod));
  const compiled = pending.length > 0 ? outcome.compiled : undefined;
  const gang = pending[0] && blockedGangOf(cluster, pending[0]);
  return [
    ...refusal.map(({ message }) => message),
    ...(gang ? [obstacleMessage(gang, gang.obstacle)] : []),
    ...(compiled?.gated ? ["its pods are gated"] : compiled ? nearestBlockers(compiled) : []),
    ...(compiled && cluster.nodes.length === 0 ? ["no node is left"] : []),
    ...(stuck.length > 0
      ? [
          `${namesWith(stuck, "stays", "stay")} Terminating on ${namesOf(nodesOf(stuck))}, and a StatefulSet waits until its pod is gone`,
        ]
      : []),
    ...(finalized.length > 0
      ? [
          `${namesWith(finalized, "stays", "stay")} Terminating until the finalizer ${finalized[0]!.finalizers![0]} is removed, and a StatefulSet waits until its pod is gone`,
        ]
      : []),
    ...(staying.length > 0 ? [`nothing evicts ${namesOf(staying)} from ${namesOf(nodesOf(staying))}`] : []),
    ...(unready.length > 0 ? [`${namesWith(unready, "is", "are")} not ready, and berth assumes no recovery`] : []),
  ];
}
