// What keeps the cluster autoscaler from removing a node.
// Mirrors pkg/core/scaledown/eligibility/eligibility.go and pkg/simulator/drainability/rules/ of its source.
import { realOwnerKindOf } from "../../../engine/controllers/operators/stand-in.js";
import type { GroupTemplate } from "../../../engine/autoscaling/cluster-autoscaler/template-pool.js";
import { budgetsCovering } from "../../../engine/cluster/budgets.js";
import type { Cluster } from "../../../engine/cluster/cluster.js";
import type { NodeState } from "../../../engine/cluster/node-state.js";
import { SAFE_LOCAL_VOLUMES, SAFE_TO_EVICT } from "../../../engine/cluster/pod-reader.js";
import { isActive, type Pod } from "../../../engine/cluster/pod.js";
import type { AutoscalerFlags } from "../../../kube/cluster-autoscaler.js";
import { labelOf, valueAt } from "../../../kube/meta.js";
import { listOf, plural } from "../../wording.js";
import { isLeftAlone } from "../drain-node.js";
import { budgetHolds, podHold, utilizationOf, type FoundHold, type Policy } from "./holds.js";
import { withArticle } from "../../../util/with-article.js";

const DISABLED = "cluster-autoscaler.kubernetes.io/scale-down-disabled";
const REPLICATING_KINDS = ["ReplicaSet", "ReplicationController", "StatefulSet", "Job"];
const MARK_SAFE = `annotate its pods with ${SAFE_TO_EVICT}: "true"`;
const SYSTEM_POD_TIMEOUT = 3_600_000;

export interface Settings {
  flags: AutoscalerFlags;
  /** In milliseconds. Undefined if unknown. */
  now: number | undefined;
}

function localStorageHold(cluster: Cluster, pod: Pod): FoundHold[] {
  const safe = labelOf(pod.annotations, SAFE_LOCAL_VOLUMES)?.split(",") ?? [];
  const isLocal = (volume: object): boolean =>
    "hostPath" in volume || ("emptyDir" in volume && valueAt(volume, ["emptyDir", "medium"]) !== "Memory");
  const local = (pod.shape.spec.volumes ?? []).filter((it) => isLocal(it) && !safe.includes(it.name));
  if (local.length === 0) return [];
  const volumes = listOf(local.map((it) => `the ${"hostPath" in it ? "hostPath" : "emptyDir"} ${it.name}`));
  const remedy = `if the data may be lost, annotate its pods with ${SAFE_LOCAL_VOLUMES}: ${[...safe, ...local.map(({ name }) => name)].join()}`;
  return [podHold(cluster, pod, "local-storage", `has local storage, ${volumes}`, remedy)];
}

function controllerHolds(cluster: Cluster, pod: Pod, { flags }: Settings): FoundHold[] {
  const { ownerId } = pod.shape;
  const kind = realOwnerKindOf(cluster, pod.shape);
  const hold = (says: string, remedy: string | null): FoundHold[] => [
    podHold(cluster, pod, "no-controller", says, remedy),
  ];
  if (!kind)
    return hold("has no controller", `run it in a Deployment or a Job, or annotate it with ${SAFE_TO_EVICT}: "true"`);
  if (REPLICATING_KINDS.includes(kind)) {
    const replicas = valueAt(cluster.objects.withId(ownerId!), ["spec", "replicas"]);
    const least = flags["min-replica-count"];
    const isFew = kind.startsWith("Replica") && typeof replicas === "number" && replicas < least;
    return isFew ? hold(`has fewer replicas than --min-replica-count=${least}`, "add replicas") : [];
  }
  return flags["skip-nodes-with-custom-controller-pods"]
    ? hold(`has pods of ${withArticle(kind)}, a controller that the autoscaler does not know`, MARK_SAFE)
    : [];
}

function podHolds(cluster: Cluster, pod: Pod, settings: Settings): FoundHold[] {
  const { flags, now } = settings;
  const mark = labelOf(pod.annotations, SAFE_TO_EVICT);
  // The autoscaler lets a marked pod pass, but the API server still refuses its eviction.
  const budgets = budgetHolds(cluster, pod);
  if (mark === "true") return budgets;
  const hasWaited =
    cluster.controlPlane.autoscalerEvictsOldSystemPods &&
    now !== undefined &&
    pod.createdAt > 0 &&
    now - pod.createdAt > SYSTEM_POD_TIMEOUT;
  const isSystem =
    flags["skip-nodes-with-system-pods"] &&
    pod.shape.namespace === "kube-system" &&
    !hasWaited &&
    budgetsCovering(cluster, pod).length === 0;
  return [
    ...(mark === "false" || mark === "on-completion"
      ? [podHold(cluster, pod, "annotation", `has ${SAFE_TO_EVICT}: "${mark}"`, "remove the annotation from its pods")]
      : []),
    ...controllerHolds(cluster, pod, settings),
    ...(isSystem
      ? [
          podHold(
            cluster,
            pod,
            "system-pod",
            "is a system workload without a PodDisruptionBudget",
            "give it a PodDisruptionBudget with maxUnavailable: 1",
          ),
        ]
      : []),
    ...(flags["skip-nodes-with-local-storage"] ? localStorageHold(cluster, pod) : []),
    ...budgets,
  ];
}

function nodeHolds(node: NodeState, group: GroupTemplate, { flags }: Settings): FoundHold[] {
  const holds: FoundHold[] = [];
  const [object, pool] = [`Node/${node.name}`, `NodeGroup/${group.name}`];
  const { share, resource } = utilizationOf(node, ({ shape: { owner } }) =>
    owner?.kind === "DaemonSet"
      ? flags["ignore-daemonsets-utilization"]
      : owner?.kind === "Node" && flags["ignore-mirror-pods-utilization"],
  );
  const threshold =
    flags[resource.includes("/") ? "scale-down-gpu-utilization-threshold" : "scale-down-utilization-threshold"];
  const percent = (part: number): string => `${Math.round(part * 100)}%`;
  if (node.ready && share >= threshold) {
    const message = `its pods request ${percent(share)} of its ${resource}, and only nodes under ${percent(threshold)} go`;
    holds.push({ reason: "utilization", object, message, remedy: null });
  }
  if (labelOf(node.object.metadata.annotations, DISABLED) === "true")
    holds.push({
      reason: "annotation",
      object,
      message: `${node.name} has ${DISABLED}: "true"`,
      remedy: `kubectl annotate node ${node.name} ${DISABLED}-`,
    });
  if (!flags["scale-down-enabled"])
    holds.push({
      reason: "setting",
      object: pool,
      message: "the autoscaler runs with --scale-down-enabled=false",
      remedy: "remove that flag",
    });
  const { minNodes = 0 } = group;
  if (group.nodes.filter(({ present }) => present).length <= minNodes)
    holds.push({
      reason: "minimum-size",
      object: pool,
      message: `pool ${group.name} keeps at least ${plural(minNodes, "node")}`,
      remedy: "lower the pool's minimum size",
    });
  return holds;
}

export function clusterAutoscalerPolicy(cluster: Cluster, group: GroupTemplate, settings: Settings): Policy {
  const moves = (pod: Pod): boolean => isActive(pod) && !isLeftAlone(pod);
  return {
    autoscaler: "cluster-autoscaler",
    pool: group.name || undefined,
    moves,
    holds: (node) => [
      ...nodeHolds(node, group, settings),
      ...node.pods.filter(moves).flatMap((pod) => podHolds(cluster, pod, settings)),
    ],
  };
}
