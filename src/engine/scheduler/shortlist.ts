import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { Pod } from "../cluster/pod.js";
import type { DomainTally } from "../cluster/topology.js";
import { ScoreBuckets, type BucketKey, type ScoreBucket } from "./score-buckets.js";
import { isShared, passesEverywhere, sharedColumn, verdictsOf } from "./columns.js";
import { normalized, rangeOf } from "./normalize.js";
import { CompiledPod, type WeightedScorer } from "./compiled-pod.js";
import { passesAll, type Constraint, type Scorer } from "./plugin.js";
import { areAlike } from "./siblings.js";
import { isStatic, partitionFor } from "./partition.js";

export interface Best {
  /** How many nodes pass. */
  feasible: number;
  /** How many of them share the top score. */
  ties: number;
  /** One of those. 0 is the first by name. */
  pick(index: number): NodeState;
}

const NODES = ["Node"];

function nameOrder({ nodes, nodeSlots }: Cluster): Int32Array {
  const order = new Int32Array(nodeSlots);
  for (let at = 0; at < nodes.length; at++) order[nodes[at]!.id] = at;
  return order;
}

/** The leaders of the buckets that share the top score. */
class Leaders implements Best {
  readonly ties: number = 0;

  constructor(
    private readonly cluster: Cluster,
    readonly feasible: number,
    private readonly lists: number[][],
  ) {
    for (const { length } of lists) this.ties += length;
  }

  pick(index: number): NodeState {
    const { cluster, lists } = this;
    const order = cluster.derived(nameOrder, NODES);
    const firstOf = (list: number[]): number => order[list[list.length - 1]!]!;
    // Nearly every pick is of the first, which needs no sorting.
    if (index === 0) return cluster.nodes[lists.reduce((least, list) => Math.min(least, firstOf(list)), Infinity)]!;
    lists.sort((a, b) => firstOf(a) - firstOf(b));
    let at = 0;
    while (index >= lists[at]!.length) index -= lists[at++]!.length;
    return cluster.nodesById[lists[at]!.at(-1 - index)!]!;
  }
}

/** Lists with an entry for each bucket that is open to the pod. `best` runs for every pod, and fills them anew. */
interface Scratch {
  open: ScoreBucket[];
  heads: NodeState[];
  sizes: number[];
  totals: number[];
  raws: number[];
}

/**
 * Finds a pod's best nodes without evaluating every node for every replica. `CompiledPod.rank` is the reference.
 *
 * Nodes share a bucket if they have the same topology domains, counts of matching pods, and raw scores that need
 * normalising. One node is evaluated for each bucket, and the bucket tracks which of its nodes score best otherwise.
 */
export class Shortlist {
  private readonly byNode: Constraint[] = [];
  /** Those of `byNode` that the partition has not judged. */
  private readonly byLoad: Constraint[];
  private readonly byCluster: Constraint[] = [];
  /** `absolute` scorers depend on one node and need no normalising. All others are `relative`. */
  private readonly absolute: WeightedScorer[] = [];
  private readonly relative: WeightedScorer[] = [];
  private readonly localRelative: WeightedScorer[] = [];
  private readonly counting: (Constraint | Scorer)[];
  /** Undefined if a plugin does not declare its tallies. Each node then gets its own bucket. */
  private tallies: DomainTally[] | undefined;
  private buckets: ScoreBuckets | undefined;
  private spare: ScoreBuckets | undefined;
  private readonly scratch: Scratch;
  private moved: NodeState[] = [];
  /** The nodes that pods are nominated to. Each has a bucket of its own. */
  private nominated = new Set<NodeState>();

