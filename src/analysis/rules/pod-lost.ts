import { indexesIn, indexOf } from "../../engine/controllers/job-failures.js";
import type { PodEvent } from "../../engine/simulator/pod-events.js";
import type { Job } from "../../kube/workloads.js";
import type { Rule } from "./shared/rule.js";
import { takenBy } from "../state/departures.js";
import { isDeparture } from "../state/history.js";
import { displayId } from "../wording.js";

/** A Job counts a deleted pod as failed even if it never had a node. */
const isPendingPodOfJob = ({ type, pod }: PodEvent): boolean =>
  type === "removed" && !pod.nodeName && pod.shape.owner?.kind === "Job";

export default {
  id: "pod-lost",
  *check({ change, cluster }) {
    for (const [id, { events }] of change?.histories ?? []) {
      const last = events.findLast(
        (it) =>
          (isDeparture(it) || isPendingPodOfJob(it)) && !["deleted", "rolled-out", "scaled-down"].includes(it.reason!),
      );
      if (!last) continue;
      const { owner, ownerId } = last.pod.shape;
      const job = owner?.kind === "Job" ? cluster.objects.withId<Job>(ownerId!) : undefined;
      const failure = job?.status?.conditions?.find(({ type, status }) => type === "Failed" && status === "True");
      const lostIndex =
        job?.spec.backoffLimitPerIndex !== undefined &&
        indexesIn(job.status?.failedIndexes).includes(indexOf(last.pod));
      if (failure || lostIndex) {
        yield {
          severity: "error",
          object: id,
          headline: `${displayId(id)} fails`,
          message: `the Job fails for good: ${last.pod.nodeName ? takenBy([last], "a pod") : "the change deletes a Pending pod"}, and that counts as a failure`,
          details: [
            failure?.reason === "PodFailurePolicy"
              ? "its podFailurePolicy says FailJob"
              : lostIndex
                ? `index ${indexOf(last.pod)} has no retry left under its backoffLimitPerIndex`
                : "it has no retry left under its backoffLimit",
          ],
          path: ["spec"],
        };
      } else if (!owner && (cluster.pods.get(id)?.terminating ?? true)) {
        yield {
          severity: last.reason === "preempted" ? "warning" : "error",
          object: id,
          headline: `${displayId(id)} is lost`,
          message: `${takenBy([last], "the pod")}, and it is lost: no controller creates it again`,
          details: last.reason === "evicted" ? ["without --force, kubectl refuses to drain its node"] : [],
          path: ["metadata"],
        };
      }
    }
  },
} satisfies Rule;
