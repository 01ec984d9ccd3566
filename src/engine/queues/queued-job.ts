// Which objects Kueue manages, and what they ask of it. Follows pkg/controller/jobs and jobframework of Kueue.
import { MIN_PARALLELISM_ANNOTATION, PRIORITY_CLASS_LABEL, QUEUE_LABEL, type KueueWorkload } from "../../kube/kueue.js";
import { groupOf, idOf, labelOf, objectId, timeOf, valueAt } from "../../kube/meta.js";
import type { KubeObject, Labels, Path } from "../../kube/meta.js";
import type { PodSpec, PodTemplate } from "../../kube/pod-spec.js";
import { podRequests, type Totals } from "../../kube/resources.js";
import { workloadKindOf } from "../../kube/workload-kinds/index.js";
import type { PodSet } from "../../kube/workload-kinds/workload-kind.js";
import { podSetsOf } from "../../kube/workloads.js";
import { defaultPod } from "../admission/defaults.js";
import type { Draft } from "../admission/draft.js";
import { applyLimitRangeDefaults } from "../admission/limit-range.js";
import { resolvePriority } from "../admission/priority.js";
import { applyRuntimeClass } from "../admission/runtime-class.js";
import type { Cluster } from "../cluster/cluster.js";
import { ownerIdOf } from "../cluster/object-store.js";
import { podsOfWorkload } from "../cluster/ownership.js";
import { memoized } from "../../util/memo.js";

export interface QueuedPodSet {
  name: string;
  count: number;
  template: PodTemplate;
  /** With the defaults that Kueue applies. It does not see the sidecars that a webhook adds to pods. */
  spec: PodSpec;
  /** Of one pod. */
  requests: Totals;
  /** The object does not say how many run at once. */
  isAlone?: boolean;
}

/** The LocalQueue that an object is sent to. */
export interface QueueRef {
  name: string;
  /** The label, from the object's root. */
  path: Path;
  /** What Kueue admits at a time. */
  unit: "object" | "replica" | "pod";
  /** The label is in a pod template, so only the pods of such templates are queued. */
  onPods?: boolean;
}

export interface QueuedJob {
  id: string;
  object: KubeObject;
  namespace: string;
  queue: QueueRef;
  podSets: QueuedPodSet[];
  /** Each has one Workload in Kueue, and is admitted whole or not at all. */
  units: { podSets: QueuedPodSet[]; copies: number }[];
  /** With partial admission, the fewest pods that it runs with. */
  minCount?: number;
  priority: number;
  /** The id of a WorkloadPriorityClass that it names and the input lacks. */
  missingClass?: string;
  /** Infinity for an object that is not in the cluster yet. */
  createdAt: number;
}

/** By `group` or `group/Kind`. Kueue ignores the label on an object of any other kind. */
const INTEGRATIONS: Readonly<Record<string, QueueRef["unit"]>> = {
  "batch/Job": "object",
  "batch/CronJob": "object",
  "apps/StatefulSet": "object",
  "jobset.x-k8s.io": "object",
  "ray.io": "object",
  "kubeflow.org": "object",
  "trainer.kubeflow.org": "object",
  "sparkoperator.k8s.io": "object",
  "apps/Deployment": "pod",
  "leaderworkerset.x-k8s.io": "replica",
  // KEDA copies its labels to each Job.
  "keda.sh/ScaledJob": "pod",
};

const integrationOf = memoized((apiVersion: string) =>
  memoized((kind: string) => INTEGRATIONS[`${groupOf(apiVersion)}/${kind}`] ?? INTEGRATIONS[groupOf(apiVersion)]),
);

const UNMANAGED_NAMESPACES = ["kube-system", "kueue-system"];
const DEFAULT_QUEUE = "default";

const metadataPathOf = ({ kind }: KubeObject): Path =>
  kind === "CronJob" ? ["spec", "jobTemplate", "metadata"] : ["metadata"];

