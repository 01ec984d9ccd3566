import { labelOf } from "../../kube/meta.js";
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

const FEW_DOMAINS = 32;

/** A number per domain of one topology. */
export class DomainTally {
  /** Where each node is its own domain: those whose count may not be zero. */
  readonly touched: NodeState[] = [];
  /** For zones and the like. */
  private readonly dense: number[] | undefined;
  /** A workload's pods are on few of a cluster's hosts. */
  private readonly sparse: Map<number, number> | undefined;

  constructor(readonly topology: Topology) {
    const { values, perNode } = topology;
    this.dense = !perNode && values.length <= FEW_DOMAINS ? values.map(() => 0) : undefined;
    this.sparse = this.dense ? undefined : new Map();
  }

  covers(node: NodeState): boolean {
    return this.topology.domainOf[node.id] !== NO_DOMAIN;
  }

  /** Zero for a node without the label. */
  at(node: NodeState): number {
    return this.in(this.topology.domainOf[node.id]!);
  }

  in(domain: number): number {
    if (domain === NO_DOMAIN) return 0;
    return this.dense ? this.dense[domain]! : (this.sparse!.get(domain) ?? 0);
  }

  add(node: NodeState, amount: number): void {
    const size = this.sparse?.size;
    this.addIn(this.topology.domainOf[node.id]!, amount);
    if (this.topology.perNode && this.sparse!.size !== size) this.touched.push(node);
  }

  addIn(domain: number, amount: number): void {
    if (domain === NO_DOMAIN) return;
    if (this.dense) this.dense[domain]! += amount;
    else this.sparse!.set(domain, this.in(domain) + amount);
  }

  /** Nodes with the same mark have the same count, and keep it until a pod moves on one of them. */
  markOf(node: NodeState): number | undefined {
    if (!this.covers(node)) return undefined;
    return this.topology.perNode ? this.at(node) : this.topology.domainOf[node.id];
  }
}
