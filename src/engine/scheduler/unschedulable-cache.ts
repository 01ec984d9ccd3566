// Does for simulations what queueing hints do in pkg/scheduler/backend/queue/scheduling_queue.go.
import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { PodShape } from "../cluster/pod-shape.js";
import type { Pod } from "../cluster/pod.js";
import type { CompiledPod } from "./compiled-pod.js";
import { countsNoPods, type Constraint } from "./plugin.js";
import { Memo } from "../../util/memo.js";
import { passesEverywhere } from "./columns.js";
import { groupBy } from "../../util/group-by.js";
import { SetIndex } from "../cluster/set-index.js";
import { notCordoned } from "./plugins/node-unschedulable.js";

const affectedByAny = (): boolean => true;

/** The pods that have moved since some point, and the nodes that they left, without duplicates. */
interface PodMovements {
  /** One of each shape. */
  pods: Pod[];
  byNamespace: Map<string, Pod[]>;
  vacated: NodeState[];
}

/** Undefined if so many pods have moved that scheduling the pod again is cheaper than examining them. */
function movementsSince(cluster: Cluster, count: number): PodMovements | undefined {
  const isLittle = cluster.movements.count - count <= cluster.nodes.length + 16;
  const movements = isLittle ? cluster.movements.since(count) : undefined;
  if (!movements) return undefined;
  const pods = [...new Map(movements.map(({ pod }) => [pod.shape, pod])).values()];
  return {
    pods,
    byNamespace: groupBy(pods, ({ shape }) => shape.namespace),
    vacated: [...new Set(movements.filter(({ delta }) => delta < 0).map(({ node }) => node))],
  };
}

function isAffected(
  { affectedBy = affectedByAny, namespaces }: Constraint,
  { pods, byNamespace }: PodMovements,
): boolean {
  return namespaces ? namespaces.some((it) => byNamespace.get(it)?.some(affectedBy)) : pods.some(affectedBy);
}

/** A pod that found no node, even by preemption. It need not be tried again until something happens that could help. */
class UnschedulablePod {
  readonly markedAt: number;
  /** Those in which a pod that moves could help it. Undefined if any pod could, or one that leaves a cordoned node. */
  readonly namespaces: readonly string[] | undefined;
  private readonly watchers: Constraint[];
  /** Each node's verdict depends on that node alone, so the constraints outlive a change to a Node. */
  private readonly isLocal: boolean;
  private seenNodes: number;
  private readonly seenObjects: number;

  constructor(readonly compiled: CompiledPod) {
    const { cluster, constraints } = compiled;
    this.markedAt = cluster.movements.count;
    // A cluster-wide constraint that passes everywhere cannot be the blocker, so changes to it cannot help.
    const isIdle = (it: Constraint): boolean => it.scope === "cluster" && passesEverywhere(cluster, it);
    this.watchers = constraints.filter((it) => (it.affectedBy ?? it.scope === "cluster") && !isIdle(it));
    const isNarrow = constraints.includes(notCordoned) && this.watchers.every(({ namespaces }) => namespaces);
    this.namespaces = isNarrow ? this.watchers.flatMap(({ namespaces }) => namespaces!) : undefined;
    this.isLocal =
      !compiled.direct && compiled.filters.every(({ reads }) => !reads?.length) && constraints.every(countsNoPods);
    this.seenNodes = cluster.nodeChanges.count;
    this.seenObjects = this.stampBesideNodes();
  }

  mayBeHelpedBy(moved: PodMovements | undefined): boolean {
    if (!moved || (this.compiled.isStale && this.mayGainNode())) return true;
    return this.watchers.some((it) => isAffected(it, moved)) || moved.vacated.some((node) => this.mayGoTo(node));
  }

  private stampBesideNodes(): number {
    const { cluster, reads } = this.compiled;
    return cluster.stamp(reads) - cluster.objects.version("Node");
  }

