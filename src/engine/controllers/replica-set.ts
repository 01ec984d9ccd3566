import { ownerIdOf } from "../cluster/object-store.js";
import { podsOfWorkload } from "../cluster/ownership.js";
import { DELETION_COST_ANNOTATION } from "../cluster/pod-reader.js";
import { isActive, type Pod } from "../cluster/pod.js";
import { compareText, idOf } from "../../kube/meta.js";
import type { ReplicaSet, ReplicationController } from "../../kube/workloads.js";
import {
  activeCountOf,
  activePodsOf,
  creations,
  removals,
  requestFrom,
  sharedRequest,
  type Controller,
} from "./controller.js";
import { selectorOf } from "./orphans.js";

type Replicated = ReplicaSet | ReplicationController;

export function replicasOf(object: { spec: { replicas?: number } }): number {
  return object.spec.replicas ?? 1;
}

/** Most dispensable first: unplaced, not running, not ready, cheap, doubled up on a node, newest. */
export function deletionOrder(pods: readonly Pod[], related: readonly Pod[]): Pod[] {
  const perNode = new Map<string | undefined, number>();
  for (const { nodeName } of related.filter(isActive)) perNode.set(nodeName, (perNode.get(nodeName) ?? 0) + 1);
  const cost = (pod: Pod): number => Number(pod.annotations?.[DELETION_COST_ANNOTATION]) || 0;
  const progress = (pod: Pod): number =>
    (pod.nodeName ? 1 : 0) + (pod.phase === "Running" ? 1 : 0) + (pod.ready ? 1 : 0);
  return pods.toSorted(
    (a, b) =>
      progress(a) - progress(b) ||
      cost(a) - cost(b) ||
      (perNode.get(b.nodeName) ?? 0) - (perNode.get(a.nodeName) ?? 0) ||
      b.createdAt - a.createdAt ||
      compareText(a.name, b.name),
  );
}

export const replicaSetController: Controller<Replicated> = {
  desired: (_, set) => replicasOf(set),
  currentPods: activePodsOf,
  nextOrder: (_, set) => ({
    request: sharedRequest(set.spec.template, idOf(set), () =>
      requestFrom(set, set.spec.template, {}, selectorOf(set)),
    ),
    name: `${set.metadata.name}-`,
  }),
  sync(cluster, set) {
    const surplus = activeCountOf(cluster, set) - replicasOf(set);
    if (surplus === 0) return [];
    if (surplus < 0) return creations(this.nextOrder(cluster, set), -surplus);
    const parent = ownerIdOf(set);
    const related = parent ? podsOfWorkload(cluster, parent) : [];
    const superseded = related.some((pod) => pod.shape.ownerId !== idOf(set)) || replicasOf(set) === 0;
    return removals(
      deletionOrder(activePodsOf(cluster, set), related).slice(0, surplus),
      superseded && parent ? "rolled-out" : "scaled-down",
    );
  },
};
