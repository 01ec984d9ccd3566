import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { DomainTally } from "../cluster/topology.js";
import { Cells, refine, type Cell } from "./cells.js";
import { idsPassing, sharedColumn, type Column } from "./columns.js";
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
  private spare: Cells | undefined;
  private moved: NodeState[] = [];

  /** @param spent A shortlist that will not be used again, whose memory this one takes over. */
  constructor(
    readonly plan: Plan,
    spent?: Shortlist,
  ) {
    this.spare = spent?.cells;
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
    const tallies = this.currentTallies();
    const isBehind = 4 * this.moved.length > this.plan.cluster.nodes.length + 16;
    // A tally appears with the first pod that gives it something to count.
    if (!this.cells || isBehind || tallies?.length !== this.tallies?.length) {
      this.tallies = tallies;
      this.cells = this.sortAll(new Cells(this.plan.cluster.derived(nameOrder, ["Node"]), this.cells ?? this.spare));
    }
    const { cells } = this;
    for (const node of this.moved.splice(0)) {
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

  /** With `asIfEmpty`, for a node like it that holds none of the counted pods. */
  private keyOf(node: NodeState, asIfEmpty = false): string {
    let key = this.tallies ? "" : node.name;
    for (const tally of this.tallies ?? [])
      key += `${asIfEmpty && tally.topology.perNode && tally.covers(node) ? 0 : tally.markOf(node)} `;
    for (const { scorer } of this.localRelative) key += ` ${scorer.score(node)}`;
    return key;
  }

  /** As `refresh` does for one node, but a column at a time. The few nodes that hold counted pods are left in `moved`. */
  private sortAll(cells: Cells): Cells {
    const { cluster } = this.plan;
    if (scratch.length < 3 * cluster.nodeSlots) scratch = new Int32Array(3 * cluster.nodeSlots);
    const ids = idsPassing(cluster, this.byNode, scratch);
    const digits = scratch.subarray(cluster.nodeSlots, cluster.nodeSlots + ids.length);
    const classes = scratch.subarray(2 * cluster.nodeSlots, 2 * cluster.nodeSlots + ids.length).fill(0);
    for (const entry of this.absolute) this.addScores(entry, ids, cells.own);

    let classCount = this.tallies ? 1 : refine(classes, 1, ids);
    for (const { domainOf, perNode, complete } of new Set(this.tallies?.map(({ topology }) => topology))) {
      if (perNode && complete) continue;
      gather(domainOf, ids, digits);
      classCount = refine(classes, classCount, perNode ? digits.map((domain) => Math.min(domain, 0)) : digits);
    }
    for (const entry of this.localRelative) {
      const column = this.columnOf(entry);
      if (column?.varies) gather(column.values, ids, digits);
      else if (column) continue;
      else ids.forEach((id, at) => (digits[at] = entry.scorer.score(cluster.nodesById[id]!)));
      classCount = refine(classes, classCount, digits);
    }

    const indexes = new Int32Array(classCount).fill(-1);
    for (let at = 0; at < ids.length; at++) {
      const own = classes[at]!;
      if (indexes[own]! < 0) indexes[own] = cells.indexOf(this.keyOf(cluster.nodesById[ids[at]!]!, true));
      classes[at] = indexes[own]!;
    }
    cells.addAll(ids, classes);
    this.moved = [...new Set(this.tallies?.flatMap(({ touched }) => [...touched]))];
    return cells;
  }

  private addScores(entry: WeightedScorer, ids: Int32Array, totals: Int32Array): void {
    const { scorer, weight } = entry;
    const values = this.columnOf(entry)?.values;
    if (values) return addWeighted(totals, values, weight);
    const nodes = scorer.only?.flatMap((set) => [...set]) ?? Array.from(ids, (id) => this.plan.cluster.nodesById[id]!);
    for (const node of new Set(nodes)) totals[node.id]! += weight * scorer.score(node);
  }

  private columnOf({ name, scorer }: WeightedScorer): Column | undefined {
    if (scorer.key === undefined) return undefined;
    const { cluster, profile } = this.plan;
    const column = sharedColumn(cluster, `${profile.schedulerName} ${name} ${scorer.key}`, scorer.scope);
    column.refresh(cluster, (node) => scorer.score(node));
    return column;
  }
}

// Room for sorting nodes into cells. One call uses it at a time.
let scratch = new Int32Array(0);

function gather(values: Int32Array, ids: Int32Array, into: Int32Array): void {
  for (let at = 0; at < ids.length; at++) into[at] = values[ids[at]!]!;
}

function addWeighted(totals: Int32Array, values: Int32Array, weight: number): void {
  for (let id = 0; id < totals.length; id++) totals[id]! += weight * values[id]!;
}
