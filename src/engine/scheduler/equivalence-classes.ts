import type { Cluster } from "../cluster/cluster.js";
import type { NodeState } from "../cluster/node-state.js";
import { NO_DOMAIN, type DomainTally } from "../cluster/topology.js";
import { formatTaint } from "../../kube/taints.js";
import { columnName, idsPassing, isShared, passesEverywhere, verdictsOf } from "./columns.js";
import type { CompiledPod } from "./compiled-pod.js";
import type { Constraint } from "./plugin.js";
import { compareText } from "../../kube/meta.js";
import { Memo } from "../../util/memo.js";

/** The nodes of each group are in name order, and the groups are ordered by their first node. */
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

const newAmounts = (): Memo<number, Int32Array> => new Memo(64);

/** By node id: equal for nodes that have as much of a resource, in all and free. */
function amountsOf(cluster: Cluster, resource: number): Int32Array {
  return cluster.remembered(newAmounts).get(resource, () => {
    const numbers = new Map<string, number>();
    const amounts = new Int32Array(cluster.nodeSlots);
    for (const node of cluster.nodes) {
      const key = `${node.allocatable[resource]} ${node.free(resource)}`;
      if (!numbers.has(key)) numbers.set(key, numbers.size);
      amounts[node.id] = numbers.get(key)!;
    }
    return amounts;
  });
}

/** Room to number the pairs of a class and a value, where they are few. */
const pairNumbers = new Int32Array(1 << 16);

/** Divides the nodes into classes. Each `splitBy` refines them with an array of values indexed by node id. */
class NodeClasses {
  private readonly classes: Int32Array;
  private count = 1;

  constructor(private readonly ids: Int32Array) {
    this.classes = new Int32Array(ids.length);
  }

  /**
   * @param spared Nodes that are flagged here stay in their classes, which all others leave.
   */
  splitBy(values: Int32Array, spared?: Int32Array): void {
    const { ids, classes, count } = this;
    const large = new Map<number, number>();
    let used = 0;
    for (let at = 0; at < ids.length; at++) {
      const id = ids[at]!;
      if (spared !== undefined && spared[id] !== 0) continue;
      const pair = (values[id]! - NO_DOMAIN) * count + classes[at]!;
      if (pair >= 0 && pair < pairNumbers.length) {
        if (pair >= used) pairNumbers.fill(0, used, (used = pair + 1));
        classes[at] = pairNumbers[pair] ||= this.count++;
      } else classes[at] = large.get(pair) ?? large.set(pair, this.count++).get(pair)!;
    }
  }

  /** The verdicts by node id of a constraint that cannot tell the nodes of a class apart. */
  verdictsOf(constraint: Constraint, { nodesById, nodeSlots }: Cluster): Int32Array {
    const { ids, classes } = this;
    const byClass = new Int8Array(this.count).fill(-1);
    const verdicts = new Int32Array(nodeSlots);
    for (let at = 0; at < ids.length; at++) {
      if (byClass[classes[at]!] === -1) byClass[classes[at]!] = +constraint.check(nodesById[ids[at]!]!);
      verdicts[ids[at]!] = byClass[classes[at]!]!;
    }
    return verdicts;
  }

  groups(nodes: readonly NodeState[]): NodeState[][] {
    const groups: NodeState[][] = [];
    const byClass = new Array<NodeState[] | undefined>(this.count);
    for (let at = 0; at < nodes.length; at++) {
      const group = byClass[this.classes[at]!];
      if (group) group.push(nodes[at]!);
      else groups.push((byClass[this.classes[at]!] = [nodes[at]!]));
    }
    return groups;
  }
}

const ownIds = ({ nodeSlots }: Cluster): Int32Array => Int32Array.from({ length: nodeSlots }, (_, id) => id);

/** The constraint's verdicts by node id. Undefined if all nodes pass. `classes` must be split by its tallies. */
function verdictsFor(cluster: Cluster, constraint: Constraint, classes: NodeClasses): Int32Array | undefined {
  if (passesEverywhere(cluster, constraint)) return undefined;
  if (isShared(constraint)) return verdictsOf(cluster, constraint).values;
  if (constraint.scope === "cluster") return classes.verdictsOf(constraint, cluster);
  const verdicts = new Int32Array(cluster.nodeSlots);
  for (const node of cluster.nodes) verdicts[node.id] = +constraint.check(node);
  return verdicts;
}

/** `tally.markOf` for every node, by node id. */
function marksOf(tally: DomainTally): Int32Array {
  const { domainOf, perNode, complete } = tally.topology;
  if (!perNode) return domainOf;
  const marks = complete ? new Int32Array(domainOf.length) : domainOf.map((domain) => Math.min(domain, 0));
  for (const node of tally.touched) marks[node.id] = tally.markOf(node) ?? NO_DOMAIN;
  return marks;
}

