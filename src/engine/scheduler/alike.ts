import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import type { DomainTally } from "../cluster/topology.js";
import { formatTaint } from "../kube/taints.js";
import { refine } from "./cells.js";
import { columnName, isShared, verdictsOf } from "./columns.js";
import type { Plan } from "./plan.js";
import type { Constraint } from "./plugin.js";
import { compareText } from "../kube/meta.js";

/** Each group is in name order, and so are their first nodes. */
export type NodeGroups = readonly (readonly NodeState[])[];

/** By node id: equal for nodes with the same taints, cordon and readiness. */
function conditionsOf({ nodes, nodeSlots }: Cluster): Int32Array {
  const numbers = new Map<string, number>();
  const conditions = new Int32Array(nodeSlots);
  for (const { id, taints, cordoned, ready } of nodes) {
    if (ready && !cordoned && taints.length === 0) continue;
    const key = `${ready} ${cordoned} ${taints.map(formatTaint).join()}`;
    if (!numbers.has(key)) numbers.set(key, numbers.size + 1);
    conditions[id] = numbers.get(key)!;
  }
  return conditions;
}

class Sorter {
  private readonly classes: Int32Array;
  private readonly digits: Int32Array;
  private count = 1;

  constructor(private readonly nodes: readonly NodeState[]) {
    this.classes = new Int32Array(nodes.length);
    this.digits = new Int32Array(nodes.length);
  }

  splitBy(digitOf: (node: NodeState) => number): void {
    for (let at = 0; at < this.nodes.length; at++) this.digits[at] = digitOf(this.nodes[at]!);
    this.count = refine(this.classes, this.count, this.digits);
  }

  groups(): NodeState[][] {
    const groups = new Map<number, NodeState[]>();
    this.nodes.forEach((node, at) => {
      const group = groups.get(this.classes[at]!);
      if (group) group.push(node);
      else groups.set(this.classes[at]!, [node]);
    });
    return [...groups.values()];
  }
}

function markOf(tally: DomainTally, node: NodeState): number {
  return tally.markOf(node) ?? -1;
}

function sortNodes({ cluster, constraints }: Plan): NodeState[][] {
  const sorter = new Sorter(cluster.nodes);
  const conditions = cluster.derived(conditionsOf, ["Node"]);
  sorter.splitBy(({ id }) => conditions[id]!);
  for (const constraint of constraints) {
    const { scope, tallies, seesLabels } = constraint;
    if (scope === "cluster" && !tallies) sorter.splitBy(({ id }) => id);
    for (const tally of tallies ?? []) sorter.splitBy((node) => markOf(tally, node));
    const verdicts = isShared(constraint) ? verdictsOf(cluster, constraint).values : undefined;
    const passes = (node: NodeState): boolean => (verdicts ? verdicts[node.id] === 1 : constraint.check(node));
    if (cluster.nodes.every(passes)) continue;
    sorter.splitBy((node) => (passes(node) ? -1 : seesLabels ? 0 : node.id));
    for (const key of seesLabels ?? []) {
      const { domainOf } = cluster.topology(key);
      sorter.splitBy((node) => (passes(node) ? -1 : domainOf[node.id]!));
    }
  }
  return sorter.groups();
}

/** Equal for constraints that sort the nodes in the same way. Undefined where that cannot be told. */
function signatureOf(cluster: Cluster, constraint: Constraint): string | undefined {
  const { tallies, seesLabels } = constraint;
  if (isShared(constraint)) {
    const { varies, values } = verdictsOf(cluster, constraint);
    return !varies && values[cluster.nodes[0]!.id] ? "" : `${columnName(constraint)} ${seesLabels?.join()}`;
  }
  if (!tallies || tallies.some(({ topology }) => topology.perNode)) return undefined;
  // Then the verdict is the same across a domain, which tells all that an observation sees.
  const keys = tallies.map(({ topology }) => topology.key);
  if (keys.length === 0) return constraint.check(cluster.nodes[0]!) ? "" : undefined;
  return seesLabels?.every((key) => keys.includes(key)) ? `by ${keys.join()}` : undefined;
}

const SORTINGS_KEPT = 128;
const newSortings = (): Map<string, NodeGroups> => new Map();

/**
 * The cluster's nodes in groups that the plan cannot tell apart, so that one is judged for all: they have the same
 * blockers, word for word. Nodes that differ only in room share a group while they have enough.
 */
export function alikeNodes(plan: Plan): NodeGroups {
  const { cluster } = plan;
  const isPlain = cluster.nodes.length > 1 && !plan.isSupposing;
  if (!isPlain) return cluster.nodes.map((node) => [node]);
  const signatures = plan.constraints.map((it) => signatureOf(cluster, it));
  const key = signatures.includes(undefined) ? undefined : signatures.filter(Boolean).join("\n");
  const known = cluster.remembered(newSortings);
  const groups = (key === undefined ? undefined : known.get(key)) ?? sortNodes(plan);
  if (known.size >= SORTINGS_KEPT) known.clear();
  if (key !== undefined) known.set(key, groups);
  return apart(groups, [...cluster.pods.nominatedNodes()].flatMap((name) => cluster.node(name) ?? []));
}

/** The same groups, with each of `chosen` in one of its own. */
export function apart(groups: NodeGroups, chosen: readonly NodeState[]): NodeGroups {
  if (chosen.length === 0) return groups;
  const rest = [...groups];
  for (const node of chosen) {
    const at = rest.findIndex((group) => group.includes(node));
    rest[at] = rest[at]!.toSpliced(rest[at]!.indexOf(node), 1);
  }
  return [...rest.filter((group) => group.length > 0), ...chosen.map((node) => [node])].sort((a, b) =>
    compareText(a[0]!.name, b[0]!.name),
  );
}

/** Whether any node takes the pod. */
export function fitsAnywhere(plan: Plan): boolean {
  return alikeNodes(plan).some(([node]) => plan.fits(node!));
}
