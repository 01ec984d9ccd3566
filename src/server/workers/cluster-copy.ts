// How a cluster travels between processes.
import { deserialize, serialize } from "node:v8";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import type { Change, Cluster } from "../../engine/cluster/cluster.js";
import type { PodShape } from "../../engine/cluster/pod-shape.js";
import type { ControlPlaneConfig } from "../../kube/control-plane-config.js";
import { contentsOf } from "../../session/watch/mirror.js";
import { sourceOf } from "../../session/watch/shape-table.js";
import { memoized } from "../../util/memo.js";

/** Some changes, compressed or not. A pod's shape is only its source: the worker shapes it again. */
export type Batch = Change[] | Uint8Array;

export interface ClusterCopy {
  controlPlane: ControlPlaneConfig;
  kinds: ReadonlySet<string>;
  batches: Iterable<Batch>;
}

/** Small enough that copying one holds the main thread for a few milliseconds. */
const CHANGES_PER_BATCH = 500;

export function* batchesOf(changes: readonly Change[]): Generator<Change[]> {
  for (let start = 0; start < changes.length; start += CHANGES_PER_BATCH) {
    const portable = memoized((shape: PodShape) => sourceOf(shape) as PodShape);
    yield changes
      .slice(start, start + CHANGES_PER_BATCH)
      .map((it) => (it.type === "put-pod" ? { ...it, pod: { ...it.pod, shape: portable(it.pod.shape) } } : it));
  }
}

/** The cluster as it is now. Its batches can be read once. */
export function copyOf(cluster: Cluster): ClusterCopy {
  // The key has a function, which cannot be sent.
  const controlPlane = { ...cluster.controlPlane, snapshotKey: undefined };
  return { controlPlane, kinds: cluster.capturedKinds, batches: batchesOf([...contentsOf(cluster)]) };
}

/** A copy to keep: it takes a small part of the cluster's memory, and can be read again and again. */
export function packedCopyOf(cluster: Cluster): ClusterCopy {
  const copy = copyOf(cluster);
  // Copied, since zlib returns part of a larger buffer.
  const pack = (batch: Batch): Batch => new Uint8Array(deflateRawSync(serialize(batch), { level: 1 }));
  return { ...copy, batches: Array.from(copy.batches, pack) };
}

export function changesIn(batch: Batch): Change[] {
  return Array.isArray(batch) ? batch : (deserialize(inflateRawSync(batch)) as Change[]);
}
