// Mirrors pkg/controller/statefulset/stateful_set_control.go.
import type { Cluster } from "../cluster/cluster.js";
import { isFinished, type Pod } from "../cluster/pod.js";
import { idOf, labelOf } from "../../kube/meta.js";
import { scaledCount } from "../../kube/objects.js";
import { toSelector } from "../../kube/selector.js";
import { REVISION_HASH_LABEL, type StatefulSet } from "../../kube/workloads.js";
import {
  activePodsOf,
  MAX_REPLICAS,
  removals,
  requestFrom,
  type Action,
  type Controller,
  type PodOrder,
} from "./controller.js";
import { replicasOf } from "./replica-set.js";
import { claimOwnership } from "./claim-retention.js";
import type { PodTemplate } from "../../kube/pod-spec.js";
import { Memo } from "../../util/memo.js";
import { extended } from "../../util/extended.js";

export function ordinalOf(pod: Pod): number {
  return Number(pod.name.slice(pod.name.lastIndexOf("-") + 1));
}

const revisionOf = (pod: Pod): string | undefined => labelOf(pod.shape.labels, REVISION_HASH_LABEL);

function isCurrent(set: StatefulSet, pod: Pod): boolean {
  return revisionOf(pod) === set.status?.updateRevision;
}

const isAvailable = (pod: Pod): boolean => pod.ready && !pod.terminating;

/** The server fills in `rollingUpdate` only if the author left out the strategy's type. */
export function hasNoPartition({ spec: { updateStrategy } }: StatefulSet): boolean {
  return updateStrategy?.type === "RollingUpdate" && !updateStrategy.rollingUpdate;
}

/** Whether a missing pod is made from the revision that the set is leaving. */
export function returnsOld(set: StatefulSet, ordinal: number): boolean {
  const { spec, status } = set;
  const held = hasNoPartition(set) ? status?.currentReplicas : spec.updateStrategy?.rollingUpdate?.partition;
  return status?.currentTemplate !== undefined && ordinal < (spec.ordinals?.start ?? 0) + (held ?? 0);
}

function podsByOrdinal(cluster: Cluster, set: StatefulSet): Map<number, Pod> {
  return new Map(cluster.pods.ownedBy(idOf(set)).map((pod) => [ordinalOf(pod), pod]));
}

function wantedOrdinals(set: StatefulSet): number[] {
  const length = Math.min(replicasOf(set), MAX_REPLICAS);
  return Array.from({ length }, (_, index) => (set.spec.ordinals?.start ?? 0) + index);
}

const orders = new WeakMap<StatefulSet, Memo<number, PodOrder>>();

/** The same order for the same ordinal, so that admission runs once. */
export function orderForOrdinal(set: StatefulSet, ordinal: number): PodOrder {
  if (!orders.has(set)) orders.set(set, new Memo(64));
  return orders
    .get(set)!
    .get(ordinal, () =>
      returnsOld(set, ordinal)
        ? newOrder(set, ordinal, set.status!.currentTemplate!, set.status!.currentRevision)
        : newOrder(set, ordinal, set.spec.template, set.status?.updateRevision),
    );
}

function newOrder(set: StatefulSet, ordinal: number, template: PodTemplate, revision: string | undefined): PodOrder {
  const { volumeClaimTemplates: claimTemplates = [], serviceName, selector } = set.spec;
  const name = `${set.metadata.name}-${ordinal}`;
  const labels = {
    "statefulset.kubernetes.io/pod-name": name,
    "apps.kubernetes.io/pod-index": String(ordinal),
    ...(revision !== undefined && { [REVISION_HASH_LABEL]: revision }),
  };
  const claimed = claimTemplates.map(({ metadata }) => ({
    name: metadata?.name,
    persistentVolumeClaim: { claimName: `${metadata?.name}-${name}` },
  }));
  // The template's own volumes keep their positions, so that findings point at the right line.
  const own = (template.spec.volumes ?? []).map((volume) => claimed.find((it) => it.name === volume.name) ?? volume);
  const volumes = [...new Set([...own, ...claimed])];
  const spec = extended(template.spec, { volumes, hostname: name, subdomain: serviceName });
  return { request: requestFrom(set, { ...template, spec }, labels, toSelector(selector)), name, claimTemplates };
}

