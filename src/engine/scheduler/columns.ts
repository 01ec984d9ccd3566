import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { Constraint, Scope } from "./plugin.js";

type Evaluate = (node: NodeState) => number | boolean;

/** One constraint's verdicts or one scorer's raw scores, by node id. */
export class Column {
  values = new Int32Array(0);
  /** False while all nodes surely have the same value, and so cannot be told apart. */
  varies = false;
  private first = 0;
  private seenNodes = -1;
  private seenMovements = -1;

  constructor(private readonly scope: Scope) {}

  /** Evaluates again only the nodes that have changed since the last call. */
  refresh(cluster: Cluster, evaluate: Evaluate): Int32Array {
    const { nodeChanges, movements, nodes } = cluster;
    const movementCount = this.scope === "node" ? 0 : movements.count;
    const behind = nodeChanges.count - this.seenNodes + movementCount - this.seenMovements;
    if (behind === 0) return this.values;
    const catchesUp =
      behind < nodes.length &&
      this.values.length === cluster.nodeSlots &&
      nodeChanges.reachesBackTo(this.seenNodes) &&
      (this.scope === "node" || movements.reachesBackTo(this.seenMovements));
    if (this.values.length !== cluster.nodeSlots) this.values = new Int32Array(cluster.nodeSlots);
    const { values } = this;
    if (!catchesUp) [this.varies, this.first] = [false, nodes[0] ? +evaluate(nodes[0]) : 0];
    const update = (node: NodeState): void => {
      if ((values[node.id] = +evaluate(node)) !== this.first) this.varies = true;
    };
    if (catchesUp) {
      for (let at = this.seenNodes; at < nodeChanges.count; at++) update(nodeChanges.at(at));
      for (let at = this.seenMovements; at < movementCount; at++) update(movements.at(at).node);
    } else for (const node of nodes) update(node);
    this.seenNodes = nodeChanges.count;
    this.seenMovements = movementCount;
    return values;
  }
}

const COLUMNS_KEPT = 1024;

const newColumns = (): Map<string, Column> => new Map();

/** The column that all pods with this key share: thousands of workloads have a few dozen requests and selectors. */
export function sharedColumn(cluster: Cluster, key: string, scope: Scope): Column {
  const columns = cluster.derived(newColumns, []);
  let column = columns.get(key);
  if (column) return column;
  if (columns.size >= COLUMNS_KEPT) columns.delete(columns.keys().next().value!);
  columns.set(key, (column = new Column(scope)));
  return column;
}

/** Whether the constraint's verdicts can live in a shared column. */
export function isShared({ key, scope }: Constraint): boolean {
  return key !== undefined && scope !== "cluster";
}

export function columnName({ plugin, code, key }: Constraint): string {
  return `${plugin} ${code} ${key}`;
}

/** The current verdicts of a constraint that is shared. */
export function verdictsOf(cluster: Cluster, constraint: Constraint): Column {
  const column = sharedColumn(cluster, columnName(constraint), constraint.scope);
  column.refresh(cluster, (node) => constraint.check(node));
  return column;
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
