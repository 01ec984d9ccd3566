import type { Cluster } from "../../cluster/cluster.js";
import { compareText } from "../../kube/meta.js";
import { selects, toSelector } from "../../kube/selector.js";
import {
  capacityBytes,
  classNameOf,
  requestedBytes,
  type PersistentVolume,
  type StorageClass,
  type VolumeClaim,
} from "../../kube/storage.js";
import { volumesReservedFor } from "./volume-index.js";

export function classOf(cluster: Cluster, claim: VolumeClaim): StorageClass | undefined {
  return cluster.objects.get<StorageClass>("StorageClass", undefined, classNameOf(claim) ?? "");
}

/** What even a volume that is reserved for the claim must meet. */
export function canHold(volume: PersistentVolume, claim: VolumeClaim): boolean {
  return (
    !volume.metadata.deletionTimestamp &&
    capacityBytes(volume) >= requestedBytes(claim) &&
    (volume.spec?.volumeMode ?? "Filesystem") === (claim.spec?.volumeMode ?? "Filesystem") &&
    (volume.spec?.volumeAttributesClassName ?? "") === (claim.spec?.volumeAttributesClassName ?? "")
  );
}

export function offersAccessModes(volume: PersistentVolume, claim: VolumeClaim): boolean {
  return (claim.spec?.accessModes ?? []).every((mode) => volume.spec?.accessModes?.includes(mode));
}

export function reservedVolume(cluster: Cluster, claim: VolumeClaim): PersistentVolume | undefined {
  return volumesReservedFor(cluster, claim).find((volume) => canHold(volume, claim));
}

/** Those of the unclaimed volumes that would serve the claim on some node, smallest first. */
export function matchingVolumes(unclaimed: Iterable<PersistentVolume>, claim: VolumeClaim): PersistentVolume[] {
  const selector = toSelector(claim.spec?.selector) ?? [];
  const matches = (volume: PersistentVolume): boolean =>
    // A volume from a manifest has no status yet, and becomes available at once.
    (volume.status?.phase ?? "Available") === "Available" &&
    canHold(volume, claim) &&
    offersAccessModes(volume, claim) &&
    selects(selector, volume.metadata.labels);
  return [...unclaimed]
    .filter(matches)
    .map((volume) => ({ volume, bytes: capacityBytes(volume) }))
    .sort((a, b) => a.bytes - b.bytes || compareText(a.volume.metadata.name, b.volume.metadata.name))
    .map(({ volume }) => volume);
}
