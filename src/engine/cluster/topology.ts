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
  return { key, domainOf, values: [...domains.keys()], sizes, complete: !domainOf.includes(NO_DOMAIN) };
}

/** A number per domain of one topology. */
export class DomainTally {
  readonly counts: Int32Array;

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

  /** True if other nodes share the domain that changed. */
  add(node: NodeState, amount: number): boolean {
    const domain = this.topology.domainOf[node.id]!;
    if (domain === NO_DOMAIN) return false;
    this.counts[domain]! += amount;
    return this.topology.sizes[domain]! > 1;
  }
}
