import {
  valueAt,
  withValueAt,
  type Condition,
  type KubeObject,
  type Labels,
  type ObjectMeta,
  type Path,
} from "./meta.js";
import type { PodTemplate } from "./pod-spec.js";
import type { LabelSelector } from "./selector.js";
import { customResourceOf, type ObjectLookup } from "./workload-kinds/custom-resources.js";
import { templatedKind } from "./workload-kinds/index.js";
import { hasTemplateAt, type PodSet } from "./workload-kinds/workload-kind.js";

interface Strategy {
  type?: string;
  rollingUpdate?: { maxSurge?: number | string; maxUnavailable?: number | string; partition?: number };
}

interface Templated {
  selector?: LabelSelector;
  template: PodTemplate;
}

export interface ReplicaSet extends KubeObject {
  spec: Templated & { replicas?: number };
}

export interface ReplicationController extends KubeObject {
  spec: { replicas?: number; selector?: Labels; template: PodTemplate };
}

export interface Deployment extends KubeObject {
  spec: Templated & { replicas?: number; paused?: boolean; strategy?: Strategy };
}

export interface StatefulSet extends KubeObject {
  spec: Templated & {
    replicas?: number;
    serviceName?: string;
    podManagementPolicy?: string;
    updateStrategy?: Strategy;
    ordinals?: { start?: number };
    volumeClaimTemplates?: { metadata: ObjectMeta; spec?: object }[];
    persistentVolumeClaimRetentionPolicy?: { whenDeleted?: string; whenScaled?: string };
  };
  status?: {
    currentRevision?: string;
    updateRevision?: string;
    currentReplicas?: number;
    /** berth's stand-in for the ControllerRevision of `currentRevision`, while that is not the newest. */
    currentTemplate?: PodTemplate;
  };
}

export interface DaemonSet extends KubeObject {
  spec: Templated & { updateStrategy?: Strategy };
  /** berth's own: the revision under which the set adopted pods of another template, and took them for its own. */
  status?: { mistakenRevision?: string };
}

export interface JobSpec extends Templated {
  parallelism?: number;
  completions?: number;
  suspend?: boolean;
  backoffLimit?: number;
  backoffLimitPerIndex?: number;
  maxFailedIndexes?: number;
  podReplacementPolicy?: string;
  podFailurePolicy?: { rules?: { action: string; onPodConditions?: { type: string; status?: string }[] }[] };
}

export interface Job extends KubeObject {
  spec: JobSpec;
  status?: {
    succeeded?: number;
    failed?: number;
    /** As in `1,3-5`. */
    completedIndexes?: string;
    failedIndexes?: string;
    /** berth's own: how often each index has failed, which Kubernetes notes on the index's next pod. */
    indexFailures?: Record<string, number>;
    conditions?: Condition[];
  };
}

export interface CronJob extends KubeObject {
  spec: { suspend?: boolean; jobTemplate: { metadata?: Pick<ObjectMeta, "labels" | "annotations">; spec: JobSpec } };
}

/** Where the one pod template of a kind with a simulated controller is. Undefined for all else, and operators' kinds. */
export function templatePathOf(object: KubeObject | string): Path | undefined {
  if (typeof object === "string") return templatedKind(object)?.templatePath;
  const known = templatedKind(object.kind);
  return known?.custom && !hasTemplateAt(object, known.templatePath!) ? undefined : known?.templatePath;
}

/** A custom resource whose pods an operator makes, as a built-in or declared form describes. */
export function isOperated(object: KubeObject): boolean {
  return !templatedKind(object.kind) && Boolean(customResourceOf(object)?.sets.length);
}

export function makesPods(object: KubeObject): boolean {
  return templatePathOf(object) !== undefined || isOperated(object);
}

/** Empty for an object that makes no pods. @param objects Where to find an object that it inherits from. */
export function podSetsOf(object: KubeObject, objects?: ObjectLookup): readonly PodSet[] {
  return templatedKind(object.kind)?.podSets(object) ?? customResourceOf(object, objects)?.sets ?? [];
}

export const TEMPLATE_HASH_LABEL = "pod-template-hash";
export const REVISION_HASH_LABEL = "controller-revision-hash";
export const ROLLOUT_HASH_LABEL = "rollouts-pod-template-hash";

/** Before 1.34 the API server stores a StatefulSet that has no containers. Its pods are then refused. */
export function withContainers<T extends KubeObject>(object: T): T {
  const path = ["spec", "template", "spec", "containers"];
  const lacksThem = object.kind === "StatefulSet" && valueAt(object, path.slice(0, 2)) && !valueAt(object, path);
  return lacksThem ? withValueAt(object, path, []) : object;
}
