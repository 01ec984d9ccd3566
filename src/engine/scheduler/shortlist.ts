import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { DomainTally } from "../cluster/topology.js";
import { Cells, refine, type Cell } from "./cells.js";
import { idsPassing, sharedColumn } from "./columns.js";
import { normalized, rangeOf } from "./normalize.js";
import type { Plan, WeightedScorer } from "./plan.js";
import type { Constraint } from "./plugin.js";

export interface Best {
  /** How many nodes pass. */
  feasible: number;
  /** How many of them share the top score. */
  ties: number;
  /** One of those. 0 is the first by name. */
  pick(index: number): NodeState;
}

function nameOrder({ nodes, nodeSlots }: Cluster): Int32Array {
  const order = new Int32Array(nodeSlots);
  for (let at = 0; at < nodes.length; at++) order[nodes[at]!.id] = at;
  return order;
}

/**
 * A plan's best nodes, without looking at every node for every pod. `Plan.rank` is the reference.
 *
 * Nodes are sorted into cells by all that pod counts and normalising can tell apart: domains, counts on the node, and
 * raw scores that get normalised. One node then stands for its cell, and the cell knows which of its nodes have most room.
 */
export class Shortlist {
  private readonly byNode: Constraint[];
  private readonly byCluster: Constraint[];
  /** The scorers whose raw score is final and depends on one node, and the rest. */
  private readonly absolute: WeightedScorer[];
  private readonly relative: WeightedScorer[];
  private readonly localRelative: WeightedScorer[];
  /** Undefined if some plugin does not say what it depends on, and then each node is its own cell. */
  private tallies: DomainTally[] | undefined;
  private cells: Cells | undefined;
  private moved: NodeState[] = [];

  constructor(readonly plan: Plan) {
    const { constraints, scorers } = plan;
    this.byNode = constraints.filter(({ scope }) => scope !== "cluster");
    this.byCluster = constraints.filter(({ scope }) => scope === "cluster");
    this.absolute = scorers.filter(({ scorer }) => scorer.scope !== "cluster" && scorer.normalization === "none");
    this.relative = scorers.filter((entry) => !this.absolute.includes(entry));
    this.localRelative = this.relative.filter(({ scorer }) => scorer.scope !== "cluster");
  }

  /** False if the plan is stale. */
  sync(): boolean {
    return this.plan.sync((node) => this.moved.push(node));
  }

  /** Valid until the cluster changes. */
  best(): Best {
    const { cluster } = this.plan;
    const cells = this.refresh();
    const headOf = (cell: Cell): NodeState => cluster.nodesById[cell.head]!;
    const open = cells
      .occupied()
      .filter((cell) => this.byCluster.every((constraint) => constraint.check(headOf(cell))));
    const heads = open.map(headOf);
    const sizes = open.map(({ size }) => size);
    const totals = open.map((cell) => cells.lead(cell).top);
    for (const { scorer, weight } of this.relative) {
      scorer.prepare?.(heads, sizes);
      const raws = heads.map((node) => scorer.score(node));
      const [min, max] = rangeOf(scorer.normalization, raws);
      raws.forEach((raw, at) => (totals[at]! += weight * normalized(scorer.normalization, raw, min, max)));
    }
    const [, top] = rangeOf("none", totals);
    const order = cluster.derived(nameOrder, ["Node"]);
    const lists = open.filter((_, at) => totals[at] === top).map(({ leaders }) => leaders);
    lists.sort((a, b) => order[a.at(-1)!]! - order[b.at(-1)!]!);
    return {
      feasible: sizes.reduce((sum, size) => sum + size, 0),
      ties: lists.reduce((sum, list) => sum + list.length, 0),
      pick(index) {
        let at = 0;
        while (index >= lists[at]!.length) index -= lists[at++]!.length;
        return cluster.nodesById[lists[at]!.at(-1 - index)!]!;
      },
    };
  }

  private refresh(): Cells {
    const { moved, cells } = this;
    const tallies = this.currentTallies();
    this.moved = [];
    // A tally appears with the first pod that gives it something to count.
    if (!cells || tallies?.length !== this.tallies?.length || 4 * moved.length > this.plan.cluster.nodes.length + 16) {
      this.tallies = tallies;
      return (this.cells = this.sortAll());
    }
    for (const node of moved) {
      cells.remove(node.id);
      if (!this.byNode.every((constraint) => constraint.check(node))) continue;
      cells.own[node.id] = this.absolute.reduce((sum, { scorer, weight }) => sum + weight * scorer.score(node), 0);
      cells.add(node.id, cells.indexOf(this.keyOf(node)));
    }
    return cells;
  }

  private currentTallies(): DomainTally[] | undefined {
    const tallies: DomainTally[] = [];
    for (const part of [...this.byCluster, ...this.relative.map(({ scorer }) => scorer)]) {
      if (part.scope !== "cluster") continue;
      if (!part.tallies) return undefined;
      tallies.push(...part.tallies);
    }
    return tallies;
  }

  private keyOf(node: NodeState): string {
    let key = this.tallies ? "" : node.name;
    for (const tally of this.tallies ?? []) key += `${tally.markOf(node.id)} `;
    for (const { scorer } of this.localRelative) key += ` ${scorer.score(node)}`;
    return key;
  }

  /** As `refresh` does for one node, but a column at a time. */
  private sortAll(): Cells {
    const { cluster } = this.plan;
    const cells = new Cells(cluster.derived(nameOrder, ["Node"]));
    const ids = idsPassing(cluster, this.byNode);
    const digits = new Int32Array(ids.length);
    for (const entry of this.absolute) addScores(cells.own, ids, this.fillRaws(entry, ids, digits), entry.weight);

    const classes = new Int32Array(ids.length);
    let classCount = this.tallies ? 1 : refine(classes, 1, ids);
    for (const tally of this.tallies ?? []) {
      if (!tally.marksAllAlike) classCount = refine(classes, classCount, tally.fillMarks(ids, digits));
    }
    for (const entry of this.localRelative) classCount = refine(classes, classCount, this.fillRaws(entry, ids, digits));

    const indexes = new Int32Array(classCount).fill(-1);
    for (let at = 0; at < ids.length; at++) {
      const own = classes[at]!;
      if (indexes[own]! < 0) indexes[own] = cells.indexOf(this.keyOf(cluster.nodesById[ids[at]!]!));
      classes[at] = indexes[own]!;
    }
    cells.addAll(ids, classes);
    return cells;
  }

  private fillRaws({ name, scorer }: WeightedScorer, ids: Int32Array, raws: Int32Array): Int32Array {
    const { cluster, profile } = this.plan;
    if (scorer.key !== undefined) {
      const column = sharedColumn(cluster, `${profile.schedulerName} ${name} ${scorer.key}`, scorer.scope);
      const values = column.refresh(cluster, (node) => scorer.score(node));
      for (let at = 0; at < ids.length; at++) raws[at] = values[ids[at]!]!;
    } else if (scorer.scoreAll) scorer.scoreAll(ids, raws);
    else for (let at = 0; at < ids.length; at++) raws[at] = scorer.score(cluster.nodesById[ids[at]!]!);
    return raws;
  }
}

function addScores(totals: Int32Array, ids: Int32Array, raws: Int32Array, weight: number): void {
  for (let at = 0; at < ids.length; at++) totals[ids[at]!]! += weight * raws[at]!;
}
