import type { Change, Cluster } from "../cluster/cluster.js";
import type { Pod } from "../cluster/pod.js";
import type { RemovalReason } from "../controllers/controller.js";

export type Removal = RemovalReason | "preempted" | "taint" | "node-gone" | "evicted" | "deleted" | "restarted";

export interface PodEvent {
  /** `unreachable`: its node stopped answering. */
  type: "placed" | "removed" | "unreachable";
  /** With its node, and as it was before it was removed. */
  pod: Pod;
  workloadId: string;
  /** Virtual seconds since the start. */
  time: number;
  reason?: Removal;
  /** The taint, or the id of the pod that preempted. */
  cause?: string;
  /** How many nodes were equally good. */
  ties?: number;
  /** How many nodes would have taken it without preemption. */
  feasible?: number;
}

/** The simulator as its parts see it. */
export interface PodWriter {
  readonly cluster: Cluster;
  /** Of all that were applied. */
  readonly changes: number;
  apply(change: Change): void;
  record(type: PodEvent["type"], pod: Pod, facts?: Partial<PodEvent>): void;
  removePod(pod: Pod, reason: Removal, cause?: string): void;
}
