import type { NodeAffinity, SpreadConstraint } from "./pod-spec.js";

export const DEFAULT_SCHEDULER = "default-scheduler";
/** The name that `berth schedule` answers to unless it is given another. */
export const BERTH_SCHEDULER = "berth";

export interface Weighted {
  name: string;
  weight: number;
}

export interface ScoringStrategy {
  type: "LeastAllocated" | "MostAllocated" | "RequestedToCapacityRatio";
  resources: Weighted[];
  shape: { utilization: number; score: number }[];
}

/** A plugin or an extender that berth cannot run. */
export interface Foreign {
  /** A noun phrase, such as `the plugin CapacityScheduling`. */
  name: string;
  /** One that only scores changes which node wins, never whether the pod fits. */
  affects: "feasibility" | "scores";
  /** It is asked only about pods that request one of these. */
  resources?: string[];
  /** As the configuration has it, if it is a plugin. Zero is a weight left out. */
  plugin?: Weighted;
}

/** One scheduler profile, with every default filled in. */
export interface Profile {
  schedulerName: string;
  /** In the order that decides which plugin the scheduler's message blames. */
  filters: string[];
  /** These may refuse a pod or narrow the nodes, even with their filter off. */
  preFilters: string[];
  scorers: Weighted[];
  postFilters: string[];
  honoursGates: boolean;
  /** It places the pods of a scheduler-plugins PodGroup whole or not at all. `berth schedule` always does. */
  coscheduling: boolean;
  /** How long a pod that failed waits, at first and at most. Only a running scheduler needs it. */
  backoffSeconds: { first: number; longest: number };
  foreign: Foreign[];
  /** Settings that the scheduler starts with and then fails on. Any of them makes a verdict unknown. */
  faults: string[];
  fit: { strategy: ScoringStrategy; ignoredResources: string[]; ignoredResourceGroups: string[] };
  balancedResources: string[];
  addedAffinity?: NodeAffinity;
  spread: { systemDefaults: boolean; defaults: SpreadConstraint[] };
  podAffinity: { hardWeight: number; ignorePreferredOfExisting: boolean };
}

export const EXTENSION_POINTS = [
  "preEnqueue",
  "queueSort",
  "preFilter",
  "filter",
  "postFilter",
  "preScore",
  "score",
  "reserve",
  "permit",
  "preBind",
  "bind",
  "postBind",
] as const;

export type ExtensionPoint = (typeof EXTENSION_POINTS)[number];
