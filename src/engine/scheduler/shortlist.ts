import type { NodeState } from "../cluster/node-state.js";
import { normalized, rangeOf } from "./normalize.js";
import type { Plan, WeightedScorer } from "./plan.js";
import type { Constraint } from "./plugin.js";

/** A plan's verdicts and scores per node, of which a placement redoes only what it can have changed. */
export class Shortlist {
  /** The nodes that pass what depends on the node alone. */
  private readonly candidates: NodeState[];
  private readonly isCandidate: Uint8Array;
  private readonly byLoad: Constraint[];
  private readonly byCluster: Constraint[];
  private readonly hasRoom: Uint8Array;
  private readonly isFeasible: Uint8Array;
  private feasible: NodeState[] = [];
  /** Raw scores by node id, for the scorers that look no further than one node. */
  private readonly local: (WeightedScorer & { raws: Float64Array })[];
  private readonly wide: WeightedScorer[];
  /** The normalised and weighted sum of `local`, by node id. */
  private readonly localTotal: Float64Array;
  private readonly raws: Float64Array;
  private readonly totals: Float64Array;
  private moved: Set<NodeState> | "all" = "all";
  private recheckAll = true;

  constructor(readonly plan: Plan) {
    const { constraints, cluster, scorers } = plan;
    const slots = cluster.nodeSlots;
    const byNode = constraints.filter(({ scope }) => scope === "node");
    this.byLoad = constraints.filter(({ scope }) => scope === "load");
    this.byCluster = constraints.filter(({ scope }) => scope === "cluster");
    this.candidates = cluster.nodes.filter((node) => passes(byNode, node));
    this.isCandidate = new Uint8Array(slots);
    for (const node of this.candidates) this.isCandidate[node.id] = 1;
    this.hasRoom = new Uint8Array(slots);
    this.isFeasible = new Uint8Array(slots);
    this.local = scorers
      .filter(({ scorer }) => scorer.scope !== "cluster")
      .map((it) => ({ ...it, raws: new Float64Array(slots) }));
    this.wide = scorers.filter(({ scorer }) => scorer.scope === "cluster");
    this.localTotal = new Float64Array(slots);
    this.raws = new Float64Array(this.candidates.length);
    this.totals = new Float64Array(this.candidates.length);
  }

  /** False if the plan is stale. */
  sync(): boolean {
    return this.plan.sync((node, wide) => {
      if (this.moved !== "all" && this.isCandidate[node.id]) this.moved.add(node);
      this.recheckAll ||= wide;
    });
  }

  /** The feasible nodes with the top score, by name. */
  best(): NodeState[] {
    this.refresh();
    const { feasible, totals, raws } = this;
    const count = feasible.length;
    for (let at = 0; at < count; at++) totals[at] = this.localTotal[feasible[at]!.id]!;
    for (const { scorer, weight } of this.wide) {
      for (let at = 0; at < count; at++) raws[at] = scorer.score(feasible[at]!);
      const [min, max] = rangeOf(scorer.normalization, raws, count);
      for (let at = 0; at < count; at++) totals[at]! += weight * normalized(scorer.normalization, raws[at]!, min, max);
    }
    const [, top] = rangeOf("none", totals, count);
    return feasible.filter((_, at) => totals[at] === top);
  }

  private refresh(): void {
    const first = this.moved === "all";
    const moved = this.moved === "all" ? this.candidates : this.moved;
    let rescale = first;
    for (const node of moved) {
      this.hasRoom[node.id] = passes(this.byLoad, node) ? 1 : 0;
      for (const { scorer, weight, raws } of this.local) {
        if (scorer.scope === "node" && !first) continue;
        const raw = scorer.score(node);
        if (scorer.normalization === "none") this.localTotal[node.id]! += weight * (raw - raws[node.id]!);
        else rescale = true;
        raws[node.id] = raw;
      }
    }
    let changed = false;
    for (const node of this.recheckAll ? this.candidates : moved) {
      const fits = this.hasRoom[node.id] && passes(this.byCluster, node) ? 1 : 0;
      changed ||= fits !== this.isFeasible[node.id];
      this.isFeasible[node.id] = fits;
    }
    this.moved = new Set();
    this.recheckAll = false;
    if (changed) this.feasible = this.candidates.filter((node) => this.isFeasible[node.id]);
    if (changed || rescale) this.rescale();
  }

  /** Normalising is relative to the feasible nodes, so it is redone when they change. */
  private rescale(): void {
    const { feasible, localTotal } = this;
    for (const { scorer } of this.wide) scorer.prepare?.(feasible);
    for (const node of feasible) localTotal[node.id] = 0;
    for (const { scorer, weight, raws } of this.local) {
      feasible.forEach((node, at) => (this.raws[at] = raws[node.id]!));
      const [min, max] = rangeOf(scorer.normalization, this.raws, feasible.length);
      for (const { id } of feasible) localTotal[id]! += weight * normalized(scorer.normalization, raws[id]!, min, max);
    }
  }
}

function passes(constraints: readonly Constraint[], node: NodeState): boolean {
  for (const constraint of constraints) if (!constraint.check(node)) return false;
  return true;
}
