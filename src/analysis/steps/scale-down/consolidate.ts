// Removes nodes one by one, as both autoscalers do: a node goes if nothing holds it and its pods fit on the others.
import { addNode } from "../../../engine/autoscaling/add-node.js";
import { machineOfNode, monthlyPriceOf } from "../../../engine/autoscaling/machines/catalogue.js";
import { isTaken, nodeToLaunch, offerOf, poolsOf } from "../../../engine/autoscaling/offer.js";
import type { Change, Cluster } from "../../../engine/cluster/cluster.js";
import type { NodeState } from "../../../engine/cluster/node-state.js";
import { makeShape, type PodShape } from "../../../engine/cluster/pod-shape.js";
import type { Pod } from "../../../engine/cluster/pod.js";
import { unplaced } from "../../../engine/controllers/create-pod.js";
import { podsOfWorkload } from "../../../engine/cluster/ownership.js";
import { CompiledPod, type Blocker } from "../../../engine/scheduler/compiled-pod.js";
import { equivalenceClasses } from "../../../engine/scheduler/equivalence-classes.js";
import type { Progress } from "../../../engine/simulator/simulator.js";
import { compareText } from "../../../kube/meta.js";
import { isSpot } from "../../../kube/providers.js";
import { groupBy } from "../../../util/group-by.js";
import type { ScaleDownNode } from "../../state/node-results.js";
import { IN_USE, keyOfHold, podHold, utilizationOf, type FoundHold, type Policy } from "./holds.js";
import { hasOwnClaims } from "../../../engine/cluster/pod-shape.js";

export interface Fate extends Pick<ScaleDownNode, "outcome" | "replacement"> {
  holds: FoundHold[];
}

export interface Consolidation {
  fates: Map<NodeState, Fate>;
  /** Why a placement that it relied on is not certain, by pod. */
  doubts: Map<Pod, string>;
  /** How many placements were tried. */
  work: number;
}

export const priceOf = (cluster: Cluster, node: NodeState): number | undefined =>
  monthlyPriceOf(machineOfNode(cluster, node));

/** The constraints that an edit can lift, by plugin. */
const SOFTENINGS: Readonly<Record<string, [what: string, remedy: string]>> = {
  InterPodAffinity: ["pod affinity or anti-affinity", "make that rule a preference"],
  PodTopologySpread: ["topology spread", "set whenUnsatisfiable: ScheduleAnyway"],
};

/** Takes the rules of `SOFTENINGS` off a workload's pods. */
function soften(cluster: Cluster, workloadId: string): void {
  for (const pod of podsOfWorkload(cluster, workloadId)) {
    const { spec } = pod.shape;
    const softer = {
      ...spec,
      topologySpreadConstraints: undefined,
      affinity: { nodeAffinity: spec.affinity?.nodeAffinity },
    };
    cluster.apply({
      type: "put-pod",
      pod: { ...pod, shape: makeShape({ ...pod.shape, spec: softer }, cluster.controlPlane) },
    });
  }
}

/** Why the pod fits on no other node. If it would fit but for free capacity, the cluster simply needs the node. */
function placementHold(cluster: Cluster, pod: Pod): FoundHold {
  const compiled = new CompiledPod(cluster, pod);
  const isRoom = ({ constraint }: Blocker): boolean => constraint.subject?.type === "resource";
  const rows = equivalenceClasses(compiled).map(([node]) => compiled.blockers(node!));
  const roomy = rows.filter((blockers) => !blockers.some(isRoom));
  const isSoft = ({ constraint }: Blocker): boolean => Object.hasOwn(SOFTENINGS, constraint.plugin);
  const soft = roomy.find((blockers) => blockers.length > 0 && blockers.every(isSoft))?.[0];
  if (soft) {
    const [what, remedy] = SOFTENINGS[soft.constraint.plugin]!;
    return podHold(cluster, pod, "constraint", `is kept off the other nodes by ${what}`, remedy);
  }
  const [nearest] = roomy.sort((a, b) => a.length - b.length)[0] ?? [];
  return !nearest || rows.some((blockers) => blockers.every(isRoom))
    ? podHold(cluster, pod, "no-room", "fits on no other node, for lack of free capacity", null)
    : podHold(cluster, pod, "constraint", `can use no other node: ${nearest.message}`, null);
}

/** One attempt to empty a node. It keeps its changes, so that a trial that went well can be repeated for good. */
class Attempt {
  readonly changes: Change[] = [];
  readonly doubts = new Map<Pod, string>();
  work = 0;
  launched: NodeState | undefined;
  private readonly compiled = new Map<PodShape, CompiledPod>();

  /** @param targets Where pods may go, the fullest first. */
  constructor(
    private readonly cluster: Cluster,
    private readonly targets: readonly NodeState[],
  ) {}

  /** Deletes the node and moves its pods. Returns those that fit nowhere. */
  vacate(node: NodeState, policy: Policy): Pod[] {
    const pods = node.pods.filter((pod) => policy.moves(pod));
    pods.sort((a, b) => b.shape.scoredCpu - a.shape.scoredCpu || compareText(a.id, b.id));
    for (const { id } of [...node.pods]) this.apply({ type: "delete-pod", id });
    this.apply({ type: "delete", id: `Node/${node.name}` });
    return pods.filter((pod) => !this.move(pod, this.targets));
  }

