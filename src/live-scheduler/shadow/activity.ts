import type { Cluster } from "../../engine/cluster/cluster.js";
import type { Pod } from "../../engine/cluster/pod.js";
import type { ClusterEvent } from "../../session/watch/cluster-watch.js";
import { isServed } from "../scheduler-cache.js";
import { POD_REMOVED, triggersFiredBy } from "../queueing-hints.js";

/**
 * When each part of the cluster last changed, by `performance.now()`. After a recent change, the other scheduler may
 * have seen a different state than berth.
 */
export class Activity {
  /** The last change to an object other than a pod. */
  objects = -Infinity;
  /** The last time that a pod came to a node or left one. */
  pods = -Infinity;
  /** Like `pods`, without the bindings of the shadowed scheduler. */
  externalPods = -Infinity;
  private everything = -Infinity;
  private readonly nodes = new Map<string, number>();
  private readonly loads = new Map<string, number>();

  /** Treats everything as changed just now, after a gap in the watch. */
  reset(): void {
    this.everything = this.objects = this.pods = this.externalPods = performance.now();
  }

  /** The last change to the Node object. */
  ofNode(name: string): number {
    return Math.max(this.everything, this.nodes.get(name) ?? -Infinity);
  }

  /** The last change to the Node object or to the pods on it. */
  onNode(name: string): number {
    return Math.max(this.ofNode(name), this.loads.get(name) ?? -Infinity);
  }

  note(cluster: Cluster, { change, before, object }: ClusterEvent): void {
    const now = performance.now();
    if (change.type === "put" || change.type === "delete") {
      this.objects = now;
      if (object.kind !== "Node") return;
      if (change.type === "put") this.nodes.set(object.metadata.name, now);
      else for (const times of [this.nodes, this.loads]) times.delete(object.metadata.name);
      return;
    }
    const [was, pod] = [before as Pod | undefined, change.type === "put-pod" ? change.pod : undefined];
    const fired = triggersFiredBy(was, pod);
    if (fired.length === 0) return;
    this.pods = now;
    const isOwnBinding = was && pod?.nodeName && !fired.includes(POD_REMOVED) && isServed(cluster, was);
    if (!isOwnBinding) this.externalPods = now;
    for (const name of [was?.nodeName, was?.nominatedNode, pod?.nodeName, pod?.nominatedNode])
      if (cluster.node(name)) this.loads.set(name!, now);
  }
}
