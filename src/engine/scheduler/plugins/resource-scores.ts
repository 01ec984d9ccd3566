// Mirrors resource_allocation.go, balanced_allocation.go and the three strategies in
// pkg/scheduler/framework/plugins/noderesources.
import type { Cluster } from "../../cluster/cluster.js";
import { isTabled } from "../../cluster/load-table.js";
import type { ScoringStrategy } from "../../../kube/profile.js";
import { amountOf, percentOf } from "../../../kube/quantity.js";
import { CPU, MEMORY, podRequests, resourceIndex, SCORING_DEFAULTS } from "../../../kube/resources.js";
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
  return isTabled(resource) ? loads.requested(id, resource) : nodesById[id]!.requestedOf(resource);
}

/** Nearly every profile weighs CPU and memory alike, and nothing else. That case is quicker without a loop. */
function isUsual(demands: readonly Demand[]): boolean {
  const [first, second] = demands;
  return (
    demands.length === 2 &&
    first!.index === CPU &&
    second!.index === MEMORY &&
    first!.weight === second!.weight &&
    first!.weight > 0
  );
}

type AddScores = NonNullable<Scorer["addScores"]>;

/**
 * @param addUsual Gives the same as `score` where the demands are usual. Each scorer has a loop of its own, since a
 * shared one would make a call for every node.
 */
function loadScorer(
  { profile }: PluginContext,
  demands: readonly Demand[],
  score: (id: number) => number,
  addUsual: AddScores | undefined,
): Scorer {
  const addEach: AddScores = (ids, weight, sums) => ids.forEach((id) => (sums[id]! += weight * score(id)));
  return {
    scope: "load",
    key: [profile.schedulerName, ...demands.map(({ index, amount }) => `${index}=${amount}`)].join(),
    normalization: "none",
    score: ({ id }) => score(id),
    addScores: addUsual && isUsual(demands) ? addUsual : addEach,
  };
}

function shareOf(wanted: number, capacity: number, countsFree: boolean): number {
  const used = wanted < capacity ? wanted : capacity;
  return percentOf(countsFree ? capacity - used : used, capacity);
}

export function fitScorer(context: PluginContext): Scorer {
  const { pod, profile, cluster } = context;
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
  const score = (id: number): number => {
    let sum = 0;
    let weights = 0;
    for (const { index, amount, weight } of demands) {
      const capacity = allocatableOn(cluster, id, index);
      if (capacity === 0) continue;
      const held = isTabled(index) ? cluster.loads.scored(id, index) : requestedOn(cluster, id, index);
      const share = shareOf(held + amount, capacity, countsFree);
      const score = byShape ? alongShape(shape, share) : share;
      if (byShape && score === 0) continue;
      sum += score * weight;
      weights += weight;
    }
    if (weights === 0) return 0;
    return byShape ? Math.round(sum / weights) : Math.trunc(sum / weights);
  };
  const addUsual: AddScores = (ids, weight, sums) => {
    const { loads } = cluster;
    const cpu = demands[0]!.amount;
    const memory = demands[1]!.amount;
    for (let at = 0; at < ids.length; at++) {
      const id = ids[at]!;
      const cpus = loads.allocatable(id, CPU);
      const bytes = loads.allocatable(id, MEMORY);
      if (cpus === 0 || bytes === 0) sums[id]! += weight * score(id);
      else {
        const ofCpu = shareOf(loads.scored(id, CPU) + cpu, cpus, countsFree);
        sums[id]! += weight * ((ofCpu + shareOf(loads.scored(id, MEMORY) + memory, bytes, countsFree)) >> 1);
      }
    }
  };
  return loadScorer(context, demands, score, byShape ? undefined : addUsual);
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
  if (count === 2) return balanceOfTwo(fills[0]!, fills[1]!);
  let deviation = 0;
  if (count > 2) {
    const mean = total / count;
    let squares = 0;
    for (let at = 0; at < count; at++) squares += (fills[at]! - mean) * (fills[at]! - mean);
    deviation = Math.sqrt(squares / count);
  }
  return Math.trunc((1 - deviation) * 100);
}

function balanceOfTwo(first: number, second: number): number {
  return ((1 - Math.abs(((first < 1 ? first : 1) - (second < 1 ? second : 1)) * 0.5)) * 100) | 0;
}

const changeScore = (before: number, after: number): number => 50 + (((50 + after - before) / 2) | 0);

export const balancedAllocation: Plugin = {
  name: "NodeResourcesBalancedAllocation",
  readsOnlyNeeds: true,
  scorer(context) {
    const { pod, profile, cluster } = context;
    const { balanceSkipsBestEffort, balanceScoresTheChange } = cluster.controlPlane;
    const resources = profile.balancedResources.map((name) => ({ name }));
    const demands = demandsOf(resources, (name) => requestedAmount(pod.shape, name));
    if (balanceSkipsBestEffort && demands.every(({ amount }) => amount === 0)) return undefined;
    const fills = demands.map(() => 0.5);
    const score = (id: number): number => {
      const after = balance(cluster, id, demands, true, fills);
      return balanceScoresTheChange ? changeScore(balance(cluster, id, demands, false, fills), after) : after;
    };
    return loadScorer(context, demands, score, (ids, weight, sums) => {
      const { loads } = cluster;
      const cpu = demands[0]!.amount;
      const memory = demands[1]!.amount;
      for (let at = 0; at < ids.length; at++) {
        const id = ids[at]!;
        const cpus = loads.allocatable(id, CPU);
        const bytes = loads.allocatable(id, MEMORY);
        const heldCpus = loads.requested(id, CPU);
        const heldBytes = loads.requested(id, MEMORY);
        if (cpus === 0 || bytes === 0) sums[id]! += weight * score(id);
        else {
          const after = balanceOfTwo((heldCpus + cpu) / cpus, (heldBytes + memory) / bytes);
          sums[id]! +=
            weight *
            (balanceScoresTheChange ? changeScore(balanceOfTwo(heldCpus / cpus, heldBytes / bytes), after) : after);
        }
      }
    });
  },
};
