// Mirrors pkg/scheduler/framework/preemption/preemption.go and plugins/defaultpreemption/default_preemption.go.
import { budgetsCovering } from "../cluster/budgets.js";
import type { NodeState } from "../cluster/node-state.js";
import type { Pod } from "../cluster/pod.js";
import { compareText } from "../../kube/meta.js";
import type { DisruptionBudget } from "../../kube/objects.js";
import { toSelector } from "../../kube/selector.js";
import { filterStatus, narrowingOf } from "./node-status.js";
import type { CompiledPod } from "./compiled-pod.js";

export interface Candidate {
  node: NodeState;
  /** Most important first. */
  victims: Pod[];
  budgetViolations: number;
}

export interface PreemptionResult {
  /** The best candidates, among which the real scheduler picks at random. Empty if there is none. */
  best: Candidate[];
  /** Why the pod may not preempt at all, in the scheduler's words. */
  ineligible?: string;
  /** The nodes where the pod does not fit even with all lower-priority pods removed. */
  tried: readonly NodeState[];
  /** Why preemption fails on a node where it was tried, in the scheduler's words. */
  reasonsOn(node: NodeState): string[] | undefined;
}

/** How many more evictions a PodDisruptionBudget allows. */
export type DisruptionsAllowed = (budget: DisruptionBudget) => number;

export const recordedDisruptionsAllowed: DisruptionsAllowed = (budget) => budget.status?.disruptionsAllowed ?? 0;

/** A pod that has not started counts as starting now. */
const startOf = (pod: Pod): number => pod.startedAt ?? Number.MAX_SAFE_INTEGER;

function byImportance(a: Pod, b: Pod): number {
  return b.shape.priority - a.shape.priority || startOf(a) - startOf(b) || compareText(a.id, b.id);
}

/** Finds whom to evict so that a pod which fits nowhere fits on one of `nodes`. */
export function preempt(
  compiled: CompiledPod,
  nodes: readonly NodeState[],
  disruptionsAllowed = recordedDisruptionsAllowed,
): PreemptionResult {
  const { refusal, nodes: narrowed } = narrowingOf(compiled);
  const mightHelp = (node: NodeState): boolean =>
    !refusal && (narrowed?.has(node.name) ?? true) && filterStatus(compiled, node)?.unresolvable === false;
  const lowerPods = (node: NodeState): Pod[] =>
    node.pods.filter(({ shape }) => shape.priority < compiled.pod.shape.priority);

  const ineligible = whyIneligible(compiled, mightHelp, lowerPods);
  const failed = new Map<NodeState, string[]>();
  const candidates: Candidate[] = [];
  const hasVictims = !ineligible && compiled.cluster.pods.hasPriorityBelow(compiled.pod.shape.priority);
  for (const node of hasVictims ? nodes : []) {
    const lower = lowerPods(node);
    if (lower.length === 0 || !mightHelp(node)) continue;
    const outcome = selectVictims(compiled, node, lower.sort(byImportance), disruptionsAllowed);
    if (Array.isArray(outcome)) failed.set(node, outcome);
    else if (outcome.victims.length > 0) candidates.push(outcome);
  }
  return {
    best: bestCandidates(candidates),
    ineligible,
    tried: [...failed.keys()],
    reasonsOn: (node) =>
      failed.get(node) ?? (mightHelp(node) ? ["No preemption victims found for incoming pod"] : undefined),
  };
}

function whyIneligible(
  { pod, cluster }: CompiledPod,
  mightHelp: (node: NodeState) => boolean,
  lowerPods: (node: NodeState) => Pod[],
): string | undefined {
  if (pod.shape.spec.preemptionPolicy === "Never") return "not eligible due to preemptionPolicy=Never.";
  const nominated = cluster.node(pod.nominatedNode);
  const isBeingPreempted = (other: Pod): boolean =>
    Boolean(
      other.terminating &&
      other.status?.conditions?.some((c) => c.reason === "PreemptionByScheduler" && c.status === "True"),
    );
  return nominated && mightHelp(nominated) && lowerPods(nominated).some(isBeingPreempted)
    ? "not eligible due to a terminating pod on the nominated node."
    : undefined;
}

/**
 * Removes all lower-priority pods, then adds back each one that still lets the pod fit. Those whose eviction would
 * violate a PodDisruptionBudget are added back first.
 */
function selectVictims(
  compiled: CompiledPod,
  node: NodeState,
  lower: Pod[],
  disruptionsAllowed: DisruptionsAllowed,
): Candidate | string[] {
  for (const pod of lower) compiled.suppose(pod, node, -1);
  if (!compiled.fits(node)) {
    const { reasons } = filterStatus(compiled, node)!;
    for (const pod of lower) compiled.suppose(pod, node, 1);
    return reasons;
  }
  const protectedPods = overBudget(compiled, lower, disruptionsAllowed);
  const victims: Pod[] = [];
  for (const pod of [...protectedPods, ...lower.filter((other) => !protectedPods.has(other))]) {
    compiled.suppose(pod, node, 1);
    if (compiled.fits(node)) continue;
    compiled.suppose(pod, node, -1);
    victims.push(pod);
  }
  for (const pod of victims) compiled.suppose(pod, node, 1);
  return {
    node,
    victims: victims.sort(byImportance),
    budgetViolations: victims.filter((pod) => protectedPods.has(pod)).length,
  };
}

function overBudget({ cluster }: CompiledPod, pods: Pod[], disruptionsAllowed: DisruptionsAllowed): Set<Pod> {
  const left = new Map<DisruptionBudget, number>();
  const over = new Set<Pod>();
  if (cluster.objects.version("PodDisruptionBudget") === 0) return over;
  for (const pod of pods) {
    if (Object.keys(pod.shape.labels).length === 0) continue;
    for (const budget of budgetsCovering(cluster, pod)) {
      // Unlike an eviction, preemption ignores a budget that selects everything.
      if (!toSelector(budget.spec?.selector)?.length || budget.status?.disruptedPods?.[pod.name]) continue;
      left.set(budget, (left.get(budget) ?? disruptionsAllowed(budget)) - 1);
      if (left.get(budget)! < 0) over.add(pod);
    }
  }
  return over;
}

// The criteria of pickOneNodeForPreemption, in order. The lowest value wins, and ties go on to the next.
const CRITERIA: ((candidate: Candidate) => number)[] = [
  ({ budgetViolations }) => budgetViolations,
  ({ victims }) => victims[0]!.shape.priority,
  ({ victims }) => victims.reduce((sum, pod) => sum + pod.shape.priority + 2 ** 31, 0),
  ({ victims }) => victims.length,
  ({ victims }) => -startOf(victims[0]!),
];

export function bestCandidates(candidates: Candidate[]): Candidate[] {
  return CRITERIA.reduce((left, cost) => {
    if (left.length < 2) return left;
    const least = left.reduce((min, candidate) => Math.min(min, cost(candidate)), Infinity);
    return left.filter((candidate) => cost(candidate) === least);
  }, candidates);
}
