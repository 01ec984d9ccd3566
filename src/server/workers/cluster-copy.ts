// How a cluster travels between processes.
import { deserialize, serialize } from "node:v8";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Change, Cluster } from "../../engine/cluster/cluster.js";
import type { PodShape } from "../../engine/cluster/pod-shape.js";
import type { ControlPlaneConfig } from "../../kube/control-plane-config.js";
import { contentsOf } from "../../session/watch/mirror.js";
import { sourceOf } from "../../session/watch/shape-table.js";
import { memoized } from "../../util/memo.js";
import { idOf } from "../../kube/meta.js";

/** Some changes, compressed. */
export interface Packed {
  bytes: Uint8Array;
  /** The ids whose changes no longer hold. */
  outdated: string[];
}

/** A pod's shape is only its source: the worker shapes it again. */
export type Batch = Change[] | Packed;

export interface ClusterCopy {
  controlPlane: ControlPlaneConfig;
  kinds: ReadonlySet<string>;
  batches: Batch[];
}

/** Small enough that copying one holds the main thread for a few milliseconds. */
const CHANGES_PER_BATCH = 500;

export const idOfChange = (change: Change): string =>
  change.type === "put" ? idOf(change.object) : change.type === "put-pod" ? change.pod.id : change.id;

export function portable(changes: readonly Change[]): Change[] {
  const shapeOf = memoized((shape: PodShape) => sourceOf(shape) as PodShape);
  return changes.map((it) =>
    it.type === "put-pod" ? { ...it, pod: { ...it.pod, shape: shapeOf(it.pod.shape) } } : it,
  );
}

export function* batchesOf(changes: readonly Change[]): Generator<Change[]> {
  for (let start = 0; start < changes.length; start += CHANGES_PER_BATCH)
    yield portable(changes.slice(start, start + CHANGES_PER_BATCH));
}

export function pack(batch: Change[]): Packed {
  // Copied, since zlib returns part of a larger buffer.
  return { bytes: new Uint8Array(deflateRawSync(serialize(batch), { level: 1 })), outdated: [] };
}

export function changesIn(batch: Batch): Change[] {
  if (Array.isArray(batch)) return batch;
  const changes = deserialize(inflateRawSync(batch.bytes)) as Change[];
  return batch.outdated.length > 0 ? changes.filter((it) => !batch.outdated.includes(idOfChange(it))) : changes;
}

export function copyWith(controlPlane: ControlPlaneConfig, kinds: ReadonlySet<string>, batches: Batch[]): ClusterCopy {
  // The key has a function, which cannot be sent.
  return { controlPlane: { ...controlPlane, snapshotKey: undefined }, kinds, batches };
}

/** The cluster as it is now, in a small part of its memory. */
export function packedCopyOf(cluster: Cluster): ClusterCopy {
  return copyWith(cluster.controlPlane, cluster.capturedKinds, Array.from(batchesOf([...contentsOf(cluster)]), pack));
}
