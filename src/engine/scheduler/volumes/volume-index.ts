import type { Cluster } from "../../cluster/cluster.js";
import { SetIndex } from "../../cluster/set-index.js";
import { classNameOf, VOLUME, type PersistentVolume, type VolumeClaim } from "../../kube/storage.js";

const claimKey = (namespace = "", name = ""): string => `claim ${namespace}/${name}`;

function standingOf(volume: PersistentVolume): string {
  const { claimRef } = volume.spec ?? {};
  return claimRef ? claimKey(claimRef.namespace, claimRef.name) : `free ${classNameOf(volume) ?? ""}`;
}

function indexVolumes(cluster: Cluster): SetIndex<string, PersistentVolume> {
  const index = new SetIndex<string, PersistentVolume>();
  for (const volume of cluster.objects.list<PersistentVolume>(VOLUME)) {
    index.update(standingOf(volume), volume, 1);
    index.update(`class ${classNameOf(volume) ?? ""}`, volume, 1);
  }
  return index;
}

const lookUp = (cluster: Cluster, key: string): ReadonlySet<PersistentVolume> =>
  cluster.derived(indexVolumes, [VOLUME]).get(key);

export function unclaimedVolumes(cluster: Cluster, className: string): ReadonlySet<PersistentVolume> {
  return lookUp(cluster, `free ${className}`);
}

export function volumesOfClass(cluster: Cluster, className: string): ReadonlySet<PersistentVolume> {
  return lookUp(cluster, `class ${className}`);
}

/** Those whose `claimRef` names this claim, and not an earlier one of the same name. */
export function volumesReservedFor(cluster: Cluster, { metadata }: VolumeClaim): PersistentVolume[] {
  return [...lookUp(cluster, claimKey(metadata.namespace, metadata.name))].filter(
    ({ spec }) => !spec?.claimRef?.uid || spec.claimRef.uid === metadata.uid,
  );
}
