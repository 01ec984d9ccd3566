import { kindInfo } from "../../kube/kinds.js";
import { compareText, idOf } from "../../kube/meta.js";
import { customResourceOf } from "../../kube/workload-kinds/custom-resources.js";
import { isOperated } from "../../kube/workloads.js";
import type { Cluster } from "../cluster/cluster.js";
import { topOwnerOf, workloadIdAbove, workloadIdOf } from "../cluster/ownership.js";
import { isActive } from "../cluster/pod.js";
import { admissionOf } from "../queues/admissions.js";
import { STAND_IN } from "./operators/stand-in.js";
import { surveyOf } from "./survey.js";
import { controllersOf, findWorkload, workloadOf, type Workload } from "./workload.js";

/** The ids of all workloads but those that the survey found at rest. Some may be of no workload. */
export function restlessWorkloadIds(cluster: Cluster): Set<string> {
  const ids = new Set<string>();
  const { atRest, others, otherOwners } = surveyOf(cluster);
  for (const { id, object } of others) {
    const labels = workloadOf(object).template?.metadata?.labels;
    ids.add(workloadIdAbove(cluster, id, object.metadata.namespace!, labels));
  }
  for (const kind of cluster.capturedKinds) {
    for (const object of kindInfo(kind) ? [] : cluster.objects.list(kind)) {
      // A job that has ended is no workload. One that runs is found by its pods, and one that waits by its queue.
      const { runsToCompletion, onDemand } = customResourceOf(object)?.form ?? {};
      if (isOperated(object) && (!runsToCompletion || onDemand || admissionOf(cluster, object)?.hold))
        ids.add(topOwnerOf(cluster, idOf(object)));
    }
  }
  const loose = otherOwners.flatMap((id) => [...cluster.pods.groupsOwnedBy(id)]);
  for (const group of cluster.pods.groups()) if (!group.shape.ownerId) loose.push(group);
  for (const group of loose) for (const pod of group.pods) if (isActive(pod)) ids.add(workloadIdOf(cluster, pod));
  for (const id of ids) if (atRest.has(id)) ids.delete(id);
  return ids;
}

/** By id. A Deployment's ReplicaSets and a CronJob's Jobs are part of it, and finished pods are nobody's. */
export function listWorkloads(cluster: Cluster): Workload[] {
  const ids = [...surveyOf(cluster).atRest.keys(), ...restlessWorkloadIds(cluster)];
  return ids.sort(compareText).flatMap((id) => findWorkload(cluster, id) ?? []);
}

/** What a user can name: the workloads, and the StatefulSets, Deployments and Jobs that operators made for them. */
export function listTargets(cluster: Cluster): Workload[] {
  return listWorkloads(cluster).flatMap((workload) => [
    workload,
    ...(workload.podSet ? controllersOf(cluster, workload) : [])
      .filter(({ kind }) => kind !== STAND_IN)
      .map(workloadOf),
  ]);
}
