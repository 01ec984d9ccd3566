import { budgetsCovering, budgetState, type BudgetState } from "../../engine/cluster/budgets.js";
import type { Cluster } from "../../engine/cluster/cluster.js";
import type { NodeState } from "../../engine/cluster/node-state.js";
import { workloadIdOf } from "../../engine/cluster/ownership.js";
import { MIRROR_ANNOTATION } from "../../engine/cluster/pod-reader.js";
import { isFinished, type Pod } from "../../engine/cluster/pod.js";
import { switchovers } from "../../engine/controllers/operators/cloudnative-pg.js";
import { compareText, idOf } from "../../kube/meta.js";
import type { DisruptionBudget } from "../../kube/objects.js";
import { parseSelector, selects } from "../../kube/selector.js";
import { listOf, namesOf, plural } from "../wording.js";
import { scaleUpFor, type AddedNode } from "../state/scale-up.js";
import type { BlockedEviction, DrainResult } from "../state/results.js";
import type { Simulator } from "../../engine/simulator/simulator.js";
import { hasPools } from "../../engine/autoscaling/offer.js";

export interface DrainOptions {
  podSelector?: string;
  /** Delete the pods, and so pass by PodDisruptionBudgets. */
  disableEviction?: boolean;
}

type Refusal = Omit<BlockedEviction, "pod" | "workload">;

function budgetMessage({ spec }: DisruptionBudget, { expected, healthy, desiredHealthy }: BudgetState): string {
  if (spec?.minAvailable === undefined && spec?.maxUnavailable === undefined)
    return "it has neither minAvailable nor maxUnavailable";
  const rule =
    spec?.maxUnavailable === undefined
      ? `minAvailable: ${spec.minAvailable}`
      : `maxUnavailable: ${spec.maxUnavailable}`;
  return expected === 0
    ? `${rule} needs a replica count, and the owner of a selected pod has none`
    : `${rule} needs ${plural(desiredHealthy, "ready pod")}, and ${healthy} of ${expected} ${healthy === 1 ? "is" : "are"} ready`;
}

/** The Eviction API for one burst of requests, in which each grant spends the budget's status. */
function evictionApi(cluster: Cluster): (pod: Pod) => Refusal | undefined {
  const states = new Map<DisruptionBudget, BudgetState>();
  return (pod) => {
    if (pod.phase === "Pending" || isFinished(pod) || pod.terminating) return undefined;
    const covering = budgetsCovering(cluster, pod);
    const [budget, second] = covering;
    if (!budget) return undefined;
    const budgets = covering.map(idOf).sort(compareText);
    if (second) {
      const message = `${namesOf(covering.map(({ metadata }) => metadata))} cover the same pod, and an eviction supports only one PodDisruptionBudget`;
      return { reason: "several-budgets", budgets, message };
    }
    if (!states.has(budget)) states.set(budget, budgetState(cluster, budget));
    const state = states.get(budget)!;
    const isHealthy = state.desiredHealthy > 0 && state.healthy >= state.desiredHealthy;
    if (!pod.ready && (isHealthy || budget.spec?.unhealthyPodEvictionPolicy === "AlwaysAllow")) return undefined;
    if (state.allowed === 0) return { reason: "budget", budgets, message: budgetMessage(budget, state) };
    state.allowed--;
    return undefined;
  };
}

export function isLeftAlone(pod: Pod): boolean {
  const kind = pod.shape.owner?.kind;
  return (
    kind === "Node" || pod.annotations?.[MIRROR_ANNOTATION] !== undefined || (kind === "DaemonSet" && !isFinished(pod))
  );
}

/** kubectl lists the node's pods once, evicts them all at once, and retries those that are refused. */
function drainNode(simulator: Simulator, node: NodeState, options: DrainOptions, scaleUp: () => boolean): DrainResult {
  const { cluster } = simulator;
  const selector = parseSelector(options.podSelector ?? "");
  const listed = cluster
    .boundTo(node.name)
    .filter((pod) => !isLeftAlone(pod) && selects(selector, pod.shape.labels))
    .sort((a, b) => compareText(a.id, b.id));
  const stillThere = (pods: readonly Pod[]): Pod[] =>
    pods.flatMap(({ id, createdAt, simulated }) => {
      const pod = cluster.pods.get(id);
      return pod?.nodeName === node.name && pod.createdAt === createdAt && pod.simulated === simulated ? pod : [];
    });
  const refusals = new Map<string, Refusal | undefined>();
  let evicted = 0;
  for (let left = listed.filter((pod) => !pod.terminating); left.length > 0;) {
    for (const change of switchovers(cluster, node)) simulator.apply(change);
    left = stillThere(left);
    const evict = evictionApi(cluster);
    for (const pod of left) refusals.set(pod.id, options.disableEviction ? undefined : evict(pod));
    const granted = left.filter(({ id }) => !refusals.get(id));
    if (granted.length === 0 && !scaleUp()) break;
    // The requests arrive one by one, so a replacement may be placed while other pods have yet to go.
    const first = new Set(granted.filter(() => simulator.draw(2) === 0));
    for (const pod of first) simulator.removePod(pod, "evicted", node.name);
    evicted += first.size;
    simulator.settle({ skipTime: false });
    left = stillThere(left.filter((pod) => !first.has(pod)));
  }
  const unreachable: Refusal = {
    reason: "node-unreachable",
    budgets: [],
    message: "the node is not ready, so no kubelet confirms that the pod is gone",
  };
  const held = ({ finalizers }: Pod): Refusal | undefined =>
    finalizers && {
      reason: "finalizer",
      budgets: [],
      message: `nothing has removed ${listOf(finalizers)} since it was deleted`,
    };
  const blocked = stillThere(listed).flatMap((pod) => {
    const refusal = refusals.get(pod.id) ?? (pod.terminating ? (held(pod) ?? unreachable) : undefined);
    return refusal ? { pod: pod.id, workload: workloadIdOf(cluster, pod), ...refusal } : [];
  });
  return { node: node.name, evicted, blocked };
}

/**
 * Drains nodes one after another. A PodDisruptionBudget may wait for a replacement that has no node, and only then do
 * the autoscalers add nodes for good. Otherwise the pods are left waiting, and count as `needsNode`.
 */
export class Drainer {
  private readonly added: AddedNode[] = [];

  constructor(private readonly simulator: Simulator) {}

  drain(node: NodeState, options: DrainOptions = {}): DrainResult {
    return drainNode(this.simulator, node, options, () => this.scaleUp());
  }

  /** The nodes that autoscalers added. Once they have begun, they also serve the last replacements. */
  finish(): AddedNode[] {
    if (this.added.length > 0) this.scaleUp();
    return this.added;
  }

  private scaleUp(): boolean {
    const { cluster } = this.simulator;
    if (!hasPools(cluster)) return false;
    const waiting = cluster.pods.waiting.filter(({ simulated }) => simulated);
    const added = scaleUpFor(this.simulator, new Set(waiting.map((pod) => workloadIdOf(cluster, pod))));
    this.added.push(...added);
    return added.length > 0;
  }
}

export function unseenBudgetsNote({ cluster }: Simulator, evicted: number): string[] {
  return evicted > 0 && !cluster.captured("PodDisruptionBudget")
    ? ["the snapshot has no PodDisruptionBudgets; if the cluster has some, they may block the drain"]
    : [];
}
