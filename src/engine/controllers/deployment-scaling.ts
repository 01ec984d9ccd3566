// How a Deployment shares a change of replicas among its ReplicaSets, before any rollout goes on.
import { labelOf } from "../../kube/meta.js";
import type { ReplicaSet } from "../../kube/workloads.js";
import type { Action } from "./controller.js";
import { replicasOf } from "./replica-set.js";
import { extended } from "../../util/extended.js";

const DESIRED = "deployment.kubernetes.io/desired-replicas";
const MAX = "deployment.kubernetes.io/max-replicas";

/** The Deployment's replicas, and the most that it may have with its surge. */
export interface Size {
  desired: number;
  max: number;
}

/** The size that the Deployment had when it last scaled this set. */
function noted(set: ReplicaSet, key: string): number | undefined {
  const value = labelOf(set.metadata.annotations, key);
  return value === undefined ? undefined : Number(value);
}

function isStale(set: ReplicaSet, desired: number): boolean {
  return replicasOf(set) > 0 && (noted(set, DESIRED) ?? desired) !== desired;
}

export function isScalingEvent(active: readonly ReplicaSet[], size: Size): boolean {
  return active.some((set) => isStale(set, size.desired));
}

/** Whether it has the replicas that it should, as of a Deployment of this size. */
export function isScaledTo(set: ReplicaSet, replicas: number, desired = replicas): boolean {
  return replicas === replicasOf(set) && !isStale(set, desired);
}

export function scaled(set: ReplicaSet, replicas: number, size: Size): Action[] {
  if (isScaledTo(set, replicas, size.desired)) return [];
  const annotations = { ...set.metadata.annotations, [DESIRED]: String(size.desired), [MAX]: String(size.max) };
  const object: ReplicaSet = {
    ...set,
    metadata: extended(set.metadata, { annotations }),
    spec: { ...set.spec, replicas },
  };
  return [{ type: "put", object }];
}

/** Each set keeps its share. The largest takes what rounding leaves. `active` is oldest first. */
export function scaledInProportion(active: readonly ReplicaSet[], size: Size): Action[] {
  const total = active.reduce((sum, set) => sum + replicasOf(set), 0);
  const allowed = size.desired > 0 ? size.max : 0;
  let left = allowed - total;
  const growing = left > 0;
  const sets = (growing ? active.toReversed() : active).toSorted((a, b) => replicasOf(b) - replicasOf(a));
  const targets = sets.map((set) => {
    const share = Math.round((replicasOf(set) * allowed) / (noted(set, MAX) || total)) - replicasOf(set);
    const change = left === 0 ? 0 : growing ? Math.min(share, left) : Math.max(share, left);
    left -= change;
    return replicasOf(set) + change;
  });
  return sets.flatMap((set, at) => scaled(set, Math.max(0, targets[at]! + (at === 0 ? left : 0)), size));
}

/** An empty set that a Deployment of no replicas would scale up again, even while paused. */
export function isParked(set: ReplicaSet): boolean {
  return noted(set, DESIRED) === 0;
}