  /** @param spent A shortlist that will not be used again, whose memory this one takes over. */
  constructor(
    readonly compiled: CompiledPod,
    spent?: Shortlist,
  ) {
    this.spare = spent?.buckets;
    this.scratch = spent?.scratch ?? { open: [], heads: [], sizes: [], totals: [], raws: [] };
    const { constraints, scorers } = compiled;
    for (const it of constraints) (it.scope === "cluster" ? this.byCluster : this.byNode).push(it);
    this.byLoad = this.byNode.filter((it) => !isStatic(it));
    this.counting = [...this.byCluster];
    for (const entry of scorers) {
      const { scope, normalization } = entry.scorer;
      (scope !== "cluster" && normalization === "none" ? this.absolute : this.relative).push(entry);
      if (scope === "cluster") this.counting.push(entry.scorer);
      else if (normalization !== "none") this.localRelative.push(entry);
    }
  }

  /** Returns false if the pod must be compiled again. */
  sync(): boolean {
    return this.compiled.sync((node) => this.moved.push(node));
  }

  /**
   * The shortlist of a pod of the same family, which replaces this one. Undefined if nothing can be taken over.
   * @param changed As for `CompiledPod`.
   */
  forSibling(pod: Pod, changed: readonly NodeState[] | undefined): Shortlist | undefined {
    if (!this.compiled.syncForSibling((node) => this.moved.push(node))) return undefined;
    const next = new Shortlist(new CompiledPod(this.compiled.cluster, pod, this.compiled, changed), this);
    if (!changed || !areAlike(this.byNode, next.byNode) || !areAlike(scorersOf(this), scorersOf(next))) return next;
    const { buckets, tallies, nominated } = this;
    return Object.assign(next, { buckets, tallies, nominated, moved: [...this.moved, ...changed] });
  }

  /** Valid until the cluster changes. */
  best(): Best {
    const { cluster } = this.compiled;
    const { open, heads, sizes, totals, raws } = this.scratch;
    let count = 0;
    let feasible = 0;
    for (const bucket of this.refresh().upToDate()) {
      if (bucket.size === 0) continue;
      const head = cluster.nodesById[bucket.leaders[0]!]!;
      if (!(this.isNominated(head) ? this.compiled.fits(head) : passesAll(this.byCluster, head))) continue;
      open[count] = bucket;
      heads[count] = head;
      sizes[count] = bucket.size;
      totals[count++] = bucket.top;
      feasible += bucket.size;
    }
    if (heads.length > count) heads.length = sizes.length = count;
    for (const { scorer, weight } of this.relative) {
      // A score that is the same for all cannot change the result.
      if (count < 2 || scorer.tallies?.length === 0) continue;
      scorer.prepare?.(heads, sizes);
      for (let at = 0; at < count; at++) raws[at] = scorer.score(heads[at]!);
      const range = rangeOf(scorer.normalization, raws, count);
      for (let at = 0; at < count; at++) totals[at]! += weight * normalized(scorer.normalization, raws[at]!, range);
    }
    const { max: top } = rangeOf("none", totals, count);
    const lists: number[][] = [];
    for (let at = 0; at < count; at++) if (totals[at] === top) lists.push(open[at]!.leaders);
    return new Leaders(cluster, feasible, lists);
  }

  private isNominated(node: NodeState): boolean {
    return this.nominated.size > 0 && this.nominated.has(node);
  }

  private refresh(): ScoreBuckets {
    const isBehind = 4 * this.moved.length > this.compiled.cluster.nodes.length + 16;
    // Rebuild if a tally was added, which happens when the first pod that it counts is placed.
    if (!this.buckets || isBehind || this.tallyCount() !== this.tallies?.length) {
      this.tallies = this.tallyCount() === undefined ? undefined : this.allTallies();
      this.buckets = this.sortAll();
    }
    const { buckets } = this;
    this.followNominations();
    for (const node of this.moved) {
      buckets.remove(node.id);
      if (buckets.partition.classOf[node.id] === 0 || !passesAll(this.byLoad, node)) continue;
      buckets.absoluteScores[node.id] = weightedSum(this.absolute, node);
      buckets.add(node.id, this.isNominated(node) ? `only ${node.name}` : this.keyOf(node, buckets));
    }
    this.moved = [];
    return buckets;
  }

