// Spot or on demand: what a node costs as either, and what changes on the nodes of a pool that is told to switch.
import {
  cloudOfNode,
  HOURS_A_MONTH,
  monthlyPriceOf,
  type Machine,
} from "../../engine/autoscaling/machines/catalogue.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import type { Labels } from "../../kube/meta.js";
import { isSpot, KARPENTER_CAPACITY_LABEL, SPOT_LABELS } from "../../kube/providers.js";
import type { Taint } from "../../kube/taints.js";
import { UsageError } from "../../util/usage-error.js";
import { matchesGlob } from "../rules/shared/patterns.js";
import { listOf } from "../wording.js";
import { nameOfPool, type NodePool } from "./pools.js";

/** Names of pools, in which `*` stands for any text. Default: each pool keeps its capacity type. */
export interface CapacityChoice {
  /** The pools that are to have spot nodes. */
  spot?: readonly string[];
  /** The pools that are to have on-demand nodes. */
  onDemand?: readonly string[];
}

/** How a pool's new nodes differ from today's, once it has the other capacity type. */
export interface CapacityChange {
  labels: { set: Labels; remove: string[] };
  taints: { add: Taint[]; remove: Taint[] };
}

const AKS_PRIORITY = "kubernetes.azure.com/scalesetpriority";

/** An on-demand node lacks the other labels of `SPOT_LABELS`. */
const ON_DEMAND_LABELS: Labels = {
  [KARPENTER_CAPACITY_LABEL]: "on-demand",
  "eks.amazonaws.com/capacityType": "ON_DEMAND",
  "cloud.google.com/gke-provisioning": "standard",
  "kubernetes.azure.com/priority": "regular",
  "capacity-type": "on-demand",
};

const USUAL_MARKS = {
  aws: "eks.amazonaws.com/capacityType",
  gcp: "cloud.google.com/gke-spot",
  azure: AKS_PRIORITY,
  other: "node.kubernetes.io/lifecycle",
};

/** The catalogue has no spot prices. Only berth.yaml can give one. */
export function spotHourlyPriceOf({ controlPlane }: Cluster, { name }: Machine): number | undefined {
  return controlPlane.declarations?.machines?.find((it) => it.name === name)?.spotHourlyPrice;
}

export function priceAs(cluster: Cluster, machine: Machine | undefined, spot: boolean): number | undefined {
  if (!spot || !machine) return monthlyPriceOf(machine);
  const hourly = spotHourlyPriceOf(cluster, machine);
  return hourly === undefined ? undefined : hourly * HOURS_A_MONTH;
}

function toSpot(node: NodeState, present: readonly string[]): CapacityChange {
  const isKarpenter = present.includes(KARPENTER_CAPACITY_LABEL);
  const keys = isKarpenter ? present : [...present, USUAL_MARKS[cloudOfNode(node) ?? "other"]];
  // AKS taints every spot pool.
  const isTainted = !isKarpenter && keys.includes(AKS_PRIORITY);
  return {
    labels: { set: Object.fromEntries(keys.map((key) => [key, SPOT_LABELS[key]!])), remove: [] },
    taints: { add: isTainted ? [{ key: AKS_PRIORITY, value: "spot", effect: "NoSchedule" }] : [], remove: [] },
  };
}

function toOnDemand({ taints }: NodeState, present: readonly string[]): CapacityChange {
  return {
    labels: {
      set: Object.fromEntries(Object.entries(ON_DEMAND_LABELS).filter(([key]) => present.includes(key))),
      remove: present.filter((key) => !(key in ON_DEMAND_LABELS)),
    },
    taints: { add: [], remove: taints.filter(({ key, value = "" }) => isSpot({ [key]: value })) },
  };
}

/** For each pool that is told to have the capacity type which it does not have today. */
export function capacityChanges(
  pools: readonly NodePool[],
  { spot = [], onDemand = [] }: CapacityChoice,
): Map<NodePool, CapacityChange> {
  const named = (flag: string, patterns: readonly string[]): NodePool[] =>
    patterns.flatMap((pattern) => {
      const own = pools.filter(({ name, nodes }) => name === pattern || matchesGlob(pattern, nameOfPool(nodes[0]!)));
      if (own.length > 0) return own;
      const names = [...new Set(pools.map(({ nodes }) => nameOfPool(nodes[0]!)))];
      throw new UsageError(`${flag} ${pattern} matches no pool; berth can size ${listOf(names, 8) || "none"}`);
    });
  const [asSpot, asOnDemand] = [named("--spot", spot), named("--on-demand", onDemand)];
  const both = asSpot.find((it) => asOnDemand.includes(it));
  if (both) throw new UsageError(`--spot and --on-demand both name the pool ${both.name}`);
  const changes = new Map<NodePool, CapacityChange>();
  for (const pool of [...asSpot, ...asOnDemand]) {
    const node = pool.nodes[0]!;
    const present = Object.keys(SPOT_LABELS).filter((key) => pool.nodes.some(({ labels }) => key in labels));
    if (isSpot(node.labels) !== asSpot.includes(pool))
      changes.set(pool, (asSpot.includes(pool) ? toSpot : toOnDemand)(node, present));
  }
  return changes;
}

export function changedBy(
  change: CapacityChange | undefined,
  labels: Labels,
  taints: readonly Taint[],
): { labels: Labels; taints: readonly Taint[] } {
  if (!change) return { labels, taints };
  const others = Object.entries(labels).filter(([key]) => !change.labels.remove.includes(key));
  const edited = [...change.taints.remove, ...change.taints.add];
  return {
    labels: { ...Object.fromEntries(others), ...change.labels.set },
    taints: [...taints.filter(({ key }) => !edited.some((it) => it.key === key)), ...change.taints.add],
  };
}
