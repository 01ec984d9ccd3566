import type { Change, Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import { hasOwnClaims, type PodShape } from "../cluster/pod-shape.js";
import type { Pod } from "../cluster/pod.js";
import { idOf } from "../../kube/meta.js";
import { withPinAsAffinity } from "./decide.js";
import { CompiledPod } from "./compiled-pod.js";
import type { DisruptionsAllowed } from "./preemption.js";
import { preemptionCandidates } from "./preemption-cache.js";
import { familyOf } from "./siblings.js";
import { Shortlist, type Best } from "./shortlist.js";
import { markUnschedulable } from "./unschedulable-cache.js";

export interface Placement {
  node: NodeState;
  /** To be evicted first. */
  victims: readonly Pod[];
  /** How many nodes were equally good. */
  ties: number;
  /** How many nodes take it without preemption. */
  feasible: number;
  /** The changes to claims, volumes and devices that come with the binding. Call it once the victims are removed. */
  reserve(): Change[];
  /** Whether those changes leave what is free on every other node as it is. */
  reservesLocally(): boolean;
  doubt: string | undefined;
}

/** Picks one of `count` equally good nodes. 0 is the first by name. */
export type TieBreak = (count: number) => number;

interface Evaluation {
  compiled: CompiledPod;
  best: Best;
  /** The nodes on which preemption could help. */
  among: readonly NodeState[];
}

interface Reservation {
  compiled: CompiledPod;
  nodes: NodeState[];
  changes: Change[];
  /** `objects.changeCount` before the changes. */
  since: number;
}

function bestOf(nodes: readonly NodeState[], feasible = nodes.length): Best {
  return { feasible, ties: nodes.length, pick: (index) => nodes[index]! };
}

const COMPILED_PODS_KEPT = 32;

/** Whether every pod with the same shape would get the same result. */
export function representsItsShape(pod: Pod): boolean {
  return !pod.pinnedTo && !pod.nominatedNode && !hasOwnClaims(pod.shape);
}

/** Gives the same answers as `decide`, but reuses work between pods. It does not change the cluster. */
export class Placer {
  private spent: Shortlist | undefined;
  /**
   * The most recently used last. A Map that is deleted from this often chains its old tables, and so keeps every entry
   * alive until a full garbage collection.
   */
  private readonly kept: { family: PodShape | string; entry: CompiledPod | Shortlist }[] = [];
  /** What the last placement reserved, if that took nothing from other nodes. */
  private reservation: Reservation | undefined;

  constructor(
    private readonly cluster: Cluster,
    private readonly tieBreak: TieBreak = () => 0,
    private readonly disruptionsAllowed?: DisruptionsAllowed,
  ) {}

  /** Undefined if the pod is gated or has nowhere to go. */
  place(pod: Pod): Placement | undefined {
    const { compiled, best, among } = this.evaluate(pod);
    const since = this.cluster.objects.changeCount;
    const options =
      best.ties > 0 || compiled.gated ? undefined : preemptionCandidates(compiled, among, this.disruptionsAllowed);
    const ties = compiled.gated ? 0 : (options?.length ?? best.ties);
    if (ties === 0) {
      if (representsItsShape(pod) && !this.cluster.pods.hasNominations) markUnschedulable(compiled);
      return undefined;
    }
    const choice = ties > 1 ? this.tieBreak(ties) : 0;
    const node = options ? options[choice]!.node : best.pick(choice);
    const reservesLocally = (): boolean =>
      !options && compiled.filters.every((it) => !it.reserve || it.reservesLocally?.(node));
    return {
      node,
      reservesLocally,
      victims: options?.[choice]!.victims ?? [],
      ties,
      feasible: best.feasible,
      doubt: compiled.doubts[0],
      reserve: () => {
        if (!compiled.filters.some(({ reserve }) => reserve)) return [];
        const { filters } = options ? new CompiledPod(this.cluster, compiled.pod) : compiled;
        const changes = filters.flatMap((it) => it.reserve?.(node, pod) ?? []);
        if (reservesLocally()) this.reservation = { compiled, nodes: [node], changes, since };
        return changes;
      },
    };
  }

  /** The feasible nodes with the top score, the first by name first. */
  bestNodes(pod: Pod): NodeState[] {
    const { best } = this.evaluate(pod);
    return Array.from({ length: best.ties }, (_, index) => best.pick(index));
  }

  private evaluate(pod: Pod): Evaluation {
    const { cluster } = this;
    const { shape } = pod;
    // Spread constraints count only the nodes that match the pod's affinity, so a DaemonSet pod's target node must be
    // compiled in.
    const pinMatters = pod.pinnedTo !== undefined && Boolean(shape.spec.topologySpreadConstraints?.length);
    if (pinMatters || this.isNominated(pod)) return this.evaluateAfresh(pod);

    const only = pod.pinnedTo ?? shape.spec.nodeName;
    const family = familyOf(cluster, shape);
    const before = this.take(family);
    let entry = (before && this.reuse(before, pod)) ?? new CompiledPod(cluster, pod);
    if (only === undefined && entry instanceof CompiledPod) {
      entry = new Shortlist(entry, this.spent);
      this.spent = undefined;
    }
    const dropped = this.kept.push({ family, entry }) > COMPILED_PODS_KEPT ? this.kept.shift()!.entry : undefined;
    if (dropped instanceof Shortlist) this.spent = dropped;

    const compiled = entry instanceof CompiledPod ? entry : entry.compiled;
    const list = entry as Shortlist;
    if (only === undefined) return { compiled, best: list.best(), among: cluster.nodes };
    const among = [cluster.node(only)].filter((node) => node !== undefined);
    return { compiled, best: bestOf(among.filter((node) => compiled.fits(node))), among };
  }

  private take(family: PodShape | string): CompiledPod | Shortlist | undefined {
    const { kept } = this;
    if (kept.at(-1)?.family === family) return kept.pop()!.entry;
    const at = kept.findIndex((it) => it.family === family);
    return at < 0 ? undefined : kept.splice(at, 1)[0]!.entry;
  }

  private isNominated({ id, nominatedNode }: Pod): boolean {
    const { pods } = this.cluster;
    return pods.hasNominations && Boolean(nominatedNode ?? pods.get(id)?.nominatedNode);
  }

  private reuse(entry: CompiledPod | Shortlist, pod: Pod): CompiledPod | Shortlist | undefined {
    const compiled = entry instanceof CompiledPod ? entry : entry.compiled;
    // A compiled pod disregards its own nomination, which other pods must not.
    if (this.isNominated(compiled.pod)) return undefined;
    if (compiled.pod.shape === pod.shape && !hasOwnClaims(pod.shape)) return entry.sync() ? entry : undefined;
    return entry instanceof Shortlist ? entry.forSibling(pod, this.resuppliedSince(compiled)) : undefined;
  }

  /** The nodes whose free volumes and devices have changed since a pod was placed. Undefined if any may have. */
  private resuppliedSince(compiled: CompiledPod): NodeState[] | undefined {
    if (!compiled.isStale) return [];
    if (this.reservation?.compiled !== compiled) return undefined;
    const { objects } = this.cluster;
    const { nodes, changes, since } = this.reservation;
    const isApplied = (it: Change): boolean => it.type === "put" && objects.withId(idOf(it.object)) === it.object;
    return objects.changeCount === since + changes.length && changes.every(isApplied) ? nodes : undefined;
  }

  private evaluateAfresh(pod: Pod): Evaluation {
    const compiled = new CompiledPod(this.cluster, withPinAsAffinity(this.cluster, pod));
    const among = this.cluster.nodes;
    // A nominated pod takes its node without any scoring.
    const nominated = this.cluster.node(pod.nominatedNode);
    if (nominated && compiled.fits(nominated)) return { compiled, best: bestOf([nominated]), among };
    const ranking = compiled.rank(compiled.feasibleNodes());
    const best = ranking.filter(({ total }) => total === ranking[0]!.total).map(({ node }) => node);
    return { compiled, best: bestOf(best, ranking.length), among };
  }
}
