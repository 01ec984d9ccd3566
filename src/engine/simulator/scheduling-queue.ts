// The order of pkg/scheduler/backend/queue/scheduling_queue.go.
import { compareText } from "../../kube/meta.js";
import { hashText } from "../../util/hash.js";
import type { Cluster } from "../cluster/cluster.js";
import { SIMULATED_EPOCH, type Pod } from "../cluster/pod.js";
import { unschedulableShapes } from "../scheduler/unschedulable-cache.js";

/** The waiting pods that are worth a try, in the order in which they get it. */
export function schedulingQueue(cluster: Cluster, seed: number): Pod[] {
  // As in the real queue, a pod that found no place waits for an event that could help, and rejoins behind the others.
  const isUnschedulable = unschedulableShapes(cluster);
  const entries = cluster.pods
    .waitingOf((shape) => !isUnschedulable(shape))
    .map((pod) => ({
      pod,
      // The kubelet gets a pod with nodeName at once; it waits in no queue.
      queued: Number(!pod.shape.spec.nodeName),
      priority: pod.shape.priority,
      // Controllers create pods side by side, so which of them is first in the queue is chance too.
      turn: seed !== 0 && pod.simulated ? SIMULATED_EPOCH + hashText(pod.id, seed) : pod.createdAt,
    }));
  return entries
    .sort(
      (a, b) => a.queued - b.queued || b.priority - a.priority || a.turn - b.turn || compareText(a.pod.id, b.pod.id),
    )
    .map(({ pod }) => pod);
}
