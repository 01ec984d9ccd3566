// What keeps Karpenter from consolidating a node.
// Mirrors pkg/controllers/disruption/{consolidation,emptiness}.go, state/statenode.go and pkg/utils/pdb/pdb.go of its source.
import { itemsOf } from "../../../engine/autoscaling/karpenter/node-class.js";
import type { NodePool } from "../../../engine/autoscaling/karpenter/node-pool.js";
import type { Cluster } from "../../../engine/cluster/cluster.js";
import type { NodeState } from "../../../engine/cluster/node-state.js";
import { DO_NOT_DISRUPT } from "../../../engine/cluster/pod-reader.js";
import { isActive, type Pod } from "../../../engine/cluster/pod.js";
import { labelOf } from "../../../kube/meta.js";
import { isTolerated } from "../../../kube/taints.js";
import { isLeftAlone } from "../drain-node.js";
import { budgetHolds, podHold, type FoundHold, type Policy } from "./holds.js";

const DISRUPTED_TAINT = { key: "karpenter.sh/disrupted", effect: "NoSchedule" };
const MILLISECONDS = { h: 3_600_000, m: 60_000, s: 1000, ms: 1 };

/** `do-not-disrupt` is "true", or a duration that counts from the pod's start. */
function isProtected(pod: Pod, value: string, now: number | undefined): boolean {
  if (!/^([\d.]+(ms|[hms]))+$/.test(value)) return value === "true";
  const parts = [...value.matchAll(/([\d.]+)(ms|[hms])/g)];
  const duration = parts.reduce((sum, [, count, unit]) => sum + Number(count) * MILLISECONDS[unit as "h"], 0);
  return now === undefined || pod.startedAt === undefined || now - pod.startedAt < duration;
}

function podHolds(cluster: Cluster, pod: Pod, now: number | undefined): FoundHold[] {
  const mark = labelOf(pod.annotations, DO_NOT_DISRUPT);
  const isEvicted = pod.shape.owner?.kind !== "Node" && !isTolerated(DISRUPTED_TAINT, pod.shape.spec.tolerations);
  return [
    ...(mark && isProtected(pod, mark, now)
      ? [podHold(cluster, pod, "annotation", `has ${DO_NOT_DISRUPT}: "${mark}"`, "remove the annotation from its pods")]
      : []),
    ...(isEvicted ? budgetHolds(cluster, pod) : []),
  ];
}

function poolHolds({ metadata: { name }, spec }: NodePool, isEmpty: boolean): FoundHold[] {
  const { consolidateAfter, consolidationPolicy, budgets } = spec?.disruption ?? {};
  const cause = isEmpty ? "Empty" : "Underutilized";
  // One with a schedule only delays consolidation.
  const isFrozen = itemsOf(budgets).some(
    ({ nodes, reasons, schedule }) =>
      /^0+%?$/.test(String(nodes)) && !schedule && (!Array.isArray(reasons) || reasons.includes(cause)),
  );
  const settings: [holds: boolean, says: string, remedy: string][] = [
    [spec?.replicas !== undefined, `keeps a fixed ${spec?.replicas} nodes`, "remove its replicas"],
    [consolidateAfter === "Never", "has consolidateAfter: Never", "set consolidateAfter to a duration, such as 5m"],
    [
      consolidationPolicy === "WhenEmpty" && !isEmpty,
      "consolidates only empty nodes",
      "set consolidationPolicy: WhenEmptyOrUnderutilized",
    ],
    [isFrozen, "has a disruption budget of 0 nodes", "raise that budget to 1 node or 10%"],
  ];
  return settings.flatMap(([holds, says, remedy]) =>
    holds ? { reason: "setting", object: `NodePool/${name}`, message: `NodePool ${name} ${says}`, remedy } : [],
  );
}

function nodeHolds({ name, labels, object: { metadata } }: NodeState): FoundHold[] {
  const object = `Node/${name}`;
  if (labelOf(metadata.annotations, DO_NOT_DISRUPT) === "true")
    return [
      {
        reason: "annotation",
        object,
        message: `${name} has ${DO_NOT_DISRUPT}: "true"`,
        remedy: `kubectl annotate node ${name} ${DO_NOT_DISRUPT}-`,
      },
    ];
  const isStarting = labelOf(labels, "karpenter.sh/registered") && !labelOf(labels, "karpenter.sh/initialized");
  return isStarting
    ? [
        {
          reason: "setting",
          object,
          message: `${name} is not initialized`,
          remedy: "see in its NodeClaim which startup taint or resource it waits for",
        },
      ]
    : [];
}

/** Without the NodePool, its defaults are assumed. */
export function karpenterPolicy(cluster: Cluster, name: string, now: number | undefined): Policy {
  const pool = cluster.objects.get<NodePool>("NodePool", undefined, name);
  const moves = (pod: Pod): boolean => isActive(pod) && !isLeftAlone(pod);
  return {
    autoscaler: "karpenter",
    pool: name,
    moves,
    holds(node) {
      const pods = node.pods.filter(isActive);
      return [
        ...nodeHolds(node),
        ...(pool ? poolHolds(pool, !pods.some(moves)) : []),
        ...pods.flatMap((pod) => podHolds(cluster, pod, now)),
      ];
    },
  };
}
