import type { PodShape } from "../engine/cluster/pod-shape.js";
import type { Pod } from "../engine/cluster/pod.js";
import { decide, tryPreemption } from "../engine/scheduler/decide.js";
import { representsItsShape } from "../engine/scheduler/placer.js";
import { CompiledPod } from "../engine/scheduler/compiled-pod.js";
import type { SchedulerCache } from "./scheduler-cache.js";
import { rootCause } from "./events/root-cause.js";
import { triggersOf } from "./queueing-hints.js";
import type { Unscheduled } from "./writes/pod-status.js";

/** Why a pod cannot be scheduled now, and what to do with it. */
export interface Refusal {
  /** Undefined for a pod that kube-scheduler holds at PreEnqueue, where it writes no condition. */
  why: Unscheduled | undefined;
  triggers: string[];
  /** The pod's preemption victims are still terminating. */
  keepsNomination: boolean;
  /** Claims that were allocated earlier restrict the pod to nodes where it does not fit. */
  freesDevices: boolean;
  /** Call it before the cluster changes. */
  rootCause?: () => string;
}

export function refusalOf({ cluster }: SchedulerCache, pod: Pod): Refusal {
  const { verdict, compiled, message, freesDevices = false } = decide(cluster, pod);
  const triggers = triggersOf(compiled);
  if (verdict === "unknown") {
    const message = `berth cannot tell where this pod fits, so it binds it nowhere: ${compiled.doubts.join("; ")}`;
    return { why: { reason: "SchedulerError", message }, triggers, keepsNomination: false, freesDevices: false };
  }
  const keepsNomination = pod.nominatedNode !== undefined && Boolean(tryPreemption(compiled, [])?.ineligible);
  let cause: string | undefined;
  const explain = (): string => (cause ??= rootCause(pod.pinnedTo ? new CompiledPod(cluster, pod) : compiled));
  return {
    why: message === undefined ? undefined : { reason: "Unschedulable", message },
    triggers,
    keepsNomination,
    freesDevices,
    rootCause: verdict === "preempts" || keepsNomination ? undefined : explain,
  };
}

/** Computing a refusal visits every node, so replicas share one until the cluster changes. */
export class Refusals {
  private readonly known = new Map<PodShape, Refusal>();
  private epoch = -1;

  constructor(private readonly cache: SchedulerCache) {}

  /** The cached refusal of another replica of this pod, if it is still valid. */
  shared(pod: Pod): Refusal | undefined {
    if (this.epoch !== this.cache.epoch) this.known.clear();
    this.epoch = this.cache.epoch;
    return representsItsShape(pod) ? this.known.get(pod.shape) : undefined;
  }

  /** For a pod that fits nowhere, or whose verdict is `unknown`. */
  of(pod: Pod): Refusal {
    const refusal = this.shared(pod) ?? refusalOf(this.cache, pod);
    if (representsItsShape(pod)) this.known.set(pod.shape, refusal);
    return refusal;
  }
}
