import type { Partition } from "./partition.js";

const NO_NODES = new Int32Array(0);
/** So many added nodes are quicker to look through than to merge. */
const FEW = 16;
/** Room for the best nodes so far, of which a search throws most away. */
let found = NO_NODES;

/** The number of a class of the partition stands for the bucket that its nodes start in. */
export type BucketKey = number | string;

/** Nodes that are equivalent for one pod, except for their absolute score: the part that needs no normalising. */
export class ScoreBucket {
  size: number;
  /** The highest absolute score in the bucket. */
  top = -Infinity;
  /** The nodes with the score `top`, in reverse name order. Empty when they must be recomputed. */
  leaders: number[] = [];
  /** The nodes added after construction. Like `initial`, it may still list nodes that have been removed. */
  readonly added: number[] = [];

  /** @param initial The ids of its first nodes, in name order. */
  constructor(
    readonly index: number,
    public initial: Int32Array = NO_NODES,
  ) {
    this.size = initial.length;
  }
}

/** Keeps nodes in buckets and tracks each bucket's best nodes, so that a placement costs about one step per bucket. */
export class ScoreBuckets {
  /** The absolute score by node id. The caller sets it for all nodes, and updates a node's before `add`. */
  readonly absoluteScores: Int32Array;
  private readonly byKey = new Map<BucketKey, ScoreBucket>();
  private readonly buckets: ScoreBucket[];
  /** By node id: its bucket's index plus one, or 0 for none. */
  private readonly bucketOf: Int32Array;

  /**
   * @param order Each node's position in name order, by node id.
   * @param spent Buckets that are no longer used. Reusing their arrays avoids garbage collection over thousands of
   * workloads.
   */
  constructor(
    private readonly order: Int32Array,
    readonly partition: Partition,
    spent?: ScoreBuckets,
  ) {
    const { members, classOf } = partition;
    const old = spent?.absoluteScores.length === order.length ? spent : undefined;
    this.absoluteScores = old?.absoluteScores ?? new Int32Array(order.length);
    this.bucketOf = old?.bucketOf ?? new Int32Array(order.length);
    this.bucketOf.set(classOf);
    this.buckets = members.map((ids, index) => new ScoreBucket(index, ids));
  }

  /** All buckets. Those that are not empty have their `leaders` up to date. */
  upToDate(): readonly ScoreBucket[] {
    for (const bucket of this.buckets) if (bucket.size > 0 && bucket.leaders.length === 0) this.findLeaders(bucket);
    return this.buckets;
  }

  has(id: number): boolean {
    return this.bucketOf[id] !== 0;
  }

  /** Removes the nodes whose flag is 0. Call it only before any leaders are computed. */
  keepFlagged(flags: Int32Array): void {
    const { bucketOf, buckets } = this;
    for (let id = 0; id < bucketOf.length; id++) {
      if (flags[id] !== 0 || bucketOf[id] === 0) continue;
      buckets[bucketOf[id]! - 1]!.size--;
      bucketOf[id] = 0;
    }
  }

  move(id: number, key: BucketKey): void {
    this.remove(id);
    this.add(id, key);
  }

  add(id: number, key: BucketKey): void {
    const isClass = typeof key === "number" && key <= this.partition.members.length;
    let bucket = isClass ? this.buckets[key - 1] : this.byKey.get(key);
    if (!bucket) {
      this.byKey.set(key, (bucket = new ScoreBucket(this.buckets.length)));
      this.buckets.push(bucket);
    }
    this.bucketOf[id] = bucket.index + 1;
    bucket.added.push(id);
    bucket.size++;
    if (bucket.leaders.length > 0) this.offer(bucket, id);
  }

  /** Does nothing if the node is in no bucket. */
  remove(id: number): void {
    if (this.bucketOf[id] === 0) return;
    const bucket = this.buckets[this.bucketOf[id]! - 1]!;
    this.bucketOf[id] = 0;
    bucket.size--;
    const at = this.absoluteScores[id] === bucket.top ? bucket.leaders.lastIndexOf(id) : -1;
    if (at < 0) return;
    if (at === bucket.leaders.length - 1) bucket.leaders.pop();
    else bucket.leaders.splice(at, 1);
  }

  private findLeaders(bucket: ScoreBucket): void {
    const { absoluteScores, bucketOf, order } = this;
    const number = bucket.index + 1;
    if (bucket.added.length > FEW && 8 * bucket.added.length > bucket.initial.length) this.compact(bucket);
    const { initial, added } = bucket;
    let top = -(2 ** 30);
    let count = 0;
    if (found.length < initial.length) found = new Int32Array(order.length);
    for (let at = initial.length - 1; at >= 0; at--) {
      const id = initial[at]!;
      const score = absoluteScores[id]!;
      if (score < top || bucketOf[id] !== number) continue;
      if (score > top) count = 0;
      top = score;
      found[count++] = id;
    }
    const leaders = new Array<number>(count);
    for (let at = 0; at < count; at++) leaders[at] = found[at]!;
    bucket.top = top;
    bucket.leaders = leaders;
    for (const id of added) if (bucketOf[id] === number) this.offer(bucket, id);
  }

  /** Makes the node a leader if it is as good as they are. */
  private offer(bucket: ScoreBucket, id: number): void {
    const { order } = this;
    const { leaders } = bucket;
    const score = this.absoluteScores[id]!;
    if (score < bucket.top) return;
    if (score > bucket.top) {
      bucket.top = score;
      bucket.leaders = [id];
      return;
    }
    let at = leaders.length;
    while (at > 0 && order[leaders[at - 1]!]! < order[id]!) at--;
    if (at === 0 || leaders[at - 1] !== id) leaders.splice(at, 0, id);
  }

  /** Drops the ids of removed nodes, so that a long series of placements does not slow down. */
  private compact(bucket: ScoreBucket): void {
    const { bucketOf, order } = this;
    const number = bucket.index + 1;
    const { initial } = bucket;
    const added = bucket.added.filter((id) => bucketOf[id] === number).sort((a, b) => order[a]! - order[b]!);
    const present = new Int32Array(bucket.size);
    let count = 0;
    for (let old = 0, fresh = 0; old < initial.length || fresh < added.length;) {
      const isOld = fresh === added.length || (old < initial.length && order[initial[old]!]! < order[added[fresh]!]!);
      const id = isOld ? initial[old++]! : added[fresh++]!;
      if (bucketOf[id] === number && (count === 0 || present[count - 1] !== id)) present[count++] = id;
    }
    bucket.initial = present;
    bucket.added.length = 0;
  }
}
