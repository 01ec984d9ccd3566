// Does for simulations what queueing hints do in pkg/scheduler/backend/queue/scheduling_queue.go.
import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { PodShape } from "../cluster/pod-shape.js";
import type { Pod } from "../cluster/pod.js";
import type { CompiledPod } from "./compiled-pod.js";
import type { Constraint } from "./plugin.js";
import { Memo } from "../../util/memo.js";
import { passesEverywhere } from "./columns.js";

const affectedByAny = (): boolean => true;

/** The pods that have moved since some point, and the nodes that they left, without duplicates. */
interface PodMovements {
  /** One of each shape. */
  pods: Pod[];
  vacated: NodeState[];
}

/** Undefined if so many pods have moved that scheduling the pod again is cheaper than examining them. */
function movementsSince(cluster: Cluster, count: number): PodMovements | undefined {
  const isLittle = cluster.movements.count - count <= cluster.nodes.length + 16;
  const movements = isLittle ? cluster.movements.since(count) : undefined;
  return (
    movements && {
      pods: [...new Map(movements.map(({ pod }) => [pod.shape, pod])).values()],
      vacated: [...new Set(movements.filter(({ delta }) => delta < 0).map(({ node }) => node))],
    }
  );
}

/** A pod that found no node, even by preemption. It need not be tried again until something happens that could help. */
class UnschedulablePod {
  private seenMovements: number;
  private readonly watchers: ((pod: Pod) => boolean)[];

  constructor(private readonly compiled: CompiledPod) {
    this.seenMovements = compiled.cluster.movements.count;
    // A cluster-wide constraint that passes everywhere cannot be the blocker, so changes to it cannot help.
    const isIdle = (it: Constraint): boolean => it.scope === "cluster" && passesEverywhere(compiled.cluster, it);
    this.watchers = compiled.constraints
      .filter((it) => !isIdle(it))
      .flatMap(({ affectedBy, scope }) => affectedBy ?? (scope === "cluster" ? affectedByAny : []));
  }

  /** Whether the pod is still unschedulable. Discard the entry once this returns false. */
  holds(movementsOf: (since: number) => PodMovements | undefined): boolean {
    const { cluster, isStale } = this.compiled;
    if (isStale) return false;
    if (this.seenMovements === cluster.movements.count) return true;
    const moved = movementsOf(this.seenMovements);
    this.seenMovements = cluster.movements.count;
    if (!moved || this.watchers.some((affectedBy) => moved.pods.some(affectedBy))) return false;
    return !moved.vacated.some((node) => this.mayGoTo(node));
  }

  private mayGoTo(node: NodeState): boolean {
    const { priority } = this.compiled.pod.shape;
    const evictionMayLift = ({ scope, affectedBy = affectedByAny }: Constraint): boolean =>
      scope !== "node" &&
      this.compiled.cluster.pods.hasPriorityBelow(priority) &&
      node.pods.some((pod) => pod.shape.priority < priority && affectedBy(pod));
    return this.compiled.constraints.every((it) => it.check(node) || evictionMayLift(it));
  }
}

const newUnschedulableCache = (): WeakMap<PodShape, UnschedulablePod> => new WeakMap();

/** Records that no pod of this shape can be placed. `compiled` must be in sync with the cluster. */
export function markUnschedulable(compiled: CompiledPod): void {
  compiled.cluster.derived(newUnschedulableCache, []).set(compiled.pod.shape, new UnschedulablePod(compiled));
}

/**
 * Returns a test for the shapes that were unschedulable, and that nothing has happened since to help. The test is valid
 * until the cluster changes.
 */
export function unschedulableShapes(cluster: Cluster): (shape: PodShape) => boolean {
  const known = cluster.derived(newUnschedulableCache, []);
  const moved = new Memo<number, PodMovements | undefined>(64);
  const movementsOf = (since: number): PodMovements | undefined =>
    moved.get(since, () => movementsSince(cluster, since));
  return (shape) => {
    if (known.get(shape)?.holds(movementsOf)) return true;
    known.delete(shape);
    return false;
  };
}
