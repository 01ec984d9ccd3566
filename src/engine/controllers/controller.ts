import type { PodRequest } from "../admission/pod-request.js";
import type { Change, Cluster } from "../cluster/cluster.js";
import { isActive, type Pod } from "../cluster/pod.js";
import { idOf, type KubeObject, type Labels } from "../../kube/meta.js";
import type { PodObject, PodTemplate } from "../../kube/pod-spec.js";
import type { Selector } from "../../kube/selector.js";
import type { StatefulSet } from "../../kube/workloads.js";
import { extended } from "../../util/extended.js";
import type { OwnerEntry } from "../cluster/owner-graph.js";
import { NO_ITEMS } from "../cluster/set-index.js";

/** Kubernetes' own limit for a whole cluster. */
export const MAX_REPLICAS = 150_000;

/** A pod that a controller asks for. Admission may still refuse it. */
export interface PodOrder {
  request: PodRequest;
  /** The whole name, or with a trailing "-" the start of a generated one. */
  name: string;
  pinnedTo?: string;
  /** Those that are the pod's own, and not its template's. */
  annotations?: Labels;
  /** For a pod without a controller, the object that the user wrote. */
  object?: PodObject;
  claimTemplates?: StatefulSet["spec"]["volumeClaimTemplates"];
}

export type RemovalReason = "scaled-down" | "rolled-out" | "out-of-scope" | "failed";

export type Action =
  | Change
  | { type: "create-pod"; order: PodOrder }
  | { type: "remove-pod"; pod: Pod; reason: RemovalReason }
  | { type: "finish-pod"; pod: Pod };

/** A controller reads the cluster and says what it would do next. It changes nothing itself. */
export interface Controller<T extends KubeObject = KubeObject> {
  sync(cluster: Cluster, object: T): Action[];
  desired(cluster: Cluster, object: T): number;
  /** The active pods of the current template. */
  currentPods(cluster: Cluster, object: T): Pod[];
  /** The pod that it would create next. */
  nextOrder(cluster: Cluster, object: T): PodOrder;
  /**
   * A shortcut for the usual case: the number of its pods, if it has just those that it wants, all ready and up to date,
   * and neither it nor its revisions have anything to do. Undefined is always a safe answer.
   */
  podsAtRest?(cluster: Cluster, object: T, entry: OwnerEntry): number | undefined;
  /** Whether a rollout may delete no old pod until a new one is ready. */
  mustSurge?(cluster: Cluster, object: T): boolean;
}

export function activePodsOf(cluster: Cluster, owner: KubeObject): Pod[] {
  const pods: Pod[] = [];
  let areSteady = true;
  for (const group of cluster.pods.groupsOwnedBy(idOf(owner))) {
    group.addTo(pods);
    areSteady &&= group.unsteady === 0;
  }
  return areSteady ? pods : pods.filter(isActive);
}

export function activeCountOf(cluster: Cluster, owner: KubeObject): number {
  let count = 0;
  for (const { active } of cluster.pods.groupsOwnedBy(idOf(owner))) count += active;
  return count;
}

/** Undefined unless all of the owner's own pods are bound for sure and ready. */
export function steadyCountOf({ groups }: OwnerEntry): number | undefined {
  let count = 0;
  for (const { active, unsteady } of groups ?? NO_ITEMS) {
    if (unsteady > 0) return undefined;
    count += active;
  }
  return count;
}

export function requestFrom(
  owner: KubeObject,
  template: PodTemplate,
  more: Labels = {},
  selector?: Selector,
): PodRequest {
  const { kind, apiVersion, metadata } = owner;
  return {
    namespace: metadata.namespace!,
    labels: extended(template.metadata?.labels, more),
    annotations: template.metadata?.annotations,
    owner: { kind, apiVersion, name: metadata.name, selector },
    spec: template.spec,
  };
}

const requests = new WeakMap<PodTemplate, Map<string, PodRequest>>();

/** The same request for the same template and `variant`, so that admission runs once and replicas share a shape. */
export function sharedRequest(template: PodTemplate, variant: string, make: () => PodRequest): PodRequest {
  if (!requests.has(template)) requests.set(template, new Map());
  const known = requests.get(template)!;
  if (!known.has(variant)) known.set(variant, make());
  return known.get(variant)!;
}

export function creations(order: PodOrder, count: number): Action[] {
  return new Array<Action>(Math.max(0, count)).fill({ type: "create-pod", order });
}

export function removals(pods: readonly Pod[], reason: RemovalReason): Action[] {
  return pods.map((pod) => ({ type: "remove-pod", pod, reason }));
}
