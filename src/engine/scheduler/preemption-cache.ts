// Replicas that preempt one after another change one node each, so the victims on the other nodes stay the same.
import type { PodShape } from "../cluster/pod-shape.js";
import type { NodeState } from "../cluster/node-state.js";
import type { DisruptionBudget } from "../../kube/objects.js";
import { memoized } from "../../util/memo.js";
import type { CompiledPod } from "./compiled-pod.js";
import { tryPreemption } from "./decide.js";
import { narrowingOf } from "./node-status.js";
import type { Constraint } from "./plugin.js";
import { bestCandidates, recordedDisruptionsAllowed, type Candidate } from "./preemption.js";
import { areAlike, familyOf } from "./siblings.js";

interface NodeResult {
  candidate: Candidate | undefined;
  podChanges: number;
  /** What each PodDisruptionBudget allowed, up to the number of pods on the node. */
  allowed: [DisruptionBudget, number][];
}

interface Results {
  /** By node id. */
  byNode: (NodeResult | undefined)[];
  seenMovements: number;
  budgetsVersion: number;
}

const known = new WeakMap<CompiledPod, Results>();

function seesOtherNodes({ scope, perDomain, tallies }: Constraint): boolean {
  return scope === "cluster" && !(perDomain && tallies!.every(({ topology }) => topology.perNode));
}

/** The earlier results, unless something has changed that bears on every node. */
function resultsFor(compiled: CompiledPod): Results["byNode"] {
  const { movements, objects } = compiled.cluster;
  const budgetsVersion = objects.version("PodDisruptionBudget");
  const last = known.get(compiled);
  const wide = compiled.constraints.filter(seesOtherNodes);
  const holds =
    last?.budgetsVersion === budgetsVersion &&
    movements
      .since(last.seenMovements)
      ?.every(({ pod }) => wide.every(({ affectedBy }) => affectedBy?.(pod) === false));
  const byNode = holds ? last.byNode : new Array<NodeResult | undefined>(compiled.cluster.nodeSlots);
  known.set(compiled, { byNode, seenMovements: movements.count, budgetsVersion });
  return byNode;
}

/** By family, the constraints of the last pod that no eviction on any node could help. */
const newHopeless = (): Map<PodShape | string, readonly Constraint[]> => new Map();

/** The same as `best` of `tryPreemption`. `compiled` must be in sync with the cluster. */
export function preemptionCandidates(
  compiled: CompiledPod,
  nodes: readonly NodeState[],
  disruptionsAllowed = recordedDisruptionsAllowed,
): Candidate[] {
  const { cluster, pod } = compiled;
  if (!cluster.pods.hasPriorityBelow(pod.shape.priority)) return [];
  const allowedNow = memoized(disruptionsAllowed);
  if (cluster.pods.hasNominations || nodes.length === 1) return tryPreemption(compiled, nodes, allowedNow)?.best ?? [];

  // Pods with claims of their own are compiled one by one, so they find no results of their own.
  const [hopeless, family] = [cluster.remembered(newHopeless), familyOf(cluster, pod.shape)];
  if (hopeless.has(family) && areAlike(hopeless.get(family)!, compiled.constraints)) return [];

  const byNode = resultsFor(compiled);
  const candidates: Candidate[] = [];
  for (const node of nodes) {
    const { podChanges, podCount } = node;
    let result = byNode[node.id];
    if (
      result?.podChanges !== podChanges ||
      result.allowed.some(([budget, count]) => Math.min(podCount, allowedNow(budget)) !== count)
    ) {
      const allowed: NodeResult["allowed"] = [];
      const noting = (budget: DisruptionBudget): number => {
        allowed.push([budget, Math.min(podCount, allowedNow(budget))]);
        return allowedNow(budget);
      };
      // No eviction changes such a verdict, and asking why the node fails costs far more.
      const isClosed = compiled.constraints.some((it) => it.scope === "node" && !it.check(node));
      const candidate = isClosed ? undefined : tryPreemption(compiled, [node], noting)?.best[0];
      result = byNode[node.id] = { candidate, podChanges, allowed };
    }
    if (result.candidate) candidates.push(result.candidate);
  }
  const { refusal, nodes: narrowed } = narrowingOf(compiled);
  if (candidates.length === 0 && nodes === cluster.nodes && !refusal && !narrowed)
    hopeless.set(family, compiled.constraints);
  return bestCandidates(candidates);
}