function sortNodes({ cluster, constraints }: CompiledPod): NodeState[][] {
  const nodeClasses = new NodeClasses(idsPassing(cluster, []));
  const singly = cluster.derived(ownIds, ["Node"]);
  nodeClasses.splitBy(cluster.derived(conditionsOf, ["Node"]));
  for (const constraint of constraints) {
    const { scope, tallies, seesLabels, seesResource } = constraint;
    if (scope === "cluster" && !tallies) nodeClasses.splitBy(singly);
    for (const tally of tallies ?? []) nodeClasses.splitBy(marksOf(tally));
    const verdicts = verdictsFor(cluster, constraint, nodeClasses);
    if (!verdicts) continue;
    if (seesLabels?.length === 0) nodeClasses.splitBy(verdicts, verdicts);
    const amounts = seesResource === undefined ? undefined : amountsOf(cluster, seesResource);
    for (const seen of seesLabels?.map((key) => cluster.topology(key).domainOf) ?? [amounts ?? singly])
      nodeClasses.splitBy(seen, verdicts);
  }
  return nodeClasses.groups(cluster.nodes);
}

/** A cache key that is equal for constraints which divide the nodes in the same way. Undefined if there is none. */
function signatureOf(cluster: Cluster, constraint: Constraint): string | undefined {
  const { tallies, seesLabels } = constraint;
  if (passesEverywhere(cluster, constraint)) return "";
  if (isShared(constraint)) return `${columnName(constraint)} ${seesLabels?.join()}`;
  if (!tallies?.length || tallies.some(({ topology }) => topology.perNode)) return undefined;
  // If the observation reads only the tallies' topology keys, all nodes of a domain get the same verdict and message.
  const keys = tallies.map(({ topology }) => topology.key);
  return seesLabels?.every((key) => keys.includes(key)) ? `by ${keys.join()}` : undefined;
}

/**
 * Equal for pods that have the same blockers on every node, until the cluster changes. Undefined if that is not known.
 */
export function blockersKeyOf({ cluster, constraints, pod, isSupposing }: CompiledPod): string | undefined {
  if (isSupposing || pod.pinnedTo !== undefined || cluster.pods.hasNominations) return undefined;
  const failing = constraints.filter((it) => !passesEverywhere(cluster, it));
  return failing.every(isShared) ? JSON.stringify(failing.map((it) => [columnName(it), it.wanted])) : undefined;
}

const newSortings = (): Memo<string, NodeGroups> => new Memo(256);
const newByCompiledPod = (): Memo<CompiledPod, NodeGroups> => new Memo(256);

/**
 * Groups the nodes that have exactly the same blockers for this pod, so that one node can be judged for each group.
 * Nodes that differ only in free capacity share a group as long as they have enough.
 */
export function equivalenceClasses(compiled: CompiledPod): NodeGroups {
  if (compiled.isSupposing) return compiled.cluster.nodes.map((node) => [node]);
  return compiled.cluster.remembered(newByCompiledPod).get(compiled, groupsOf);
}

function groupsOf(compiled: CompiledPod): NodeGroups {
  const { cluster } = compiled;
  if (cluster.nodes.length === 0) return [];
  const signatures = compiled.constraints.map((it) => signatureOf(cluster, it));
  const key = signatures.includes(undefined) ? undefined : signatures.filter(Boolean).join("\n");
  const groups =
    key === undefined ? sortNodes(compiled) : cluster.remembered(newSortings).get(key, () => sortNodes(compiled));
  return isolateNodes(
    groups,
    [...cluster.pods.nominatedNodes()].flatMap((name) => cluster.node(name) ?? []),
  );
}

/** Moves each of `chosen` into a group of its own. */
export function isolateNodes(groups: NodeGroups, chosen: readonly NodeState[]): NodeGroups {
  if (chosen.length === 0) return groups;
  const taken = new Set(chosen);
  const isHit = (group: readonly NodeState[]): boolean => chosen.length > 1 || group.includes(chosen[0]!);
  const rest = groups.map((group) => (isHit(group) ? group.filter((node) => !taken.has(node)) : group));
  return [...rest.filter((group) => group.length > 0), ...chosen.map((node) => [node])].sort((a, b) =>
    compareText(a[0]!.name, b[0]!.name),
  );
}

const PROBES = 64;

/** Whether any node takes the pod. */
export function fitsAnywhere(compiled: CompiledPod): boolean {
  // Most pods fit on one of a few sampled nodes, which is quicker to check than grouping all nodes.
  const { nodes } = compiled.cluster;
  const stride = Math.ceil(nodes.length / PROBES);
  for (let at = 0; at < nodes.length; at += stride) if (compiled.fits(nodes[at]!)) return true;
  return stride > 1 && equivalenceClasses(compiled).some(([node]) => compiled.fits(node!));
}
