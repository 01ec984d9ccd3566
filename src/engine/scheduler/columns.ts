// Caches the results of constraints and scorers for all nodes, so that pods with equal requirements share the work.
import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { Constraint, Scope } from "./plugin.js";
import type { WeightedScorer } from "./compiled-pod.js";

type Evaluate = (node: NodeState) => number | boolean;

/** One constraint's verdicts or one scorer's raw scores, by node id. */
export class Column {
  values = new Int32Array(0);
  /** False if all nodes are known to have the same value. */
  varies = false;
  private first = 0;
  private seen = 0;

  /** @param serial No other column has it. */
  constructor(
    readonly serial: number,
    private readonly scope: Scope,
  ) {}

  /** Evaluates again only the nodes that have changed since the last call. */
  refresh(cluster: Cluster, evaluate: Evaluate): void {
    const changes = this.scope === "node" ? cluster.nodeChanges : cluster.loadChanges;
    if (changes.count === this.seen) return;
    const { nodesById, nodeSlots } = cluster;
    const isFresh = this.values.length !== nodeSlots;
    if (isFresh) {
      const [node] = cluster.nodes;
      [this.values, this.varies, this.first] = [new Int32Array(nodeSlots), false, node ? +evaluate(node) : 0];
    }
    const { values, first } = this;
    const ids = changes.since(isFresh ? 0 : this.seen);
    for (let at = 0; at < ids.length; at++) {
      const node = nodesById[ids[at]!]!;
      if (node.present && (values[node.id] = +evaluate(node)) !== first) this.varies = true;
    }
    this.seen = changes.count;
  }

  /** As `refresh` for a weighted sum. It visits no node, and so leaves `varies` unknown and scores removed nodes too. */
  refreshSum({ loadChanges, nodeSlots }: Cluster, scorers: readonly WeightedScorer[]): void {
    const isFresh = this.values.length !== nodeSlots;
    const values = isFresh ? (this.values = new Int32Array(nodeSlots)) : this.values;
    const ids = loadChanges.since(isFresh ? 0 : this.seen);
    for (let at = 0; at < ids.length; at++) values[ids[at]!] = 0;
    for (const { scorer, weight } of scorers) scorer.addScores!(ids, weight, values);
    this.seen = loadChanges.count;
    this.varies = true;
  }
}

/** Of each kind. */
const COLUMNS_KEPT = 512;

class Columns {
  /** Two levels spare building a name for each lookup. */
  private readonly byKind = new Map<string, Map<string, Column>>();
  private count = 0;

  get(kind: string, key: string, scope: Scope): Column {
    let byKey = this.byKind.get(kind);
    if (!byKey) this.byKind.set(kind, (byKey = new Map()));
    let column = byKey.get(key);
    if (column) return column;
    if (byKey.size >= COLUMNS_KEPT) byKey.delete(byKey.keys().next().value!);
    byKey.set(key, (column = new Column(this.count++, scope)));
    return column;
  }
}

const newColumns = (): Columns => new Columns();

/**
 * The column shared by all pods with this key. Thousands of workloads have only a few dozen distinct requests and
 * selectors.
 * @param kind A constraint's code, or a scorer's plugin.
 */
export function sharedColumn(cluster: Cluster, kind: string, key: string, scope: Scope): Column {
  return cluster.derived(newColumns, []).get(kind, key, scope);
}

/** Whether the constraint's verdicts can live in a shared column. */
export function isShared({ key, scope }: Constraint): boolean {
  return key !== undefined && scope !== "cluster";
}

export function columnName({ plugin, code, key }: Constraint): string {
  return `${plugin} ${code} ${key}`;
}

/** The column of a scorer that has a key. */
export function columnOfScorer(cluster: Cluster, { name, scorer }: WeightedScorer): Column {
  return sharedColumn(cluster, name, scorer.key!, scorer.scope);
}

/** The current verdicts of a constraint that is shared. */
export function verdictsOf(cluster: Cluster, constraint: Constraint): Column {
  const column = sharedColumn(cluster, constraint.code, constraint.key!, constraint.scope);
  column.refresh(cluster, constraint.check);
  return column;
}

/** True if the constraint is known to pass on all nodes without checking each. False means unknown. */
export function passesEverywhere(cluster: Cluster, constraint: Constraint): boolean {
  const node = cluster.nodes[0];
  if (!node) return true;
  if (!isShared(constraint)) return constraint.tallies?.length === 0 && constraint.check(node);
  const { varies, values } = verdictsOf(cluster, constraint);
  return !varies && values[node.id] === 1;
}

function idsOfNodes({ nodes }: Cluster): Int32Array {
  const ids = new Int32Array(nodes.length);
  for (let at = 0; at < ids.length; at++) ids[at] = nodes[at]!.id;
  return ids;
}

function keepFlagged(ids: Int32Array, flags: Int32Array): Int32Array {
  let kept = 0;
  for (let at = 0; at < ids.length; at++) {
    const id = ids[at]!;
    ids[kept] = id;
    kept += flags[id]!;
  }
  return ids.subarray(0, kept);
}

/** The ids of the nodes that pass these shared constraints, in name order. */
export function idsPassing(cluster: Cluster, constraints: readonly Constraint[]): Int32Array {
  let ids: Int32Array = cluster.derived(idsOfNodes, ["Node"]).slice();
  for (const it of constraints) ids = keepFlagged(ids, verdictsOf(cluster, it).values);
  return ids;
}
