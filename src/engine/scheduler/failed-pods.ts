import type { Cluster } from "../cluster/cluster.js";
import { ownerIdOf } from "../cluster/object-store.js";
import { hasOwnClaims, type PodShape } from "../cluster/pod-shape.js";
import type { Pod } from "../cluster/pod.js";
import type { ResourceClaim } from "../../kube/devices.js";
import type { VolumeClaim } from "../../kube/storage.js";
import { deviceClaimsOf } from "./devices/pod-claims.js";
import { claimsOf } from "./volumes/pod-volumes.js";
import { volumesReservedFor } from "./volumes/volume-index.js";
import { volumeUse } from "./volumes/volume-use.js";

const texts = new WeakMap<object, string>();

/** All that the scheduler reads of a claim but its name and its owner. */
function textOf(claim: VolumeClaim | ResourceClaim): string {
  const { spec, status, metadata } = claim;
  if (!texts.has(claim))
    texts.set(claim, JSON.stringify([spec, status, metadata.annotations, metadata.deletionTimestamp]));
  return texts.get(claim)!;
}

/** Equal for pods of one shape that get the same answer. Undefined if the pod is like no other. */
function likenessOf(cluster: Cluster, pod: Pod): string | undefined {
  if (pod.pinnedTo || pod.nominatedNode) return undefined;
  if (!hasOwnClaims(pod.shape)) return "";
  let likeness = "";
  for (const { id, ephemeral, uses, claim } of claimsOf(cluster, pod)) {
    if (!ephemeral) continue;
    if (!claim || uses > 1 || ownerIdOf(claim) !== pod.id || claim.spec?.volumeName) return undefined;
    if (volumesReservedFor(cluster, claim).length + volumeUse(cluster).usersOf(id).size > 0) return undefined;
    likeness += textOf(claim);
  }
  for (const { entry, generated, claim } of deviceClaimsOf(cluster, pod)) {
    if (!generated) continue;
    if (!claim || ownerIdOf(claim) !== pod.id) return undefined;
    likeness += entry + textOf(claim);
  }
  return likeness;
}

/** The pods that found no node since the cluster last changed. Their replicas need no try. */
export class FailedPods {
  private readonly byShape = new Map<PodShape, Set<string>>();

  constructor(private readonly cluster: Cluster) {}

  add(pod: Pod): void {
    const likeness = likenessOf(this.cluster, pod);
    if (likeness !== undefined) this.byShape.set(pod.shape, (this.byShape.get(pod.shape) ?? new Set()).add(likeness));
  }

  hasOneLike(pod: Pod): boolean {
    const failed = this.byShape.get(pod.shape);
    const likeness = failed && likenessOf(this.cluster, pod);
    return likeness !== undefined && failed!.has(likeness);
  }

  /** Call it when the cluster changes. */
  clear(): void {
    if (this.byShape.size > 0) this.byShape.clear();
  }
}
