// The parts of a sizing that the public document shows as they are.
import type { FailureKind } from "../state/results.js";

/** The nodes of one machine type in one pool. */
export interface MachineGroup {
  pool: string;
  machine: string;
  spot: boolean;
  /** How many nodes in each zone. Nodes without a zone are under the empty name. */
  zones: Record<string, number>;
  nodes: number;
  /** Null if the machine has no price. A spot node has only the `spotHourlyPrice` of berth.yaml. */
  monthlyCost: number | null;
}

export interface ProposedGroup extends MachineGroup {
  /** The most that the group's nodes together were asked for in any trial. Null if they run nothing. */
  fullest: { resource: string; percent: number } | null;
}

export interface NodeSet {
  /** With those that are left alone. */
  nodes: number;
  /** For 730 hours. Null if a machine of `groups` has no price. Nodes that are left alone count if they have one. */
  monthlyCost: number | null;
  groups: MachineGroup[];
}

export interface Proposal extends NodeSet {
  /** By the totals of requests, no set of the machines on offer costs less. Null without prices. */
  lowerBound: number | null;
  groups: ProposedGroup[];
  /** `berth simulate` steps that lead from today's nodes to these, in order. */
  steps: string[];
}

/** A node that is left alone. */
export interface KeptNode {
  node: string;
  reason: string;
  monthlyCost: number | null;
}

/** Pods that no number of the machines on offer can run. */
export interface UnplaceableWorkload {
  workload: string;
  /** How many of its pods. */
  pods: number;
  reason: string;
}

/** Pods that wait in a failure or a rollout, however many nodes there are. */
export interface ExposedWorkload extends UnplaceableWorkload {
  during: FailureKind | "rollout";
}

/** What one requirement adds to the price, found by sizing again without it. */
export interface CostDriver {
  type: "survival" | "headroom" | "hpa-max" | "anti-affinity" | "spread" | "selector" | "requests";
  /** Null for a requirement of the whole cluster, or of several workloads. */
  workload: string | null;
  /** A noun phrase: "surviving a zone". */
  description: string;
  /** Of the nodes that have a price. Null if the saving is in others. */
  monthlyCost: number | null;
  /** How many nodes fewer there are without it. Negative if the cheaper nodes are smaller. */
  nodes: number;
}

/** What the engine tried on the proposal. */
export interface Proof {
  /** The pods that must get a node, without those of DaemonSets and of the nodes that are left alone. */
  pods: number;
  /** Orders of arrival, each with its own tie-breaks. */
  orders: number;
  /** How many times all of the pods were placed. */
  trials: number;
}

/** Where machines and prices come from. */
export interface PriceSource {
  /** `none`: there are no prices, so the number of nodes is minimised. */
  source: "catalogue" | "berth.yaml" | "none";
  /** These three are set for the catalogue's on-demand list prices. */
  cloud: string | null;
  region: string | null;
  date: string | null;
}
