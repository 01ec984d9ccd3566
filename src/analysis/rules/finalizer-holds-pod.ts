import { podsOfWorkload } from "../../engine/cluster/ownership.js";
import type { PodEvent } from "../../engine/simulator/pod-events.js";
import { traitsOf } from "../../kube/workload-kinds/index.js";
import { groupBy } from "../../util/group-by.js";
import type { Violation } from "../finding.js";
import { listOf, namesWith } from "../wording.js";
import type { CheckContext } from "./shared/context.js";
import type { Rule } from "./shared/rule.js";

const keepsItsName = ({ pod }: PodEvent): boolean => traitsOf(pod.shape.owner?.kind).stableIdentity === true;

/** By workload, the deleted pods with a finalizer that a drain or a controller has to wait for. */
function awaited({ events }: CheckContext): Map<string, PodEvent[]> {
  const held = events.filter(
    (it) =>
      it.type === "removed" &&
      it.pod.finalizers &&
      it.reason !== "deleted" &&
      (it.reason === "evicted" || keepsItsName(it)),
  );
  return groupBy(held, ({ workloadId }) => workloadId);
}

const finalizersOf = (events: PodEvent[]): string => listOf([...new Set(events.flatMap(({ pod }) => pod.finalizers!))]);

/** Pods that were deleted before the cluster was read, and are still there. */
function* alreadyHeld({ cluster, subjects, events }: CheckContext): Iterable<Violation> {
  if (!cluster.pods.unsettled().some(({ terminating, finalizers }) => terminating && finalizers)) return;
  const deletedNow = new Set(events.map(({ pod }) => pod.id));
  for (const { workload } of subjects) {
    const pods = podsOfWorkload(cluster, workload.id).filter(
      ({ id, terminating, finalizers }) => terminating && finalizers && !deletedNow.has(id),
    );
    if (pods.length === 0) continue;
    const finalizers = listOf([...new Set(pods.flatMap((pod) => pod.finalizers!))]);
    yield {
      severity: "warning",
      object: workload.id,
      message: `${namesWith(pods, "is", "are")} Terminating, held by the finalizer ${finalizers}`,
      details: ["a drain of the node does not end until a controller removes it"],
      path: ["metadata", "name"],
    };
  }
}

export default {
  id: "finalizer-holds-pod",
  yieldsTo: ["rollout-held"],
  *check(context) {
    yield* alreadyHeld(context);
    for (const [object, events] of awaited(context)) {
      const pods = events.map(({ pod }) => pod);
      yield {
        severity: "warning",
        object,
        message: `${namesWith(pods, "stays", "stay")} Terminating until a controller removes the finalizer ${finalizersOf(events)}`,
        details: [
          ...(events.some(({ reason }) => reason === "evicted") ? ["until then the drain does not end"] : []),
          ...(events.some(keepsItsName) ? ["until then the StatefulSet cannot create the pod again"] : []),
          "the counts assume that it is removed",
        ],
        path: ["metadata"],
      };
    }
  },
  *unchecked(context) {
    for (const [object, events] of awaited(context)) {
      const reason = `berth cannot tell whether anything removes the finalizer ${finalizersOf(events)} from its pods`;
      yield { object, reason, remedy: "make sure that the finalizer's controller is running" };
    }
  },
} satisfies Rule;
