import { admit } from "../admission/admit.js";
import type { PodRequest } from "../admission/pod-request.js";
import { admitClaimOfPod } from "../admission/admit-object.js";
import { invalid, type Defaulted, type Problem } from "../admission/problem.js";
import { checkQuotas } from "../admission/quota.js";
import { checkReported, hasReportedRefusals } from "../admission/reported-refusal.js";
import type { Change, Cluster } from "../cluster/cluster.js";
import { draftOf, isActive, SIMULATED_EPOCH, type Pod } from "../cluster/pod.js";
import { VOLCANO_ANNOTATIONS } from "../../kube/gangs.js";
import { objectId, type KubeObject, type Labels } from "../../kube/meta.js";
import type { PodObject } from "../../kube/pod-spec.js";
import { mayBeQueued, throughQueue } from "../queues/queued-pod.js";
import { CLAIM } from "../../kube/storage.js";
import { prepareClaims } from "./claims.js";
import type { PodOrder } from "./controller.js";
import { bareOrder, controllerFor, modelOf, type Workload } from "./workload.js";
import { hasOwnClaims } from "../cluster/pod-shape.js";

export interface Creation {
  /** Undefined if admission refuses it. It is not in the cluster yet. */
  pod: Pod | undefined;
  problems: Problem[];
  defaulted: readonly Defaulted[];
  /** The claims that come with the pod. */
  changes: Change[];
}

interface CreationOptions {
  /** Whether quotas and queues count. Without them it shows the pod that would come once there is quota. */
  quotas?: boolean;
  /** For a pod whose owner may not exist yet. */
  workload?: KubeObject;
}

export const isGenerated = ({ name }: PodOrder): boolean => name.endsWith("-");

const suffixOf = (serial: number): string => `new${serial}`;

/** `serial` makes a generated name unique and orders the pod among other simulated ones. */
export function createPod(cluster: Cluster, order: PodOrder, serial: number, options: CreationOptions = {}): Creation {
  const { quotas = true, workload = order.object } = options;
  const { request, problems: held } = throughQueue(cluster, order.request, workload);
  const { shape, defaulted, problems: refused } = admit(cluster, request);
  if (shape && quotas && held.length > 0) return { pod: undefined, problems: held, defaulted, changes: [] };
  let problems = shape ? checkQuotas(cluster, shape, quotas) : refused;
  if (shape && problems.length === 0) problems = checkReported(cluster, order.request, quotas);
  if (!shape || problems.length > 0) return { pod: undefined, problems, defaulted, changes: [] };
  const name = isGenerated(order) ? order.name + suffixOf(serial) : order.name;
  const pod: Pod = draftOf({
    id: objectId("Pod", shape.namespace, name),
    name,
    shape,
    pinnedTo: order.pinnedTo,
    phase: "Pending",
    ready: false,
    createdAt: SIMULATED_EPOCH + serial,
    simulated: true,
    object: order.object,
    annotations: order.annotations ?? volcanoAnnotations(request),
  });
  const changes = prepareClaims(cluster, pod, order.claimTemplates);
  problems = changes.length > 0 ? claimProblems(cluster, order, changes, quotas) : [];
  return problems.length > 0
    ? { pod: undefined, problems, defaulted, changes: [] }
    : { pod, problems, defaulted, changes };
}

/** Whether the pod's replicas would differ from it only in name, however many of them there are already. */
function isRepeatable(cluster: Cluster, order: PodOrder, { shape }: Pod): boolean {
  return (
    isGenerated(order) &&
    !order.claimTemplates?.length &&
    !hasOwnClaims(shape) &&
    cluster.objects.list("ResourceQuota", shape.namespace).length === 0 &&
    !hasReportedRefusals(cluster, shape.namespace) &&
    !mayBeQueued(cluster, order.request, order.object)
  );
}

export type PodMaker = (serial: number) => Creation;

