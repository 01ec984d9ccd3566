import type { NodeState } from "../cluster/node-state.js";
import { sharedColumn, type Column } from "./columns.js";
import { FeasibleSet } from "./feasible-set.js";
import { normalized, rangeOf } from "./normalize.js";
import type { Plan, WeightedScorer } from "./plan.js";

/** A scorer that looks no further than one node, with the range that its scores were last normalised to. */
interface LocalScorer extends WeightedScorer {
  column: Column | undefined;
  min: number;
  max: number;
}

// Scratch space, by position among the feasible nodes. One call uses it at a time.
let raws = new Int32Array(0);
let totals = new Int32Array(0);

// Raw scores mostly span a few values, and looking them up saves a division per node.
const table = new Int32Array(1024);

/** Adds the normalised and weighted `raws` to `totals`. */
function addNormalized(
  { scorer: { normalization }, weight }: WeightedScorer,
  count: number,
): [min: number, max: number] {
  const [from, into] = [raws, totals];
  if (normalization === "none") {
    for (let at = 0; at < count; at++) into[at]! += weight * from[at]!;
    return [0, 0];
  }
  const [min, max] = rangeOf(normalization, from, count);
  // One lower, for the mark of a node that is not scored.
  const lowest = Math.min(min, -1);
  if (!(max - lowest < Math.min(table.length, count))) {
    for (let at = 0; at < count; at++) into[at]! += weight * normalized(normalization, from[at]!, min, max);
    return [min, max];
  }
  for (let raw = lowest; raw <= Math.max(max, -1); raw++)
    table[raw - lowest] = weight * normalized(normalization, raw, min, max);
  for (let at = 0; at < count; at++) into[at]! += table[from[at]! - lowest]!;
  return [min, max];
}

/** A plan's best nodes, of which a placement redoes only what it can have changed. `Plan.rank` is the reference. */
export class Shortlist {
  private readonly feasible: FeasibleSet;
  private readonly local: LocalScorer[];
  private readonly wide: WeightedScorer[];
  /** The normalised and weighted sum of `local`, by node id. */
  private readonly localTotal: Int32Array;
  private moved: NodeState[] = [];
  private recheckAll = true;

  constructor(readonly plan: Plan) {
    const { cluster, scorers, profile } = plan;
    this.feasible = new FeasibleSet(plan);
    this.wide = scorers.filter(({ scorer }) => scorer.scope === "cluster");
    this.local = scorers
      .filter(({ scorer }) => scorer.scope !== "cluster")
      .map(({ name, weight, scorer }) => {
        const { key, scope } = scorer;
        const column =
          key === undefined ? undefined : sharedColumn(cluster, `${profile.schedulerName} ${name} ${key}`, scope);
        return { name, weight, scorer, column, min: 0, max: 0 };
      });
    this.localTotal = new Int32Array(cluster.nodeSlots);
  }

  /** As of the last `best`. */
  get feasibleCount(): number {
    return this.feasible.count;
  }

  /** False if the plan is stale. */
  sync(): boolean {
    return this.plan.sync((node, wide) => {
      this.recheckAll ||= wide;
      this.moved.push(node);
    });
  }

  /** The ids of the feasible nodes with the top score, in name order. Valid until the next call on any shortlist. */
  best(): Int32Array {
    const { nodesById } = this.plan.cluster;
    if (raws.length < nodesById.length)
      [raws, totals] = [new Int32Array(nodesById.length), new Int32Array(nodesById.length)];
    this.refresh();
    const { ids, count } = this.feasible;
    const { localTotal } = this;
    const sums = totals;
    for (let at = 0; at < count; at++) sums[at] = localTotal[ids[at]!]!;
    for (const entry of this.wide) {
      if (entry.scorer.isIdle?.()) continue;
      this.fillRaws(entry, undefined);
      addNormalized(entry, count);
    }
    const winners = raws;
    let top = -(2 ** 31);
    let ties = 0;
    for (let at = 0; at < count; at++) {
      const sum = sums[at]!;
      if (sum < top) continue;
      if (sum > top) [top, ties] = [sum, 0];
      winners[ties++] = ids[at]!;
    }
    return winners.subarray(0, ties);
  }

  private refresh(): void {
    const { feasible, moved } = this;
    const afresh = this.recheckAll || moved.length > feasible.count;
    const changed = afresh ? feasible.recheckAll() : feasible.recheck(moved);
    this.moved = [];
    this.recheckAll = false;
    if (changed) for (const { scorer } of this.wide) scorer.prepare?.(feasible.ids.subarray(0, feasible.count));
    // While nodes only drop out, a score that needs no range, or whose range is one value, stays as it is.
    const holds = ({ scorer, min, max }: LocalScorer): boolean =>
      scorer.normalization === "none" || (scorer.scope === "node" && (!changed || min === max));
    if (feasible.hasGrown || !this.local.every(holds)) return this.rescale();
    for (const node of moved) {
      if (!feasible.has(node)) continue;
      let sum = 0;
      for (const { scorer, weight, min, max } of this.local)
        sum += weight * normalized(scorer.normalization, scorer.score(node), min, max);
      this.localTotal[node.id] = sum;
    }
  }

  private rescale(): void {
    const { ids, count } = this.feasible;
    const { localTotal } = this;
    const sums = totals.fill(0, 0, count);
    for (const entry of this.local) {
      this.fillRaws(entry, entry.column);
      [entry.min, entry.max] = addNormalized(entry, count);
    }
    for (let at = 0; at < count; at++) localTotal[ids[at]!] = sums[at]!;
  }

  private fillRaws({ scorer }: WeightedScorer, column: Column | undefined): void {
    const { cluster } = this.plan;
    const { ids, count } = this.feasible;
    const into = raws;
    if (column) {
      const values = column.refresh(cluster, (node) => scorer.score(node));
      for (let at = 0; at < count; at++) into[at] = values[ids[at]!]!;
    } else if (scorer.scoreAll) scorer.scoreAll(ids, count, into);
    else for (let at = 0; at < count; at++) into[at] = scorer.score(cluster.nodesById[ids[at]!]!);
  }
}
