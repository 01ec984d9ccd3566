import { HOSTNAME_LABEL, ZONE_LABEL } from "./meta.js";
import type { NodeAffinity, SpreadConstraint } from "./pod-spec.js";
import type { Release } from "./release.js";

export const DEFAULT_SCHEDULER = "default-scheduler";

export interface Weighted {
  name: string;
  weight: number;
}

export interface ScoringStrategy {
  type: "LeastAllocated" | "MostAllocated" | "RequestedToCapacityRatio";
  resources: Weighted[];
  shape: { utilization: number; score: number }[];
}

/** One scheduler profile, with every default filled in. */
export interface Profile {
  schedulerName: string;
  /** In the order that decides which plugin the scheduler's message blames. */
  filters: string[];
  scorers: Weighted[];
  postFilters: string[];
  honoursGates: boolean;
  /** Plugins and extenders that berth cannot run. Any of them makes a verdict unknown. */
  foreign: string[];
  fit: { strategy: ScoringStrategy; ignoredResources: string[]; ignoredResourceGroups: string[] };
  balancedResources: string[];
  addedAffinity?: NodeAffinity;
  spread: { systemDefaults: boolean; defaults: SpreadConstraint[] };
  podAffinity: { hardWeight: number; ignorePreferredOfExisting: boolean };
}

export type ExtensionPoint = "preEnqueue" | "filter" | "postFilter" | "score";

export interface StockPlugin {
  name: string;
  points: ExtensionPoint[];
  weight?: number;
}

export function stockPlugins(release: Release): StockPlugin[] {
  const filter = (name: string, weight?: number): StockPlugin =>
    weight ? { name, points: ["filter", "score"], weight } : { name, points: ["filter"] };
  const devices = filter("DynamicResources", release.devicesScore ? 2 : undefined);
  devices.points.push("postFilter");
  return [
    { name: "SchedulingGates", points: ["preEnqueue"] },
    { name: "PrioritySort", points: [] },
    filter("NodeUnschedulable"),
    filter("NodeName"),
    filter("TaintToleration", 3),
    filter("NodeAffinity", 2),
    filter("NodePorts"),
    filter("NodeResourcesFit", 1),
    filter("VolumeRestrictions"),
    filter("NodeVolumeLimits"),
    filter("VolumeBinding"),
    filter("VolumeZone"),
    filter("PodTopologySpread", 2),
    filter("InterPodAffinity", 2),
    ...(release.gates.DynamicResourceAllocation ? [devices] : []),
    { name: "DefaultPreemption", points: ["postFilter"] },
    { name: "NodeResourcesBalancedAllocation", points: ["score"], weight: 1 },
    { name: "ImageLocality", points: ["score"], weight: 1 },
    { name: "DefaultBinder", points: [] },
  ];
}

export function stockProfile(release: Release, schedulerName = DEFAULT_SCHEDULER): Profile {
  const at = (point: ExtensionPoint): StockPlugin[] =>
    stockPlugins(release).filter(({ points }) => points.includes(point));
  const soft = (topologyKey: string, maxSkew: number): SpreadConstraint => ({
    topologyKey,
    maxSkew,
    whenUnsatisfiable: "ScheduleAnyway",
  });
  const resources = ["cpu", "memory"];
  return {
    schedulerName,
    filters: at("filter").map(({ name }) => name),
    scorers: at("score").map(({ name, weight = 1 }) => ({ name, weight })),
    postFilters: at("postFilter").map(({ name }) => name),
    honoursGates: true,
    foreign: [],
    fit: {
      strategy: { type: "LeastAllocated", resources: resources.map((name) => ({ name, weight: 1 })), shape: [] },
      ignoredResources: [],
      ignoredResourceGroups: [],
    },
    balancedResources: resources,
    spread: { systemDefaults: true, defaults: [soft(HOSTNAME_LABEL, 3), soft(ZONE_LABEL, 5)] },
    podAffinity: { hardWeight: 1, ignorePreferredOfExisting: false },
  };
}