function labelAt(object: KubeObject, metadataPath: Path, key: string): string | undefined {
  return labelOf((valueAt(object, metadataPath) as { labels?: Labels } | undefined)?.labels, key);
}

function ownQueueOf(cluster: Cluster, object: KubeObject): QueueRef | undefined {
  const unit = integrationOf(object.apiVersion)(object.kind);
  const path = metadataPathOf(object);
  const name = unit && labelAt(object, path, QUEUE_LABEL);
  if (name) return { name, path: [...path, "labels", QUEUE_LABEL], unit };
  if (unit && getsDefaultQueue(cluster, object)) return { name: DEFAULT_QUEUE, path: ["metadata", "name"], unit };
  const set = podSetsOf(object, cluster.objects).find(queueOfPods);
  if (!set) return undefined;
  const field = labelAt(object, [...set.path, "metadata"], QUEUE_LABEL) ? ["metadata", "labels", QUEUE_LABEL] : [];
  return { name: queueOfPods(set)!, path: [...set.path, ...field], unit: "pod", onPods: true };
}

const queueOfPods = ({ template }: PodSet): string | undefined => labelOf(template.metadata?.labels, QUEUE_LABEL);

/** Kueue's webhook adds the label when the object is created, so a live object without it stays outside. */
function getsDefaultQueue(cluster: Cluster, object: KubeObject): boolean {
  return (
    cluster.objects.get("LocalQueue", object.metadata.namespace, DEFAULT_QUEUE) !== undefined &&
    object.kind !== "ScaledJob" &&
    !object.metadata.creationTimestamp &&
    podsOfWorkload(cluster, idOf(object)).every(({ simulated }) => simulated)
  );
}

/** It stands for jobs that do not exist yet, and holds no quota itself. */
const isOnDemand = (object: KubeObject): boolean => workloadKindOf(object)?.traits.onDemand === true;

interface QueuedOwner {
  object: KubeObject;
  queue: QueueRef;
}

const newAnswers = (): { asOf?: number; byObject?: WeakMap<KubeObject, QueuedOwner | undefined> } => ({});

/** The object that Kueue manages: this one or an owner, the outermost that names a queue. */
export function queuedOwnerOf(cluster: Cluster, object: KubeObject): QueuedOwner | undefined {
  if (UNMANAGED_NAMESPACES.includes(object.metadata.namespace!) || isKueueAbsent(cluster, object)) return undefined;
  // Only a default queue makes the answer depend on pods.
  if (cluster.objects.version("LocalQueue") > 0) return outermostQueued(cluster, object);
  const known = cluster.derived(newAnswers, []);
  if (known.asOf !== cluster.objects.changesBesideNodes) known.byObject = new WeakMap();
  known.asOf = cluster.objects.changesBesideNodes;
  if (!known.byObject!.has(object)) known.byObject!.set(object, outermostQueued(cluster, object));
  return known.byObject!.get(object);
}

function outermostQueued(cluster: Cluster, object: KubeObject): QueuedOwner | undefined {
  const chain = [object];
  for (let owner; (owner = cluster.objects.withId(ownerIdOf(chain[0]!) ?? ""));) {
    // Each run of a CronJob or the like is a job of its own.
    if ((isOnDemand(owner) && workloadKindOf(chain[0]!)) || chain.includes(owner)) break;
    chain.unshift(owner);
  }
  for (const candidate of chain) {
    const queue = ownQueueOf(cluster, candidate);
    if (queue) return { object: candidate, queue };
  }
  return undefined;
}

/** Without Kueue the label does nothing, unless the author left it to Kueue to resume the object. */
function isKueueAbsent(cluster: Cluster, object: KubeObject): boolean {
  return cluster.derived(hasNoQueues, QUEUE_KINDS) && valueAt(object, ["spec", "suspend"]) !== true;
}

const QUEUE_KINDS = ["LocalQueue", "ClusterQueue"];

