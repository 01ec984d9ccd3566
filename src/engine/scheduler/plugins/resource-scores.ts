// Mirrors resource_allocation.go, balanced_allocation.go and the three strategies in
// pkg/scheduler/framework/plugins/noderesources.
import type { Cluster } from "../../cluster/cluster.js";
import { isTabled } from "../../cluster/load-table.js";
import type { ScoringStrategy } from "../../../kube/profile.js";
import { amountOf, percentOf } from "../../../kube/quantity.js";
import { podRequests, resourceIndex, SCORING_DEFAULTS } from "../../../kube/resources.js";
import type { Plugin, PluginContext, Scorer } from "../plugin.js";
import type { PodShape } from "../../cluster/pod-shape.js";

interface Demand {
  index: number;
  amount: number;
  weight: number;
}

const ALWAYS_SCORED = ["cpu", "memory", "ephemeral-storage"];

/** An extended resource counts only for a pod that asks for it. */
function demandsOf(resources: { name: string; weight?: number }[], requested: (name: string) => number): Demand[] {
  const demands: Demand[] = [];
  for (const { name, weight = 1 } of resources) {
    const amount = requested(name);
    if (amount > 0 || ALWAYS_SCORED.includes(name)) demands.push({ index: resourceIndex(name), amount, weight });
  }
  return demands;
}

const requestedAmount = ({ requests }: PodShape, name: string): number =>
  requests.find((it) => it.name === name)?.amount ?? 0;

const scoredAmount = (shape: PodShape, name: string): number =>
  name === "cpu" ? shape.scoredCpu : name === "memory" ? shape.scoredMemory : requestedAmount(shape, name);

function alongShape(shape: ScoringStrategy["shape"], utilization: number): number {
  const next = shape.findIndex((point) => utilization <= point.utilization);
  if (next <= 0) return shape.at(next)!.score * 10;
  const [from, to] = [shape[next - 1]!, shape[next]!];
  const rise = (to.score - from.score) * 10 * (utilization - from.utilization);
  return from.score * 10 + Math.trunc(rise / (to.utilization - from.utilization));
}

function allocatableOn({ loads, nodesById }: Cluster, id: number, resource: number): number {
  return isTabled(resource) ? loads.allocatable(id, resource) : (nodesById[id]!.allocatable[resource] ?? 0);
}

function requestedOn({ loads, nodesById }: Cluster, id: number, resource: number): number {
  return isTabled(resource) ? loads.requested(id, resource) : (nodesById[id]!.requested[resource] ?? 0);
}

function loadScorer(demands: readonly Demand[], scoreById: (id: number) => number): Scorer {
  let key = "";
  for (const { index, amount } of demands) key += `${index}=${amount},`;
  return { scope: "load", key, normalization: "none", score: ({ id }) => scoreById(id), scoreById };
}

export function fitScorer({ pod, profile, cluster }: PluginContext): Scorer {
  const { type, resources, shape } = profile.fit.strategy;
  // Unlike the filter and the balance score, this score does not see the incoming pod's pod-level requests.
  const { spec } = pod.shape;
  const isPlain = !spec.resources && !spec.initContainers;
  const totals = isPlain ? undefined : podRequests({ ...spec, resources: undefined }, SCORING_DEFAULTS);
  const demands = demandsOf(resources, (name) =>
    totals ? amountOf(name, totals.get(name) ?? 0n) : scoredAmount(pod.shape, name),
  );
  const byShape = type === "RequestedToCapacityRatio";
  const countsFree = type === "LeastAllocated";
  return loadScorer(demands, (id) => {
      let sum = 0;
      let weights = 0;
      for (const { index, amount, weight } of demands) {
        const capacity = allocatableOn(cluster, id, index);
        if (capacity === 0) continue;
        const held = isTabled(index) ? cluster.loads.scored(id, index) : requestedOn(cluster, id, index);
        const used = Math.min(capacity, held + amount);
        const share = percentOf(countsFree ? capacity - used : used, capacity);
        const score = byShape ? alongShape(shape, share) : share;
        if (byShape && score === 0) continue;
        sum += score * weight;
        weights += weight;
      }
      if (weights === 0) return 0;
      return byShape ? Math.round(sum / weights) : Math.trunc(sum / weights);
    });
}

/**
 * 100 × (1 − the standard deviation of the resources' utilisation), in upstream's order of floating-point operations.
 */
function balance(cluster: Cluster, id: number, demands: Demand[], withPod: boolean, fills: number[]): number {
  let count = 0;
  let total = 0;
  for (const { index, amount } of demands) {
    const capacity = allocatableOn(cluster, id, index);
    if (capacity === 0) continue;
    total += fills[count++] = Math.min(1, (requestedOn(cluster, id, index) + (withPod ? amount : 0)) / capacity);
  }
  let deviation = count === 2 ? Math.abs((fills[0]! - fills[1]!) / 2) : 0;
  if (count > 2) {
    const mean = total / count;
    let squares = 0;
    for (let at = 0; at < count; at++) squares += (fills[at]! - mean) * (fills[at]! - mean);
    deviation = Math.sqrt(squares / count);
  }
  return Math.trunc((1 - deviation) * 100);
}

export const balancedAllocation: Plugin = {
  name: "NodeResourcesBalancedAllocation",
  readsOnlyNeeds: true,
  scorer({ pod, profile, cluster }) {
 const { balanceSkipsBestEffort, balanceScoresTheChange } = cluster.controlPlane;
    const resources = profile.balancedResources.map((name) => ({ name }));
    const demands = demandsOf(resources, (name) => requestedAmount(pod.shape, name));
    if (balanceSkipsBestEffort && demands.every(({ amount }) => amount === 0)) return undefined;
    const fills = demands.map(() => 0.5);
    return loadScorer(demands, (id) => {
        const after = balance(cluster, id, demands, true, fills);
        if (!balanceScoresTheChange) return after;
        return 50 + Math.trunc((50 + after - balance(cluster, id, demands, false, fills)) / 2);
    });
  },
};
