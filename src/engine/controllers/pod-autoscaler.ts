import type { Cluster } from "../cluster/cluster.js";
import { replicasPathOf } from "../../kube/workload-kinds/custom-resources.js";
import { groupOf, labelOf, objectId, valueAt, withValueAt, type KubeObject } from "../../kube/meta.js";
import { traitsOf } from "../../kube/workload-kinds/index.js";

const KEDA_PAUSE = "autoscaling.keda.sh/paused";

export interface PodAutoscaler extends KubeObject {
  spec?: { scaleTargetRef?: { kind: string; name: string }; minReplicas?: number; maxReplicas?: number };
}

export function targetIdOf({ metadata, spec }: PodAutoscaler): string | undefined {
  return spec?.scaleTargetRef && objectId(spec.scaleTargetRef.kind, metadata.namespace, spec.scaleTargetRef.name);
}

const targetsOf = (autoscaler: PodAutoscaler): string[] => [targetIdOf(autoscaler) ?? ""];

export function autoscalerOf(cluster: Cluster, workloadId: string): PodAutoscaler | undefined {
  return [...cluster.objects.keyed("HorizontalPodAutoscaler", targetsOf, workloadId)][0];
}

/** KEDA's resource, for which it keeps an autoscaler of its own. */
interface ScaledObject extends KubeObject {
  spec?: {
    scaleTargetRef?: { kind?: string; name: string };
    minReplicaCount?: number;
    maxReplicaCount?: number;
    idleReplicaCount?: number;
  };
}

/** An autoscaler of either kind. */
export interface Scaler extends PodAutoscaler {
  /** It also scales a workload that has no replicas. */
  wakes?: boolean;
}

export const isScaledObject = ({ apiVersion, kind }: KubeObject): boolean =>
  kind === "ScaledObject" && groupOf(apiVersion) === "keda.sh";

/** Follows RequestScale in pkg/scaling/executor/scale_scaledobjects.go of KEDA. */
function asScaler({ spec, ...rest }: ScaledObject): Scaler {
  if (!spec?.scaleTargetRef) return rest;
  const scaleTargetRef = { ...spec.scaleTargetRef, kind: spec.scaleTargetRef.kind ?? "Deployment" };
  const annotation = (name: string): string | undefined => labelOf(rest.metadata.annotations, `${KEDA_PAUSE}${name}`);
  const isOn = (name: string): boolean => !/^(0|f|false)$/i.test(annotation(name) ?? "false");
  const fixed = Number(annotation("-replicas") || NaN);
  if (Number.isInteger(fixed) && fixed >= 0)
    return { ...rest, spec: { scaleTargetRef, minReplicas: fixed, maxReplicas: fixed }, wakes: true };
  if (isOn("")) return { ...rest, spec: { scaleTargetRef } };
  // A pause in one direction holds back scaling by metrics, but not the bounds.
  const minimum = Number(spec.minReplicaCount) || 0;
  return {
    ...rest,
    spec: { scaleTargetRef, minReplicas: Math.max(minimum, 1), maxReplicas: Number(spec.maxReplicaCount) || 100 },
    wakes: minimum > 0 && spec.idleReplicaCount === undefined,
  };
}

const kedaTargetsOf = (object: ScaledObject): string[] => (isScaledObject(object) ? targetsOf(asScaler(object)) : []);

/** What bounds a workload's replicas. KEDA rewrites or deletes its autoscaler to match the ScaledObject. */
export function scalerOf(cluster: Cluster, workloadId: string): Scaler | undefined {
  const [scaledObject] = cluster.objects.keyed("ScaledObject", kedaTargetsOf, workloadId);
  return scaledObject ? asScaler(scaledObject) : autoscalerOf(cluster, workloadId);
}

/**
 * An autoscaler brings the replicas within its bounds at once, whatever the metrics say. Only KEDA scales up from
 * zero. Mirrors reconcileAutoscaler in pkg/controller/podautoscaler/horizontal.go.
 */
export function withinBounds<T extends KubeObject>(object: T, autoscaler: Scaler | undefined): T {
  if (!autoscaler || !isScalable(object)) return object;
  const { minReplicas = 1, maxReplicas = Infinity } = autoscaler.spec ?? {};
  const path = replicasPathOf(object);
  const replicas = valueAt(object, path) ?? 1;
  if (typeof replicas !== "number" || (replicas === 0 && !autoscaler.wakes)) return object;
  const bounded = Math.min(Math.max(replicas, minReplicas), maxReplicas);
  return bounded === replicas ? object : withValueAt(object, path, bounded);
}

function isScalable({ kind }: KubeObject): boolean {
  const { onePerNode, runsToCompletion, bare } = traitsOf(kind);
  return !onePerNode && !runsToCompletion && !bare;
}

/** What a new or changed object does to its target, if it is an autoscaler. */
export function rescaledTarget(cluster: Cluster, applied: KubeObject): KubeObject[] {
  if (applied.kind !== "HorizontalPodAutoscaler" && !isScaledObject(applied)) return [];
  const autoscaler = isScaledObject(applied) ? asScaler(applied) : applied;
  const target = cluster.objects.withId(targetIdOf(autoscaler) ?? "");
  const object = target && withinBounds(target, autoscaler);
  return object && object !== target ? [object] : [];
}
