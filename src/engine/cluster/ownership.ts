import { objectId } from "../kube/meta.js";
import { templatePathOf } from "../kube/workloads.js";
import type { Cluster } from "./cluster.js";
import { ownerIdOf } from "./object-store.js";
import type { Pod } from "./pod.js";

/** The id of the object that a user edits to change this pod: its Deployment, say, or the bare pod itself. */
export function workloadIdOf(cluster: Cluster, pod: Pod): string {
  const { owner, ownerId } = pod.shape;
  if (ownerId === undefined || owner?.kind === "Node") return pod.id;
  const object = cluster.objects.withId(ownerId);
  const parentId = object && ownerIdOf(object);
  const parent = parentId === undefined ? undefined : cluster.objects.withId(parentId);
  return parent && templatePathOf(parent.kind) ? parentId! : ownerId;
}

/** A workload's pods of every revision, finished and terminating ones too. */
export function podsOfWorkload(cluster: Cluster, id: string): Pod[] {
  const bare = cluster.pods.get(id);
  if (bare) return [bare];
  const children = [...cluster.objects.ownedBy(id, "ReplicaSet"), ...cluster.objects.ownedBy(id, "Job")];
  const owners = [id, ...children.map(({ kind, metadata }) => objectId(kind, metadata.namespace, metadata.name))];
  return owners.flatMap((owner) => [...cluster.pods.ownedBy(owner)]);
}