  private followNominations(): void {
    const { cluster } = this.compiled;
    if (this.nominated.size === 0 && !cluster.pods.hasNominations) return;
    const now = new Set([...cluster.pods.nominatedNodes()].flatMap((name) => cluster.node(name) ?? []));
    for (const node of now) if (!this.nominated.delete(node)) this.moved.push(node);
    for (const node of this.nominated) this.moved.push(node);
    this.nominated = now;
  }

  private allTallies(): DomainTally[] {
    const all: DomainTally[] = [];
    for (const { tallies } of this.counting) for (const tally of tallies!) all.push(tally);
    return all;
  }

  private tallyCount(): number | undefined {
    let count = 0;
    for (const { tallies } of this.counting) {
      if (!tallies) return undefined;
      count += tallies.length;
    }
    return count;
  }

  /** The key of the node's bucket. For a node that holds no counted pod, that is its class in the partition. */
  private keyOf(node: NodeState, { partition }: ScoreBuckets): BucketKey {
    let key: BucketKey = partition.classOf[node.id]!;
    if (!this.tallies) return node.name;
    for (let at = 0; at < this.tallies.length; at++) {
      const tally = this.tallies[at]!;
      const count = tally.topology.perNode ? tally.at(node) : 0;
      if (count === 0) continue;
      // Nearly always one tally counts a few pods there, and a number is quicker to look up.
      const isSmall: boolean = key === partition.classOf[node.id] && count > 0 && count < 1024;
      key = isSmall
        ? (key as number) + (partition.members.length + 1) * (count * this.tallies.length + at)
        : `${key} ${at}:${count}`;
    }
    for (const { scorer } of this.localRelative) if (!isStatic(scorer)) key = `${key} =${scorer.score(node)}`;
    return key;
  }

  /**
   * Builds all buckets from shared columns, and then moves the few nodes that hold counted pods.
   */
  private sortAll(): ScoreBuckets {
    const { cluster } = this.compiled;
    const partition = partitionFor(this.compiled, this.tallies, this.localRelative);
    const buckets = new ScoreBuckets(cluster.derived(nameOrder, NODES), partition, this.buckets ?? this.spare);
    for (const constraint of this.byLoad) {
      if (passesEverywhere(cluster, constraint)) continue;
      if (isShared(constraint)) buckets.keepFlagged(verdictsOf(cluster, constraint).values);
      else
        for (const node of cluster.nodes) if (buckets.has(node.id) && !constraint.check(node)) buckets.remove(node.id);
    }
    const shared = this.absolute.filter(({ scorer }) => scorer.key !== undefined && scorer.addScores);
    let key = "";
    for (const { name, scorer } of shared) key += `${name} ${scorer.key}\n`;
    const sum = sharedColumn(cluster, "sum of scores", key, "load");
    sum.refreshSum(cluster, shared);
    buckets.absoluteScores.set(sum.values);
    for (const entry of this.absolute) if (!shared.includes(entry)) this.addScores(entry, buckets);
    for (const { touched } of this.tallies ?? [])
      for (const node of touched) if (buckets.has(node.id)) buckets.move(node.id, this.keyOf(node, buckets));
    this.moved = [];
    this.nominated.clear();
    return buckets;
  }

  private addScores(entry: WeightedScorer, buckets: ScoreBuckets): void {
    const { scorer, weight } = entry;
    const { only } = scorer;
    const nodes = !only
      ? this.compiled.cluster.nodes
      : only.length === 1
        ? only[0]!
        : new Set(only.flatMap((set) => [...set]));
    for (const node of nodes) if (buckets.has(node.id)) buckets.absoluteScores[node.id]! += weight * scorer.score(node);
  }
}

function weightedSum(scorers: readonly WeightedScorer[], node: NodeState): number {
  let sum = 0;
  for (const { scorer, weight } of scorers) sum += weight * scorer.score(node);
  return sum;
}

function scorersOf({ compiled }: Shortlist): Scorer[] {
  return compiled.scorers.map(({ scorer }) => scorer);
}
