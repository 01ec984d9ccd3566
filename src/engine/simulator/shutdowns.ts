import { isActive, isFinished, type Pod } from "../cluster/pod.js";
import { releaseClaims } from "../controllers/claims.js";
import { unplaced } from "../controllers/create-pod.js";
import { afterLosingPod, replacesOnlyFailed } from "../controllers/job-failures.js";
import { controllerFor } from "../controllers/workload.js";
import type { Job } from "../../kube/workloads.js";
import type { PodWriter, Removal } from "./pod-events.js";
import { isHeldByFinalizer, kubeletIsGone, shutdownMatters } from "./pod-life.js";

/** Takes a deleted pod from Terminating to gone. */
export class Shutdowns {
  /** Deleted pods that their kubelets are still stopping. */
  private readonly stopping = new Set<string>();

  constructor(private readonly writer: PodWriter) {}

  isStopping({ id }: Pod): boolean {
    return this.stopping.has(id);
  }

  begin(pod: Pod, reason: Removal, force: boolean): void {
    const { cluster } = this.writer;
    const { owner, ownerId } = pod.shape;
    if (isHeldByFinalizer(pod) && reason !== "preempted") return;
    const node = cluster.nodeOf(pod);
    const isStuck = !force && kubeletIsGone(node);
    if (owner?.kind === "Job" && !["scaled-down", "deleted"].includes(reason)) this.chargeJob(pod, reason, isStuck);
    const unmodelled =
      owner && owner.kind !== "Node" && !(controllerFor(owner.kind) && cluster.objects.withId(ownerId!));
    const comesBack =
      unmodelled && reason !== "deleted" && isActive(pod) && (!pod.pinnedTo || cluster.node(pod.pinnedTo));
    if (comesBack) {
      this.writer.apply({ type: "delete-pod", id: pod.id });
      return this.writer.apply({ type: "put-pod", pod: { ...unplaced(pod), simulated: true, status: undefined } });
    }
    const isSlow = node && !force && !pod.terminating && reason !== "deleted" && shutdownMatters(cluster, pod);
    if (!isStuck && !isSlow) return this.reap(pod);
    if (!isStuck) this.stopping.add(pod.id);
    // Its finalizers are assumed to be removed, and the event keeps their names.
    this.writer.apply({ type: "put-pod", pod: { ...pod, ready: false, terminating: true, finalizers: undefined } });
  }

  private chargeJob(pod: Pod, reason: Removal, isStuck: boolean): void {
    const job = this.writer.cluster.objects.withId<Job>(pod.shape.ownerId!);
    if (!job || isFinished(pod) || this.stopping.has(pod.id)) return;
    if (replacesOnlyFailed(job) ? !isStuck : !pod.terminating)
      this.writer.apply({ type: "put", object: afterLosingPod(job, pod, reason !== "restarted") });
  }

  /** The pod is gone from the API. */
  reap(pod: Pod): void {
    this.stopping.delete(pod.id);
    for (const change of releaseClaims(this.writer.cluster, pod)) this.writer.apply(change);
    this.writer.apply({ type: "delete-pod", id: pod.id });
  }

  finish(): void {
    for (const id of this.stopping) {
      const pod = this.writer.cluster.pods.get(id);
      if (pod?.terminating) this.reap(pod);
    }
    this.stopping.clear();
  }
}
