import type { Cluster } from "../cluster/cluster.js";
import { groupsBelow, podsOfWorkload } from "../cluster/ownership.js";
import { isActive, isFinished, type Pod } from "../cluster/pod.js";
import { controllerOf, idOf, parseId, valueAt, type KubeObject, type Path } from "../../kube/meta.js";
import type { PodObject, PodTemplate } from "../../kube/pod-spec.js";
import { isOperated, templatePathOf } from "../../kube/workloads.js";
import { customResourceOf, traitsOfForm } from "../../kube/workload-kinds/custom-resources.js";
import { templatedKind, traitsOf } from "../../kube/workload-kinds/index.js";
import type { ControllerName, FieldOrigin, OperatorPodSet, Traits } from "../../kube/workload-kinds/workload-kind.js";
import { rolloutController } from "./argo/rollout.js";
import { cloneSetController } from "./clone-set.js";
import type { Controller, PodOrder } from "./controller.js";
import { daemonSetController } from "./daemon-set.js";
import { sharesOf, type Share } from "./operators/shares.js";
import { STAND_IN, standInController, standInFor } from "./operators/stand-in.js";
import { deploymentConfigController } from "./deployment-config.js";
import { deploymentController } from "./deployment.js";
import { cronJobController, jobController } from "./job.js";
import { replicaSetController } from "./replica-set.js";
import { statefulSetController } from "./stateful-set.js";
import { type ShapePods, podsIn } from "../cluster/shape-pods.js";
import { NONE } from "../../util/those.js";

const CONTROLLERS: Record<ControllerName, Controller<never>> = {
  Deployment: deploymentController,
  DeploymentConfig: deploymentConfigController,
  Rollout: rolloutController,
  ReplicaSet: replicaSetController,
  StatefulSet: statefulSetController,
  DaemonSet: daemonSetController,
  Job: jobController,
  CronJob: cronJobController,
  CloneSet: cloneSetController,
};

/** Undefined for an operator's custom resource too: `controllersOf` gives the objects that make its pods. */
export function controllerFor(object: KubeObject | string): Controller | undefined {
  if (typeof object !== "string") return controllerFor(object.kind);
  if (object === STAND_IN) return standInController as Controller;
  const name = templatedKind(object)?.controller;
  return name && (CONTROLLERS[name] as Controller);
}

/** Something that a user edits to change pods. */
export interface Workload {
  id: string;
  kind: string;
  namespace: string;
  name: string;
  traits: Traits;
  /** Undefined when only the pods are known: their owner is an operator's object, or is not in the snapshot. */
  object: KubeObject | undefined;
  template: PodTemplate | undefined;
  /** From the object's root to `template`. `fieldOf` gives the field for a constraint's path. */
  templatePath: Path;
  /** For an operator's resource: the set that `template` and the next pod are of. */
  podSet?: OperatorPodSet;
  /** Set if it stands for a part of the resource only: `podSet`, or without one the pods of no set. */
  partOf?: KubeObject;
}

/** The field of the workload's object that a field of its template comes from. */
export function fieldOf({ podSet, templatePath }: Workload, path: Path): FieldOrigin {
  return podSet?.originOf(path) ?? { type: "copied", path: [...templatePath, ...path] };
}

function withPodSet(workload: Workload, podSet: OperatorPodSet | undefined): Workload {
  return { ...workload, podSet, template: podSet?.template, templatePath: podSet?.templatePath ?? [] };
}

export function workloadOf(object: KubeObject): Workload {
  const { kind, metadata } = object;
  const templatePath = templatePathOf(object) ?? [];
  const workload = {
    id: idOf(object),
    kind,
    namespace: metadata.namespace!,
    name: metadata.name,
    traits: traitsOf(kind),
    object,
    template: valueAt(object, templatePath) as PodTemplate,
    templatePath,
  };
  if (!isOperated(object)) return workload;
  const { form, sets } = customResourceOf(object)!;
  return withPodSet({ ...workload, traits: traitsOfForm(form) }, sets[0]);
}

/** The workload once for each of its pod sets, and once more if it has pods of none. Most workloads are one part. */
export function partsOf(cluster: Cluster, workload: Workload): Workload[] {
  const { object, podSet, partOf } = workload;
  const shares = podSet && !partOf ? sharesOf(cluster, object!).filter(({ set, pods }) => set ?? pods.length > 0) : [];
  if (shares.length < 2) return [workload];
  return shares.map(({ set }) => withPodSet({ ...workload, partOf: object, object: set && object }, set));
}

/** Undefined unless the workload is an operator's. */
function sharesIn(cluster: Cluster, { object, podSet, partOf }: Workload): Share[] | undefined {
  if (!partOf) return podSet && sharesOf(cluster, object!);
  return sharesOf(cluster, partOf).filter(({ set }) => set?.name === podSet?.name);
}

/** The objects whose controllers make the workload's pods. */
export function controllersOf(cluster: Cluster, workload: Workload): KubeObject[] {
  return (
    sharesIn(cluster, workload)?.flatMap(({ controllers }) => controllers) ?? (workload.object ? [workload.object] : [])
  );
}

