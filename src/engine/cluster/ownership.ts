import { idOf } from "../kube/meta.js";
import { isDeclaredWorkload, templatePathOf } from "../kube/workloads.js";
import type { Cluster } from "./cluster.js";
import { ownerIdOf } from "./object-store.js";
import type { Pod } from "./pod.js";

/** The id of the object that a user edits to change this pod: its Deployment, say, or the bare pod itself. */
export function workloadIdOf(cluster: Cluster, pod: Pod): string {
  const { owner, ownerId } = pod.shape;
  if (ownerId === undefined || owner?.kind === "Node") return pod.id;
  const parentOf = (id: string): string | undefined => {
    const object = cluster.objects.withId(id);
    const parentId = object && ownerIdOf(object);
    const parent = parentId === undefined ? undefined : cluster.objects.withId(parentId);
    return parent && templatePathOf(parent) ? parentId : undefined;
  };
  const parentId = parentOf(ownerId);
  // An operator's object can stand above a Deployment.
  return parentId === undefined ? ownerId : (parentOf(parentId) ?? parentId);
}

/** A workload's pods of every revision, finished and terminating ones too. */
export function podsOfWorkload(cluster: Cluster, id: string): Pod[] {
  const bare = cluster.pods.get(id);
  if (bare) return [bare];
  const under = (owner: string, kinds: readonly string[]): string[] =>
    kinds.flatMap((kind) => cluster.objects.ownedBy(owner, kind)).map(idOf);
  const object = cluster.objects.withId(id);
  const tops = object && isDeclaredWorkload(object) ? [id, ...under(id, ["Deployment", "StatefulSet"])] : [id];
  const owners = tops.flatMap((top) => [top, ...under(top, ["ReplicaSet", "Job", "ReplicationController"])]);
  return owners.flatMap((owner) => [...cluster.pods.ownedBy(owner)]);
}