/** `createPod` for one order again and again, while nothing changes but that its pods are added. */
export function podMaker(cluster: Cluster, order: PodOrder): PodMaker {
  let first: Creation | undefined;
  let repeats: boolean | undefined;
  const idStart = objectId("Pod", order.request.namespace, order.name);
  return (serial) => {
    if (!first) return (first = createPod(cluster, order, serial));
    const { pod, problems, defaulted, changes } = first;
    if (!pod || !(repeats ??= isRepeatable(cluster, order, pod))) return createPod(cluster, order, serial);
    const suffix = suffixOf(serial);
    const replica = draftOf(pod);
    replica.id = idStart + suffix;
    replica.name = order.name + suffix;
    replica.createdAt = SIMULATED_EPOCH + serial;
    return { pod: replica, problems, defaulted, changes };
  };
}

/** Why a claim that comes with the pod is refused. */
function claimProblems(
  cluster: Cluster,
  { claimTemplates = [] }: PodOrder,
  changes: Change[],
  quotas: boolean,
): Problem[] {
  const claims = changes.flatMap((it) => (it.type === "put" && it.object.kind === CLAIM ? [it.object] : []));
  return claims.flatMap((claim, at) => {
    const index = claimTemplates.findIndex(({ metadata }) => claim.metadata.name.startsWith(`${metadata?.name}-`));
    return admitClaimOfPod(cluster, claim, quotas ? claims.slice(0, at) : undefined).map((it) => ({
      ...it,
      path: ["spec", "volumes"],
      consequence: index < 0 ? "the pod is accepted, and stays Pending without its claim" : undefined,
      workloadPath:
        index < 0 ? undefined : ["spec", "volumeClaimTemplates", index, ...(it.path[0] === "spec" ? it.path : [])],
    }));
  });
}

function volcanoAnnotations({ annotations = {} }: PodRequest): Labels | undefined {
  const keys = VOLCANO_ANNOTATIONS.filter((key) => key in annotations);
  return keys.length > 0 ? Object.fromEntries(keys.map((key) => [key, annotations[key]!])) : undefined;
}

/** A StatefulSet cannot create a pod whose name is held by one that it may not adopt. */
export function unlessNameTaken(cluster: Cluster, creation: Creation): Creation {
  const holder = creation.pod && cluster.pods.get(creation.pod.id);
  if (!holder) return creation;
  const message = `another pod has the name ${holder.name}${holder.terminating ? ", and stays Terminating" : ""}`;
  return { ...creation, pod: undefined, changes: [], problems: [invalid([], message)] };
}

/** The same pod, as it was before it had a node. */
export function unplaced(pod: Pod): Pod {
  return {
    ...pod,
    nodeName: undefined,
    phase: "Pending",
    ready: false,
    terminating: false,
    startedAt: undefined,
    ips: undefined,
  };
}

/** What a workload asks the API server for next. Undefined if berth does not make its pods. */
export function nextOrder(cluster: Cluster, workload: Workload): PodOrder | undefined {
  const { maker } = modelOf(cluster, workload);
  if (maker) return controllerFor(maker)!.nextOrder(cluster, maker);
  return workload.traits.bare && workload.object ? bareOrder(workload.object as PodObject) : undefined;
}

/** The pod that a workload would create next; for a pod that exists, that pod. A DaemonSet's is not pinned yet. */
export function nextPod(cluster: Cluster, workload: Workload, options?: { quotas?: boolean }): Creation {
  const { object, podSet } = workload;
  const { maker, pods } = modelOf(cluster, workload);
  if (maker)
    return createPod(cluster, controllerFor(maker)!.nextOrder(cluster, maker), 0, { workload: maker, ...options });
  const existing = pods.find((pod) => isActive(pod) && !pod.nodeName) ?? pods.find(isActive) ?? pods[0];
  if (!existing || (existing.simulated && object && !podSet))
    return createPod(cluster, bareOrder(object as PodObject), 0, options);
  return { pod: unplaced(existing), problems: [], defaulted: [], changes: [] };
}
