import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { Scope } from "./plugin.js";

type Evaluate = (node: NodeState) => number | boolean;

/** One constraint's verdicts or one scorer's raw scores, by node id. */
export class Column {
  values = new Int32Array(0);
  private seenNodes = -1;
  private seenMovements = -1;

  constructor(private readonly scope: Scope) {}

  /** Evaluates again only the nodes that have changed since the last call. */
  refresh(cluster: Cluster, evaluate: Evaluate): Int32Array {
    const { nodeChanges, movements, nodes } = cluster;
    const movementCount = this.scope === "node" ? 0 : movements.count;
    const behind = nodeChanges.count - this.seenNodes + movementCount - this.seenMovements;
    if (behind === 0) return this.values;
    const catchesUp = behind < nodes.length && this.values.length === cluster.nodeSlots;
    const changed = catchesUp && nodeChanges.since(this.seenNodes);
    const moved = catchesUp && (this.scope === "node" ? [] : movements.since(this.seenMovements));
    if (this.values.length !== cluster.nodeSlots) this.values = new Int32Array(cluster.nodeSlots);
    const { values } = this;
    for (const node of changed && moved ? changed : nodes) values[node.id] = +evaluate(node);
    if (changed && moved) for (const { node } of moved) values[node.id] = +evaluate(node);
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
  const column = columns.get(key) ?? new Column(scope);
  columns.delete(key);
  columns.set(key, column);
  if (columns.size > COLUMNS_KEPT) columns.delete(columns.keys().next().value!);
  return column;
}
