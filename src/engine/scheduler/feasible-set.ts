import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import { sharedColumn, type Column } from "./columns.js";
import type { Plan } from "./plan.js";
import type { Constraint } from "./plugin.js";

const idsOfNodes = ({ nodes }: Cluster): Int32Array => {
  const ids = new Int32Array(nodes.length);
  for (let at = 0; at < ids.length; at++) ids[at] = nodes[at]!.id;
  return ids;
};

function passes(constraints: readonly Constraint[], node: NodeState): boolean {
  for (const constraint of constraints) if (!constraint.check(node)) return false;
  return true;
}

/** Copies the ids at which `flags` is set, and returns how many. `into` may be `ids`. */
function keep(ids: Int32Array, count: number, flags: Int32Array, into: Int32Array): number {
  let kept = 0;
  for (let at = 0; at < count; at++) {
    const id = ids[at]!;
    into[kept] = id;
    kept += flags[id]!;
  }
  return kept;
}

/** The nodes that pass a plan, kept current by redoing only what a placement can have changed. */
export class FeasibleSet {
  /** The first `count` are the feasible nodes' ids, in name order. */
  readonly ids: Int32Array;
  count = 0;
  /** The last recheck may have added a node. */
  hasGrown = false;
  /** The nodes that pass all that depends on the node alone. */
  private readonly candidates: Int32Array;
  private readonly isCandidate: Uint8Array;
  private readonly isFeasible: Uint8Array;
  private readonly shared: { constraint: Constraint; column: Column }[];
  private readonly unshared: Constraint[];

  constructor(private readonly plan: Plan) {
    const { cluster, constraints } = plan;
    const columnOf = ({ plugin, code, key, scope }: Constraint): Column =>
      sharedColumn(cluster, `${plugin} ${code} ${key}`, scope);
    const isShared = ({ key, scope }: Constraint): boolean => key !== undefined && scope !== "cluster";
    const byNode = constraints.filter(({ scope }) => scope === "node");
    const others = constraints.filter(({ scope }) => scope !== "node");
    this.shared = others.filter(isShared).map((constraint) => ({ constraint, column: columnOf(constraint) }));
    this.unshared = others.filter((constraint) => !isShared(constraint));

    const ids = cluster.derived(idsOfNodes, ["Node"]).slice();
    let count = ids.length;
    for (const it of byNode.filter(isShared))
      count = keep(
        ids,
        count,
        columnOf(it).refresh(cluster, (node) => it.check(node)),
        ids,
      );
    count = this.keepPassing(
      ids,
      count,
      byNode.filter((it) => !isShared(it)),
    );
    this.candidates = ids.subarray(0, count);
    this.ids = new Int32Array(count + 1);
    this.isCandidate = new Uint8Array(cluster.nodeSlots);
    this.isFeasible = new Uint8Array(cluster.nodeSlots);
    for (let at = 0; at < count; at++) this.isCandidate[ids[at]!] = 1;
  }

  has(node: NodeState): boolean {
    return this.isFeasible[node.id] === 1;
  }

  /** After pods moved on these nodes and nothing changed elsewhere. True if the set is no longer the same. */
  recheck(moved: Iterable<NodeState>): boolean {
    let changed = (this.hasGrown = false);
    for (const node of moved) {
      if (!this.isCandidate[node.id]) continue;
      const fits = this.shared.every(({ constraint }) => constraint.check(node)) && passes(this.unshared, node);
      if (fits === this.has(node)) continue;
      // A node that has come back must be put in its place in the order.
      if (fits) return this.recheckAll();
      const at = this.ids.indexOf(node.id);
      this.ids.copyWithin(at, at + 1, this.count--);
      this.isFeasible[node.id] = 0;
      changed = true;
    }
    return changed;
  }

  recheckAll(): true {
    const { ids, candidates, isFeasible } = this;
    ids.set(candidates);
    let count = candidates.length;
    for (const { constraint, column } of this.shared) {
      count = keep(
        ids,
        count,
        column.refresh(this.plan.cluster, (node) => constraint.check(node)),
        ids,
      );
    }
    this.count = count = this.keepPassing(
      ids,
      count,
      this.unshared.filter((constraint) => !constraint.isIdle?.()),
    );
    isFeasible.fill(0);
    for (let at = 0; at < count; at++) isFeasible[ids[at]!] = 1;
    return (this.hasGrown = true);
  }

  private keepPassing(ids: Int32Array, count: number, constraints: readonly Constraint[]): number {
    if (constraints.length === 0) return count;
    const { nodesById } = this.plan.cluster;
    let kept = 0;
    for (let at = 0; at < count; at++) if (passes(constraints, nodesById[ids[at]!]!)) ids[kept++] = ids[at]!;
    return kept;
  }
}
