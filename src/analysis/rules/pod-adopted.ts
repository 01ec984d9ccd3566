import type { Cluster } from "../../engine/cluster/cluster.js";
import { workloadIdOf } from "../../engine/cluster/ownership.js";
import { replicasOf } from "../../engine/controllers/replica-set.js";
import { controllerOf, idOf } from "../../kube/meta.js";
import type { ReplicaSet } from "../../kube/workloads.js";
import type { Violation } from "../finding.js";
import { displayId } from "../wording.js";
import type { Rule } from "./shared/rule.js";

/** A Deployment takes a ReplicaSet for one of its revisions, and scales it as such. */
function adoptedReplicaSet(cluster: Cluster, submitted: ReplicaSet): Violation[] {
  const id = idOf(submitted);
  const [ownerId, stored] = [cluster.objects.ownerOf(id), cluster.objects.withId<ReplicaSet>(id)];
  if (!ownerId || !stored || controllerOf(submitted.metadata)) return [];
  return [
    {
      severity: replicasOf(stored) < replicasOf(submitted) ? "error" : "warning",
      object: id,
      message: `${displayId(ownerId, submitted.metadata.namespace)} adopts it with its pods, and scales it to ${replicasOf(stored)}`,
      details: ["a Deployment takes every ReplicaSet that its selector matches and that has no other controller"],
      path: ["metadata", "labels"],
    },
  ];
}

export default {
  id: "pod-adopted",
  role: "cause",
  *check({ applied, simulator, cluster }) {
    const adopters = new Map(simulator.adoptions);
    for (const { id, object } of applied) {
      if (object.kind === "ReplicaSet") yield* adoptedReplicaSet(cluster, object as ReplicaSet);
      const ownerId = adopters.get(id);
      if (!ownerId) continue;
      const pod = cluster.pods.get(id);
      const isDeleted = !pod?.object || pod.terminating;
      const owner = displayId(pod ? workloadIdOf(cluster, pod) : ownerId, object.metadata.namespace);
      yield {
        severity: isDeleted ? "error" : "warning",
        object: id,
        message: `${owner} adopts the pod, and ${isDeleted ? "deletes it as one too many" : "counts it as one of its own"}`,
        details: ["a controller takes every pod that its selector matches and that has no other controller"],
        path: ["metadata", "labels"],
      };
    }
  },
} satisfies Rule;