/** Whether the workload's rollout may delete no old pod until a new one is ready. */
export function mustSurge(cluster: Cluster, workload: Workload): boolean {
  return controllersOf(cluster, workload).some((it) => controllerFor(it)?.mustSurge?.(cluster, it));
}

/** The object that makes the workload's next pod, or else a pod that it will be a copy of. */
export function modelOf(cluster: Cluster, workload: Workload): { maker?: KubeObject; pods: Pod[] } {
  const { id, object, podSet } = workload;
  const share = sharesIn(cluster, workload)?.find(({ set }) => set?.name === podSet?.name);
  if (!share)
    return object && controllerFor(object) ? { maker: object, pods: [] } : { pods: podsOfWorkload(cluster, id) };
  const lackOf = (it: KubeObject): number => {
    const controller = controllerFor(it)!;
    const desired = controller.desired(cluster, it);
    return desired === 0 ? -1 : desired - controller.currentPods(cluster, it).filter(({ nodeName }) => nodeName).length;
  };
  const [maker] = podSet ? share.controllers.filter((it) => lackOf(it) >= 0).sort((a, b) => lackOf(b) - lackOf(a)) : [];
  return {
    maker: maker ?? (share.pods.length === 0 && podSet ? standInFor(object!, podSet) : undefined),
    pods: share.pods,
  };
}

export function findWorkload(cluster: Cluster, id: string): Workload | undefined {
  const object = cluster.objects.withId(id) ?? cluster.pods.get(id)?.object;
  if (object && templatePathOf(object)) return workloadOf(object);
  if (object && isOperated(object)) {
    // What is said of the whole is said of a set in trouble.
    const shares = sharesOf(cluster, object);
    const waiting = shares.find(({ set, pods }) => set && pods.some(({ nodeName }) => !nodeName));
    return withPodSet(workloadOf(object), (waiting ?? shares[0]!).set);
  }
  if (object?.kind === "Node" || podsOfWorkload(cluster, id).length === 0) return undefined;
  const { kind, namespace = "", name } = parseId(id);
  return {
    id,
    kind,
    namespace,
    name,
    traits: traitsOf(kind),
    object: undefined,
    template: undefined,
    templatePath: [],
  };
}

export interface Replicas {
  desired: number;
  /** Active pods of the current template, placed or not. */
  current: readonly Pod[];
  /** Active pods of earlier templates. */
  old: readonly Pod[];
  /** `current` by shape, if those are all of its pods, and all are bound for sure and ready. */
  steady?: readonly ShapePods[];
}

/** Pods without a simulated controller count as they are. */
function replicasOfShares(cluster: Cluster, shares: readonly Share[]): Replicas {
  const pods = shares.flatMap((share) => share.pods);
  const controllers = shares.flatMap((share) => share.controllers);
  const controlled = new Set(controllers.flatMap((it) => podsOfWorkload(cluster, idOf(it))));
  const loose = pods.filter((pod) => !controlled.has(pod));
  const current = new Set([...loose, ...controllers.flatMap((it) => controllerFor(it)!.currentPods(cluster, it))]);
  return {
    desired: controllers.reduce((sum, it) => sum + controllerFor(it)!.desired(cluster, it), loose.length),
    current: [...current],
    old: pods.filter((pod) => !current.has(pod)),
  };
}

export function replicasOfWorkload(cluster: Cluster, workload: Workload): Replicas {
  const shares = sharesIn(cluster, workload);
  if (shares) return replicasOfShares(cluster, shares);
  const { id, kind, object } = workload;
  const controller = object && controllerFor(object);
  if (!controller) {
    const all = podsOfWorkload(cluster, id);
    const current = all.filter(isActive).slice();
    return { desired: kind === "Pod" && !all.some(isFinished) ? 1 : current.length, current, old: NONE };
  }
  const groups = groupsBelow(cluster, id);
  const areSteady = groups.every(({ unsteady }) => unsteady === 0);
  const all = podsIn(groups);
  const active = areSteady ? all : all.filter(isActive);
  const desired = controller.desired(cluster, object);
  const current = controller.currentPods(cluster, object);
  // As a rule no rollout is under way, and the two lists are the same.
  if (active.length === current.length && active.every((pod, at) => pod === current[at]))
    return { desired, current: current.slice(), old: NONE, steady: areSteady ? groups : undefined };
  const isCurrent = new Set(current);
  return { desired, current, old: active.filter((pod) => !isCurrent.has(pod)) };
}

const bareOrders = new WeakMap<PodObject, PodOrder>();

export function bareOrder(pod: PodObject): PodOrder {
  const { name, namespace, labels = {}, annotations } = pod.metadata;
  const request = {
    name,
    namespace: namespace!,
    labels,
    annotations,
    owner: controllerOf(pod.metadata),
    spec: pod.spec,
  };
  if (!bareOrders.has(pod)) bareOrders.set(pod, { name, object: pod, request });
  return bareOrders.get(pod)!;
}
