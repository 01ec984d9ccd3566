// The order of pkg/scheduler/backend/queue/scheduling_queue.go.
import { compareText } from "../../kube/meta.js";
import { hashText } from "../../util/hash.js";
import type { Cluster } from "../cluster/cluster.js";
import { SIMULATED_EPOCH, type Pod } from "../cluster/pod.js";
import { unschedulableShapes } from "../scheduler/unschedulable-cache.js";
import type { PodShape } from "../cluster/pod-shape.js";
import { memoized } from "../../util/memo.js";

/** The waiting pods that are worth a try, in the order in which they get it. */
export function schedulingQueue(cluster: Cluster, seed: number): Pod[] {
  // As in the real queue, a pod that found no place waits for an event that could help, and rejoins behind the others.
  const isUnschedulable = unschedulableShapes(cluster);
  const pods = cluster.pods.waitingOf((shape) => !isUnschedulable(shape));
  // Controllers create pods side by side, so which of them is first in the queue is chance too.
  const drawn = seed !== 0 && memoized((pod: Pod) => SIMULATED_EPOCH + hashText(pod.id, seed), Infinity);
  const turnOf = (pod: Pod): number => (drawn && pod.simulated ? drawn(pod) : pod.createdAt);
  return pods.sort((a, b) => compareShapes(a.shape, b.shape) || turnOf(a) - turnOf(b) || compareText(a.id, b.id));
}

/** The kubelet gets a pod with nodeName at once; it waits in no queue. */
function compareShapes(a: PodShape, b: PodShape): number {
  return a === b ? 0 : Number(!a.spec.nodeName) - Number(!b.spec.nodeName) || b.priority - a.priority;
}