/** Old pods go from the highest ordinal down, and only while the others are ready. */
function rollingUpdate(cluster: Cluster, set: StatefulSet, pods: Pod[]): Action[] {
  const { type, rollingUpdate: { partition = 0, maxUnavailable = 1 } = {} } = set.spec.updateStrategy ?? {};
  if (type === "OnDelete") return [];
  const inRange = pods.slice(partition).reverse();
  const isDue = (pod: Pod): boolean => !isCurrent(set, pod) && !pod.terminating;
  if (cluster.controlPlane.gates.MaxUnavailableStatefulSet) {
    const limit = Math.max(1, scaledCount(maxUnavailable, replicasOf(set), "down"));
    const budget = limit - pods.filter((pod) => !isAvailable(pod)).length;
    return removals(inRange.filter(isDue).slice(0, Math.max(0, budget)), "rolled-out");
  }
  const next = inRange.find((pod) => isDue(pod) || !isAvailable(pod));
  return next && isDue(next) ? removals([next], "rolled-out") : [];
}

/** Highest ordinal first. An ordered set removes an unready pod only if no lower one is unready too. */
function scaleDown(surplus: Pod[], ordered: boolean): Action[] {
  const [highest, ...lower] = surplus;
  const mayGo = !ordered ? surplus : highest && (highest.ready || lower.every(isAvailable)) ? [highest] : [];
  return removals(
    mayGo.filter((pod) => !pod.terminating),
    "scaled-down",
  );
}

/** Keeps the two fields that decide which revision a missing pod gets. */
function statusUpdate(set: StatefulSet, pods: Pod[]): Action[] {
  const { status } = set;
  if (!status?.currentRevision || status.currentRevision === status.updateRevision) return [];
  const isDone =
    set.spec.updateStrategy?.type !== "OnDelete" &&
    pods.length === replicasOf(set) &&
    pods.every((pod) => isCurrent(set, pod) && isAvailable(pod));
  const currentReplicas = pods.filter((pod) => !pod.terminating && revisionOf(pod) === status.currentRevision).length;
  if (!isDone && (!hasNoPartition(set) || currentReplicas === status.currentReplicas)) return [];
  const news = isDone ? { currentRevision: status.updateRevision, currentTemplate: undefined } : { currentReplicas };
  return [{ type: "put", object: { ...set, status: { ...status, ...news } } as StatefulSet }];
}

function podActions(cluster: Cluster, set: StatefulSet, pods: Map<number, Pod>): Action[] {
  const ordered = set.spec.podManagementPolicy !== "Parallel";
  const kept: Pod[] = [];
  const actions: Action[] = [];
  for (const ordinal of wantedOrdinals(set)) {
    const pod = pods.get(ordinal);
    pods.delete(ordinal);
    if (!pod) actions.push({ type: "create-pod", order: orderForOrdinal(set, ordinal) });
    else if (isFinished(pod) && !pod.terminating) actions.push(...removals([pod], "failed"));
    else kept.push(pod);
    if (ordered && !(pod && isAvailable(pod) && actions.length === 0)) return actions;
  }
  const surplus = [...pods.values()].sort((a, b) => ordinalOf(b) - ordinalOf(a));
  actions.push(...scaleDown(surplus, ordered));
  return actions.length > 0 || (ordered && surplus.length > 0) ? actions : rollingUpdate(cluster, set, kept);
}

export const statefulSetController: Controller<StatefulSet> = {
  desired: (_, set) => replicasOf(set),
  currentPods: (cluster, set) => activePodsOf(cluster, set).filter((pod) => isCurrent(set, pod)),
  nextOrder(cluster, set) {
    const pods = podsByOrdinal(cluster, set);
    const ordinals = wantedOrdinals(set);
    const next =
      ordinals.find((ordinal) => !pods.get(ordinal)?.nodeName) ??
      ordinals.findLast((ordinal) => !isCurrent(set, pods.get(ordinal)!)) ??
      (set.spec.ordinals?.start ?? 0) + ordinals.length;
    // Callers ask about the template that the user wrote, even where a partition holds it back.
    return returnsOld(set, next)
      ? newOrder(set, next, set.spec.template, set.status?.updateRevision)
      : orderForOrdinal(set, next);
  },
  sync(cluster, set) {
    const pods = podsByOrdinal(cluster, set);
    const all = [...pods.values()];
    const start = set.spec.ordinals?.start ?? 0;
    const isSurplus = (pod: Pod): boolean => ordinalOf(pod) < start || ordinalOf(pod) >= start + replicasOf(set);
    return [
      ...claimOwnership(cluster, set, all, isSurplus),
      ...statusUpdate(set, all),
      ...podActions(cluster, set, pods),
    ];
  },
};