const hasNoQueues = (cluster: Cluster): boolean =>
  QUEUE_KINDS.every((kind) => cluster.captured(kind) && cluster.objects.list(kind).length === 0);

function podSetOf(
  cluster: Cluster,
  namespace: string,
  name: string,
  count: number,
  template: PodTemplate,
): QueuedPodSet {
  const spec = JSON.parse(JSON.stringify(template.spec)) as PodSpec;
  const draft: Draft = { cluster, namespace, labels: {}, annotations: {}, spec, defaulted: [], doubts: [] };
  for (const step of [defaultPod, applyLimitRangeDefaults, applyRuntimeClass, resolvePriority]) step(draft);
  const requests = new Map([...podRequests(spec)].filter(([, amount]) => amount > 0n));
  return { name, count, template, spec, requests };
}

function unitsOf(object: KubeObject, { unit }: QueueRef, podSets: QueuedPodSet[]): QueuedJob["units"] {
  if (unit === "pod")
    return podSets.map((set) => ({ podSets: [{ ...set, count: 1 }], copies: set.isAlone ? 0 : set.count }));
  const copies = unit === "replica" ? Number(valueAt(object, ["spec", "replicas"]) ?? 1) : 1;
  return [{ podSets: podSets.map((set) => ({ ...set, count: Math.ceil(set.count / (copies || 1)) })), copies }];
}

export function queuedJobOf(cluster: Cluster, object: KubeObject, queue: QueueRef): QueuedJob {
  const { namespace = "", annotations, creationTimestamp } = object.metadata;
  const sets = podSetsOf(object, cluster.objects).filter((set) => !queue.onPods || queueOfPods(set));
  const podSets = sets.map(({ name, count, template }) => ({
    ...podSetOf(cluster, namespace, name, stillNeeded(object, count ?? 1), template),
    isAlone: count === undefined,
  }));
  const className = labelAt(object, metadataPathOf(object), PRIORITY_CLASS_LABEL);
  const classId = className && objectId("WorkloadPriorityClass", undefined, className);
  const priorityClass = classId ? cluster.objects.withId<KubeObject & { value?: number }>(classId) : undefined;
  const podPriority = (podSets.find(({ spec }) => spec.priorityClassName) ?? podSets[0])?.spec.priority;
  return {
    id: idOf(object),
    object,
    namespace,
    queue,
    podSets,
    units: unitsOf(object, queue, podSets),
    minCount: (object.kind === "Job" && Number(annotations?.[MIN_PARALLELISM_ANNOTATION])) || undefined,
    priority: priorityClass?.value ?? podPriority ?? 0,
    missingClass: classId && !priorityClass ? classId : undefined,
    createdAt: timeOf(creationTimestamp) ?? Infinity,
  };
}

/** A Job gives back the quota of the pods that it no longer needs. */
function stillNeeded(object: KubeObject, count: number): number {
  const completions = object.kind === "Job" ? valueAt(object, ["spec", "completions"]) : undefined;
  const succeeded = Number(valueAt(object, ["status", "succeeded"]) ?? 0);
  return typeof completions === "number" ? Math.max(0, Math.min(count, completions - succeeded)) : count;
}

/** For a Workload that waits and whose job berth does not know. It still competes for quota. */
export function jobOfWorkload(cluster: Cluster, object: KueueWorkload): QueuedJob {
  const { namespace = "", creationTimestamp } = object.metadata;
  const podSets = (object.spec?.podSets ?? []).flatMap(({ name, count = 1, template }) =>
    template?.spec?.containers ? podSetOf(cluster, namespace, name, count, template) : [],
  );
  return {
    id: idOf(object),
    object,
    namespace,
    queue: { name: object.spec?.queueName ?? "", path: ["spec", "queueName"], unit: "object" },
    podSets,
    units: [{ podSets, copies: 1 }],
    priority: object.spec?.priority ?? 0,
    createdAt: timeOf(creationTimestamp) ?? Infinity,
  };
}