  /** `survival` removes each node and brings it back, and neither helps a pod that the node would not take. */
  private mayGainNode(): boolean {
    if (!this.isLocal || this.stampBesideNodes() !== this.seenObjects) return true;
    const { nodeChanges, nodesById } = this.compiled.cluster;
    const isOpen = nodeChanges
      .since(this.seenNodes)
      .some((id) => nodesById[id]!.present && this.mayGoTo(nodesById[id]!));
    this.seenNodes = nodeChanges.count;
    return isOpen;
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

/** A drain settles thousands of times, and each time only a few of the pods that wait need a look. */
class UnschedulablePods {
  private readonly byShape = new Map<PodShape, UnschedulablePod>();
  /** Marked since the last review. The others held at `reviewedAt`. */
  private readonly fresh = new Set<UnschedulablePod>();
  private readonly byNamespace = new SetIndex<string | undefined, UnschedulablePod>();
  /** The kinds that any of them reads. */
  private readonly reads: string[] = [];
  private stamp = 0;
  private reviewedAt = 0;
  private tidyAt = 0;

  constructor(private readonly cluster: Cluster) {}

  has(shape: PodShape): boolean {
    return this.byShape.has(shape);
  }

  add(entry: UnschedulablePod): void {
    const { shape } = entry.compiled.pod;
    const earlier = this.byShape.get(shape);
    if (earlier) this.remove(earlier);
    if (this.byShape.size >= this.tidyAt) {
      for (const [other, it] of this.byShape) if (!this.cluster.pods.hasShape(other)) this.remove(it);
      this.tidyAt = 2 * this.byShape.size + 16;
    }
    this.byShape.set(shape, entry);
    this.fresh.add(entry);
  }

  /** Forgets those that something could have helped. */
  review(): void {
    const { cluster, fresh, reads } = this;
    const known = new Memo<number, PodMovements | undefined>(64);
    const movedSince = (count: number): PodMovements | undefined =>
      known.get(count, () => movementsSince(cluster, count));
    if (this.byShape.size > fresh.size) {
      const moved = movedSince(this.reviewedAt);
      for (const entry of this.suspects(moved)) if (!fresh.has(entry) && entry.mayBeHelpedBy(moved)) this.remove(entry);
    }
    for (const entry of fresh) {
      for (const kind of entry.compiled.reads) if (!reads.includes(kind)) reads.push(kind);
      if (entry.mayBeHelpedBy(movedSince(entry.markedAt))) this.remove(entry);
      else this.index(entry, 1);
    }
    fresh.clear();
    this.stamp = cluster.stamp(reads);
    this.reviewedAt = cluster.movements.count;
  }

  private suspects(moved: PodMovements | undefined): UnschedulablePod[] {
    const isWide = !moved || this.cluster.stamp(this.reads) !== this.stamp || moved.vacated.some((it) => !it.cordoned);
    if (isWide) return [...this.byShape.values()];
    const namespaces = moved.pods.length > 0 ? [undefined, ...moved.byNamespace.keys()] : [];
    return [...new Set(namespaces.flatMap((it) => [...this.byNamespace.get(it)]))];
  }

  private remove(entry: UnschedulablePod): void {
    this.byShape.delete(entry.compiled.pod.shape);
    if (!this.fresh.delete(entry)) this.index(entry, -1);
  }

  private index(entry: UnschedulablePod, delta: 1 | -1): void {
    for (const namespace of entry.namespaces ?? [undefined]) this.byNamespace.update(namespace, entry, delta);
  }
}

const newUnschedulablePods = (cluster: Cluster): UnschedulablePods => new UnschedulablePods(cluster);

/** Records that no pod of this shape can be placed. `compiled` must be in sync with the cluster. */
export function markUnschedulable(compiled: CompiledPod): void {
  compiled.cluster.derived(newUnschedulablePods, []).add(new UnschedulablePod(compiled));
}

/**
 * Returns a test for the shapes that were unschedulable, and that nothing has happened since to help. The test is valid
 * until the cluster changes.
 */
export function unschedulableShapes(cluster: Cluster): (shape: PodShape) => boolean {
  const known = cluster.derived(newUnschedulablePods, []);
  known.review();
  return (shape) => known.has(shape);
}