  /** The one new node that takes all these pods, if a NodePool has one. */
  launchFor(pods: readonly Pod[]): NodeState | undefined {
    const { cluster } = this;
    const waiting = pods.map((pod) => this.unbound(pod));
    for (const pool of poolsOf(cluster).filter(({ source }) => source === "NodePool")) {
      const offer = offerOf(cluster, pool, waiting[0]!);
      if (!isTaken(offer)) continue;
      const node = addNode(cluster, nodeToLaunch(cluster, offer, waiting), undefined, (it) => this.apply(it));
      this.launched = node;
      return pods.every((pod) => this.move(pod, [node])) ? node : undefined;
    }
    return undefined;
  }

  /** A bare pod's spec may still name the node that it was bound to. */
  unbound(pod: Pod): Pod {
    const { spec } = pod.shape;
    if (!spec.nodeName) return unplaced(pod);
    const shape = makeShape({ ...pod.shape, spec: { ...spec, nodeName: undefined } }, this.cluster.controlPlane);
    return unplaced({ ...pod, shape });
  }

  /** Both autoscalers take the first node that passes the filters, and neither counts on preemption. */
  private move(pod: Pod, targets: readonly NodeState[]): boolean {
    this.work++;
    const known = !hasOwnClaims(pod.shape) && this.compiled.get(pod.shape);
    const compiled = known && known.sync() ? known : new CompiledPod(this.cluster, this.unbound(pod));
    this.compiled.set(pod.shape, compiled);
    const target = targets.find((node) => node.present && compiled.fits(node));
    if (!target) return false;
    if (compiled.doubts[0]) this.doubts.set(pod, compiled.doubts[0]);
    this.apply({ type: "put-pod", pod: { ...pod, nodeName: target.name } });
    return true;
  }

  private apply(change: Change): void {
    this.cluster.apply(change);
    this.changes.push(change);
  }
}

const stays = (holds: FoundHold[]): Fate => ({ outcome: "stays", replacement: null, holds });

/** Leaves the cluster half changed. */
function fateOf(cluster: Cluster, attempt: Attempt, node: NodeState, policy: Policy, maySwapSpot: boolean): Fate {
  const price = priceOf(cluster, node);
  const left = attempt.vacate(node, policy);
  if (left.length === 0) return { outcome: "removed", replacement: null, holds: [] };
  const holds = [...groupBy(left, ({ shape }) => shape).values()].flatMap((same) => {
    const hold = placementHold(cluster, attempt.unbound(same[0]!));
    return same.map((pod) => ({ ...hold, pod }));
  });
  const fresh = policy.autoscaler === "karpenter" && price !== undefined && attempt.launchFor(left);
  const cost = fresh ? priceOf(cluster, fresh) : undefined;
  if (!fresh || cost === undefined || cost >= price) return stays(holds);
  if (isSpot(node.labels) && !maySwapSpot) return stays([spotHold(policy)]);
  const replacement = { machine: machineOfNode(cluster, fresh)!.name, monthlyCost: Math.round(cost) };
  return { outcome: "replaced", replacement, holds: [] };
}

function spotHold({ pool }: Policy): FoundHold {
  const message = "a smaller machine would do, but by default Karpenter replaces no spot node with another";
  return {
    reason: "setting",
    object: `NodePool/${pool}`,
    message,
    remedy: "turn on the feature gate SpotToSpotConsolidation, and allow 15 cheaper machine types",
  };
}

/**
 * Leaves the cluster as it was.
 * @param lifted Holds to disregard.
 */
export function consolidate(
  cluster: Cluster,
  policies: ReadonlyMap<NodeState, Policy>,
  lifted: readonly FoundHold[],
  progress: Progress,
): Consolidation {
  return cluster.trial(() => {
    for (const { reason, object } of lifted) if (reason === "constraint") soften(cluster, object);
    const keys = new Set(lifted.map(keyOfHold));
    const result: Consolidation = { fates: new Map(), doubts: new Map(), work: 0 };
    const shares = new Map(cluster.nodes.map((node) => [node, utilizationOf(node).share]));
    const emptiestFirst = cluster.nodes.toSorted((a, b) => shares.get(a)! - shares.get(b)!);
    const targets = emptiestFirst.toReversed();

    const judge = (node: NodeState, policy: Policy): Fate => {
      const holds = policy.holds(node).filter((hold) => !keys.has(keyOfHold(hold)));
      if (holds.some(({ reason }) => IN_USE.includes(reason))) return stays(holds);
      const attempt = new Attempt(cluster, targets);
      const fate = cluster.trial(() => fateOf(cluster, attempt, node, policy, keys.has(keyOfHold(spotHold(policy)))));
      result.work += attempt.work;
      if (holds.length + fate.holds.length > 0) return stays([...holds, ...fate.holds]);
      for (const change of attempt.changes) cluster.apply(change);
      for (const [pod, doubt] of attempt.doubts) result.doubts.set(pod, doubt);
      if (fate.replacement) targets.unshift(attempt.launched!);
      return fate;
    };

    const queue = emptiestFirst.filter((node) => policies.has(node));
    // A node that stays is judged again after another has gone, so that its holds are those of the final state.
    for (let unchanged = 0; unchanged < queue.length;) {
      const node = queue.shift()!;
      progress(`judging ${node.name}`);
      const fate = judge(node, policies.get(node)!);
      result.fates.set(node, fate);
      unchanged = fate.outcome === "stays" ? unchanged + 1 : 0;
      if (fate.outcome === "stays") queue.push(node);
    }
    return result;
  });
}
