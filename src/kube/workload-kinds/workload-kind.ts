import { valueAt, type KubeObject, type Labels, type ObjectMeta, type Path } from "../meta.js";
import type { PodTemplate } from "../pod-spec.js";
import type { VolumeClaim } from "../storage.js";

/** How a workload treats its pods. Analysis asks for these, so that it needs no list of kinds. */
export interface Traits {
  /** It is a pod itself, and nothing replaces it. */
  bare?: boolean;
  /** It runs one pod on each node that it selects. */
  onePerNode?: boolean;
  /** Its pods finish, so they can wait their turn and have no uptime to lose. */
  runsToCompletion?: boolean;
  /** None of its pods finishes until all of them run, so they cannot take turns. */
  needsAllPods?: boolean;
  /** A schedule or an event starts its pods, so it is in use even while it has none. */
  onDemand?: boolean;
  /** A pod keeps its name and its claims, and is replaced only once the old one is gone. */
  stableIdentity?: boolean;
  /** `kubectl scale` works on it. */
  scalable?: boolean;
  /** `kubectl rollout restart` works on it. */
  restartable?: boolean;
}

/** The pods of an object that are made from one template. */
export interface PodSet {
  /** Unique within the object. */
  name: string;
  /** How many run at once. Undefined where the object does not say, as for a DaemonSet. */
  count: number | undefined;
  template: PodTemplate;
  /** Where in the object the set is described. */
  path: Path;
}

export interface ClaimTemplate {
  metadata: ObjectMeta;
  spec?: VolumeClaim["spec"];
}

/** The field of a custom resource that a field of its pod comes from. Only one that is `copied` can be edited. */
export interface FieldOrigin {
  /** `default`: the operator's own. `inherited`: from another object. `derived`: worked out from the field. */
  type: "copied" | "default" | "inherited" | "derived";
  path: Path;
}

/** A pod set whose template an operator puts together. */
export interface OperatorPodSet extends PodSet {
  /** Set if the resource holds a whole pod template for it. */
  templatePath: Path | undefined;
  replicasPath: Path | undefined;
  /** Each pod gets its own. */
  claims: readonly ClaimTemplate[];
  /** Tells its pods from the resource's others. */
  selector: Labels;
  podName: string;
  /** @param path From the root of `template`. */
  originOf(path: Path): FieldOrigin;
}

/** The simulated controllers, which engine/controllers/workload.ts holds by these names. */
export type ControllerName =
  | "Deployment"
  | "DeploymentConfig"
  | "Rollout"
  | "ReplicaSet"
  | "StatefulSet"
  | "DaemonSet"
  | "Job"
  | "CronJob"
  | "CloneSet";

/** A kind of object that makes pods. */
export interface WorkloadKind {
  group: string;
  kind: string;
  plural: string;
  shortNames?: readonly string[];
  /** Those that berth understands, the best first. */
  versions: readonly string[];
  /** A custom resource. The API server takes it without looking at its template, which may be missing. */
  custom?: boolean;
  /** berth does not list it in a live cluster. */
  unlisted?: boolean;
  controller?: ControllerName;
  traits: Traits;
  /** Where its one pod template is. */
  templatePath?: Path;
  podSets(object: KubeObject): readonly PodSet[];
}

export const SPEC_TEMPLATE: Path = ["spec", "template"];

export function hasTemplateAt(object: KubeObject, path: Path): boolean {
  return Array.isArray((valueAt(object, path) as Partial<PodTemplate> | undefined)?.spec?.containers);
}

/** The `templatePath` and `podSets` of a kind with one template. By default it has `spec.replicas` pods. */
export function oneTemplate(
  path: Path = SPEC_TEMPLATE,
  countOf = (object: KubeObject): number | undefined => Number(valueAt(object, ["spec", "replicas"]) ?? 1),
): Pick<WorkloadKind, "templatePath" | "podSets"> {
  return {
    templatePath: path,
    podSets: (object) =>
      hasTemplateAt(object, path)
        ? [{ name: "main", count: countOf(object), template: valueAt(object, path) as PodTemplate, path }]
        : [],
  };
}
