import type { Pod } from "../../engine/cluster/pod.js";
import type { ClusterEvent } from "../../session/watch/cluster-watch.js";
import { shapeKeyOf } from "../../session/watch/shape-table.js";

/** What must be checked again. */
export interface Touched {
  all: boolean;
  namespaces: Set<string>;
  /** Room was taken or freed, which bears on Pending pods in any namespace. */
  room: boolean;
}

export const untouched = (): Touched => ({ all: false, namespaces: new Set(), room: false });

const POD_FIELDS = ["nodeName", "nominatedNode", "phase", "ready", "terminating"] as const;

export function touch(touched: Touched, { change, before, object }: ClusterEvent): void {
  const { namespace } = object.metadata;
  if (object.kind === "Pod") {
    const [old, pod] = [before as Pod | undefined, change.type === "put-pod" ? change.pod : undefined];
    const isSameShape = old && pod && shapeKeyOf(old.shape) === shapeKeyOf(pod.shape);
    // The status of a pod that is not ready says why, so there any change counts.
    if (isSameShape && pod.ready && POD_FIELDS.every((field) => old[field] === pod[field])) return;
    touched.room ||= !isSameShape || old.nodeName !== pod.nodeName || old.phase !== pod.phase;
  }
  // A policy also decides what other namespaces can reach.
  if (namespace === undefined || object.kind.endsWith("NetworkPolicy")) touched.all = true;
  else touched.namespaces.add(namespace);
}
