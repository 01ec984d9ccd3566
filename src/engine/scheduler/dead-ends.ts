import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { PodShape } from "../cluster/pod-shape.js";
import type { Pod } from "../cluster/pod.js";
import type { Plan } from "./plan.js";
import type { Constraint } from "./plugin.js";

const heedsAny = (): boolean => true;

/** A pod that found no node, even by preemption. It need not be tried again until something happens that could help. */
class DeadEnd {
  private seenMovements: number;
  private readonly watchers: ((pod: Pod) => boolean)[];

  constructor(private readonly plan: Plan) {
    this.seenMovements = plan.cluster.movements.count;
    this.watchers = plan.constraints.flatMap(({ heeds, scope }) => heeds ?? (scope === "cluster" ? heedsAny : []));
  }

  /** Once false, it must not be asked again. */
  holds(): boolean {
    const { cluster, isStale } = this.plan;
    if (isStale) return false;
    if (this.seenMovements === cluster.movements.count) return true;
    const movements = cluster.movements.since(this.seenMovements);
    // Past this many, another try is the cheaper way to know.
    if (!movements || movements.length > cluster.nodes.length + 16) return false;
    this.seenMovements += movements.length;
    for (const { pod } of movements) for (const heeds of this.watchers) if (heeds(pod)) return false;
    for (const { node, delta } of movements) if (delta < 0 && this.mayGoTo(node)) return false;
    return true;
  }

  private mayGoTo(node: NodeState): boolean {
    const { priority } = this.plan.pod.shape;
    const evictionMayLift = ({ scope, heeds = heedsAny }: Constraint): boolean =>
      scope !== "node" &&
      this.plan.cluster.pods.hasPriorityBelow(priority) &&
      [...node.pods].some((pod) => pod.shape.priority < priority && heeds(pod));
    return this.plan.constraints.every((it) => it.check(node) || evictionMayLift(it));
  }
}

const newDeadEnds = (): WeakMap<PodShape, DeadEnd> => new WeakMap();

/** Notes that no pod of the plan's shape has a place. The plan must be current. */
export function noteDeadEnd(plan: Plan): void {
  plan.cluster.derived(newDeadEnds, []).set(plan.pod.shape, new DeadEnd(plan));
}

/** Whether a pod of this shape found no place, and nothing has happened since that could give it one. */
export function isDeadEnd(cluster: Cluster, shape: PodShape): boolean {
  const known = cluster.derived(newDeadEnds, []);
  if (known.get(shape)?.holds()) return true;
  known.delete(shape);
  return false;
}
