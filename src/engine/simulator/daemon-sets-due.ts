import { idOf } from "../../kube/meta.js";
import type { DaemonSet } from "../../kube/workloads.js";
import type { Cluster } from "../cluster/cluster.js";
import { isActive } from "../cluster/pod.js";
import { daemonTargets } from "../controllers/daemon-targets.js";

/** Whether a DaemonSet's pods on these nodes are no longer what it wants. That spares a sync, which looks at every node. */
export function isOffOn(cluster: Cluster, nodeNames: ReadonlySet<string>): (set: DaemonSet) => boolean {
  const waiting = cluster.pods.waiting.filter(({ pinnedTo }) => pinnedTo && nodeNames.has(pinnedTo));
  const served = new Set(
    [...waiting, ...[...nodeNames].flatMap((name) => cluster.boundTo(name))]
      .filter((pod) => isActive(pod) && pod.shape.owner?.kind === "DaemonSet")
      .map((pod) => `${pod.shape.ownerId} ${pod.nodeName ?? pod.pinnedTo}`),
  );
  return (set) => {
    const { wants } = daemonTargets(cluster, set);
    return [...nodeNames].some(
      (name) => served.has(`${idOf(set)} ${name}`) !== Boolean(cluster.node(name) && wants(cluster.node(name)!)),
    );
  };
}
