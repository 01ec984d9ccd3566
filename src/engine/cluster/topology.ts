import { labelOf } from "../kube/meta.js";
import type { NodeState } from "./node-state.js";

export const NO_DOMAIN = -1;

/** The values of one node label, numbered, so that counts per domain can live in typed arrays. */
export interface Topology {
  key: string;
  /** By node id. */
  domainOf: Int32Array;
  values: string[];
  /** Nodes per domain. */
  sizes: number[];
  /** Every node has the label. */
  complete: boolean;
  /** No two nodes share a domain, as with hostnames. */
  perNode: boolean;
}

export function buildTopology(key: string, nodes: Iterable<NodeState>, slots: number): Topology {
  const domainOf = new Int32Array(slots).fill(NO_DOMAIN);
  const domains = new Map<string, number>();
  const sizes: number[] = [];
  for (const node of nodes) {
    const value = labelOf(node.labels, key);
    if (value === undefined) continue;
    if (!domains.has(value)) domains.set(value, domains.size);
    const domain = domains.get(value)!;
    domainOf[node.id] = domain;
    sizes[domain] = (sizes[domain] ?? 0) + 1;
  }
  return {
    key,
    domainOf,
    values: [...domains.keys()],
    sizes,
    complete: !domainOf.includes(NO_DOMAIN),
    perNode: !domains.has("") && sizes.every((size) => size === 1),
  };
}

/** A number per domain of one topology. */
export class DomainTally {
  readonly counts: Int32Array;
  private untouched = true;

  constructor(readonly topology: Topology) {
    this.counts = new Int32Array(topology.values.length);
  }

  covers(node: NodeState): boolean {
    return this.topology.domainOf[node.id] !== NO_DOMAIN;
  }

  /** Zero for a node without the label. */
  at(node: NodeState): number {
    const domain = this.topology.domainOf[node.id]!;
    return domain === NO_DOMAIN ? 0 : this.counts[domain]!;
  }

  add(node: NodeState, amount: number): void {
    const domain = this.topology.domainOf[node.id]!;
    if (domain !== NO_DOMAIN) this.counts[domain]! += amount;
    this.untouched = false;
  }

  /** Nodes with the same mark have the same count, and keep it until a pod moves on one of them. */
  markOf(id: number): number {
    const domain = this.topology.domainOf[id]!;
    if (!this.topology.perNode) return domain;
    // Counts may be negative, so a missing label takes the odd number.
    return domain === NO_DOMAIN ? 1 : 2 * this.counts[domain]!;
  }

  get marksAllAlike(): boolean {
    return this.untouched && this.topology.perNode && this.topology.complete;
  }

  fillMarks(ids: Int32Array, marks: Int32Array): Int32Array {
    for (let at = 0; at < ids.length; at++) marks[at] = this.markOf(ids[at]!);
    return marks;
  }
}
