import type { DomainTally, Topology } from "../cluster/topology.js";
import { Memo } from "../../util/memo.js";
import { columnOfScorer, idsPassing, verdictsOf } from "./columns.js";
import type { CompiledPod, WeightedScorer } from "./compiled-pod.js";
import type { Constraint } from "./plugin.js";

/** A division of the nodes into classes, each in name order. It is immutable, so many pods can share one. */
export class Partition {
  readonly members: Int32Array[] = [];
  /** By node id: one more than its class's index, or 0. */
  readonly classOf: Int32Array;

  /** @param classes For each of `ids`, a number below `classCount`. Some numbers may be unused. */
  constructor(ids: Int32Array, classes: Int32Array, classCount: number, nodeSlots: number) {
    const lists = new Array<number[] | undefined>(classCount);
    for (let at = 0; at < ids.length; at++) (lists[classes[at]!] ??= []).push(ids[at]!);
    this.classOf = new Int32Array(nodeSlots);
    for (const list of lists) {
      if (!list) continue;
      const number = this.members.push(Int32Array.from(list));
      for (const id of list) this.classOf[id] = number;
    }
  }
}

const newPartitions = (): Memo<string, Partition> => new Memo(256);

/** Whether the results depend only on the Node object, and can be shared between pods. */
export function isStatic({ key, scope }: Pick<Constraint, "key" | "scope">): boolean {
  return key !== undefined && scope === "node";
}

/**
 * Divides the nodes that pass the pod's static constraints by topology domain and by the raw scores of `scorers`.
 * Without `tallies`, each node is its own class. The result is cached, since thousands of workloads need only a few
 * dozen partitions.
 */
export function partitionFor(
  compiled: CompiledPod,
  tallies: readonly DomainTally[] | undefined,
  scorers: readonly WeightedScorer[],
): Partition {
  const fixed = compiled.constraints.filter(isStatic);
  const topologies: Topology[] | undefined = tallies && [];
  for (const { topology } of tallies ?? [])
    if (!(topology.perNode && topology.complete) && !topologies!.includes(topology)) topologies!.push(topology);
  const make = (): Partition => newPartition(compiled, fixed, topologies, scorers);
  if (!topologies || !scorers.every(({ scorer }) => isStatic(scorer))) return make();
  let key = "";
  for (const it of fixed) key += `${verdictsOf(compiled.cluster, it).serial} `;
  for (const it of scorers) key += `${columnOfScorer(compiled.cluster, it).serial} `;
  for (const it of topologies) key += `\n${it.key} ${it.perNode}`;
  return compiled.cluster.derived(newPartitions, ["Node"]).get(key, make);
}

function newPartition(
  compiled: CompiledPod,
  fixed: readonly Constraint[],
  topologies: readonly Topology[] | undefined,
  scorers: readonly WeightedScorer[],
): Partition {
  const { cluster } = compiled;
  const ids = idsPassing(cluster, fixed);
  const classes = new Int32Array(ids.length);
  let classCount = topologies ? 1 : refine(classes, 1, ids);
  for (const { domainOf, perNode } of topologies ?? []) {
    const digits = gathered(domainOf, ids);
    classCount = refine(classes, classCount, perNode ? digits.map((domain) => Math.min(domain, 0)) : digits);
  }
  for (const entry of scorers) {
    const { scorer } = entry;
    const column = scorer.key === undefined ? undefined : columnOfScorer(cluster, entry);
    column?.refresh(cluster, (node) => scorer.score(node));
    if (column && !column.varies) continue;
    const digits = column ? gathered(column.values, ids) : ids.map((id) => scorer.score(cluster.nodesById[id]!));
    classCount = refine(classes, classCount, digits);
  }
  return new Partition(ids, classes, classCount, cluster.nodeSlots);
}

function gathered(values: Int32Array, ids: Int32Array): Int32Array {
  const digits = new Int32Array(ids.length);
  for (let at = 0; at < ids.length; at++) digits[at] = values[ids[at]!]!;
  return digits;
}

/**
 * Splits classes in place, and returns their new count. Two positions stay in one class only if they have the same
 * digit.
 */
function refine(classes: Int32Array, classCount: number, digits: Int32Array): number {
  let min = digits[0] ?? 0;
  let max = min;
  for (let at = 0; at < classes.length; at++) {
    const digit = digits[at]!;
    if (digit < min) min = digit;
    if (digit > max) max = digit;
  }
  if (min === max) return classCount;
  const range = max - min + 1;
  if (classCount * range <= classes.length) {
    for (let at = 0; at < classes.length; at++) classes[at] = classes[at]! * range + digits[at]! - min;
    return classCount * range;
  }
  // Arithmetic would give too many class numbers, so number the pairs that occur.
  const numbers = new Map<number, number>();
  for (let at = 0; at < classes.length; at++) {
    const pair = classes[at]! * range + digits[at]! - min;
    if (!numbers.has(pair)) numbers.set(pair, numbers.size);
    classes[at] = numbers.get(pair)!;
  }
  return numbers.size;
}
