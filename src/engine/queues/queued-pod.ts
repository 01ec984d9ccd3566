// What a queue does to one new pod: it holds the pod back, or adds what its flavors ask for.
import type { ResourceFlavor } from "../../kube/kueue.js";
import { labelOf, objectId, valueAt, type KubeObject } from "../../kube/meta.js";
import { isPassingTaint } from "../../kube/taints.js";
import { isOperated } from "../../kube/workloads.js";
import type { PodRequest } from "../admission/pod-request.js";
import type { Problem } from "../admission/problem.js";
import type { Cluster } from "../cluster/cluster.js";
import { isActive, type Pod } from "../cluster/pod.js";
import { admissionOf, surgeAdmissionOf, type Admission } from "./admissions.js";
import type { QueuedPodSet } from "./queued-job.js";

/** The `by` of the problem that a held pod has. */
export const QUEUE_ADMISSION = "Kueue";

export interface QueuedPod {
  request: PodRequest;
  /** Empty if the pod may be created now. */
  problems: Problem[];
}

/** `workload` is the object that the pod is for. By default it is the pod's owner. */
export function throughQueue(cluster: Cluster, request: PodRequest, workload?: KubeObject): QueuedPod {
  const ownerId = request.owner && objectId(request.owner.kind, request.namespace, request.owner.name);
  const object = cluster.objects.withId(ownerId ?? "") ?? workload;
  const planned = object && admissionOf(cluster, object);
  const set = planned && podSetOf(planned, object);
  if (!set) return { request, problems: [] };
  const surge = surgeAdmissionOf(cluster, planned, object);
  const admission = surge ?? planned;
  const { hold, queue, expected } = admission;
  const doubt = hold?.outcome === "unknown" ? hold.message : undefined;
  const siblings = (): Pod[] => (surge ? [] : cluster.pods.ownedBy(ownerId ?? "").filter(isActive));
  const granted = grantedFlavors(admission, set, siblings);
  const flavors = granted ?? expected.find(({ name }) => name === set.name)?.flavors ?? [];
  const isKnown = queue && (flavors.length > 0 || !hold);
  return {
    request: withFlavors(request, isKnown ? flavors : [cluster.derived(anyFlavor, ["Node"])], doubt),
    problems:
      hold && !doubt && !granted
        ? [
            {
              by: QUEUE_ADMISSION,
              path: ["spec"],
              message: hold.message,
              source: hold.source,
              passing: surge && hold.lacksQuota,
            },
          ]
        : [],
  };
}

/** False if no queue has a say in such pods, however many of them there come to be. */
export function mayBeQueued(cluster: Cluster, request: PodRequest, workload?: KubeObject): boolean {
  return cluster.objects.version("LocalQueue") > 0 || throughQueue(cluster, request, workload).request !== request;
}

/** Undefined for the pods of an operator's own Job or StatefulSet, whose template has its flavors already. */
function podSetOf({ job }: Admission, maker: KubeObject): QueuedPodSet | undefined {
  const name = valueAt(maker, ["spec", "podSet"]);
  if (name !== undefined) return job.podSets.find((set) => set.name === name);
  return isOperated(job.object) ? undefined : job.podSets[0];
}

/** The flavors of the first admitted entry that still lacks a pod. */
function grantedFlavors(
  { admitted, hold }: Admission,
  set: QueuedPodSet,
  podsOf: () => Pod[],
): ResourceFlavor[] | undefined {
  const entries = admitted.filter(({ name }) => name === set.name);
  if (entries.length === 0 || (entries.length === 1 && !hold)) return entries[0]?.flavors;
  let pods = podsOf();
  for (const { flavors, count } of entries) {
    const labels = flavors.flatMap(({ spec }) => Object.entries(spec?.nodeLabels ?? {}));
    const taken = new Set(
      pods
        .filter(({ shape }) => labels.every(([key, value]) => labelOf(shape.spec.nodeSelector, key) === value))
        .slice(0, count),
    );
    if (taken.size < count) return flavors;
    pods = pods.filter((pod) => !taken.has(pod));
  }
  return undefined;
}

/** Stands for a flavor that berth cannot name. It may bring any toleration, so no taint is held against the pod. */
function anyFlavor({ nodes }: Cluster): ResourceFlavor {
  const keys = new Set(nodes.flatMap(({ taints }) => taints.filter((it) => !isPassingTaint(it)).map(({ key }) => key)));
  const tolerations = [...keys].map((key) => ({ key, operator: "Exists" }));
  return {
    apiVersion: "kueue.x-k8s.io/v1beta2",
    kind: "ResourceFlavor",
    metadata: { name: "" },
    spec: { tolerations },
  };
}

const variants = new WeakMap<PodRequest, PodRequest[]>();

/** Equal flavors give the same request, so that replicas still share a shape. */
function withFlavors(request: PodRequest, flavors: readonly ResourceFlavor[], doubt: string | undefined): PodRequest {
  if (!variants.has(request)) variants.set(request, []);
  const known = variants.get(request)!;
  const isSame = ({ queued }: PodRequest): boolean =>
    queued!.doubt === doubt &&
    queued!.flavors.length === flavors.length &&
    flavors.every((it, at) => it === queued!.flavors[at]);
  return known.find(isSame) ?? known[known.push({ ...request, queued: { flavors, doubt } }) - 1]!;
}
