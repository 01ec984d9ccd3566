import type { Json } from "../support/client.js";
import { labelTerm } from "./node-traits.js";
import { TOPOLOGY_KEYS } from "./pod-traits.js";
import type { Random } from "./random.js";
import { FPGA, GPU } from "./resource-traits.js";

const FILTERS_THAT_SCORE = [
  "TaintToleration",
  "NodeAffinity",
  "NodeResourcesFit",
  "PodTopologySpread",
  "InterPodAffinity",
];
const SCORERS = [...FILTERS_THAT_SCORE, "NodeResourcesBalancedAllocation", "ImageLocality"];
const FILTERS = [...FILTERS_THAT_SCORE, "NodePorts", "NodeUnschedulable"];
const RESOURCES = ["cpu", "memory", "ephemeral-storage", "hugepages-2Mi", GPU];

function plugins(random: Random): Json {
  const named = (names: string[]) => names.map((name) => ({ name }));
  const weighted = (least: number) =>
    random.some(SCORERS, least, 3).map((name) => ({ name, weight: random.maybe(0.85, random.int(1, 9)) }));
  return random.pick([
    undefined,
    { score: { enabled: weighted(1) } },
    { score: { disabled: named(random.some(SCORERS, 1, 3)), enabled: weighted(0) } },
    { score: { disabled: named(["*"]), enabled: weighted(1) } },
    { multiPoint: { enabled: weighted(1) }, score: random.maybe(0.4, { enabled: weighted(1) }) },
    {
      multiPoint: {
        disabled: named(random.some([...new Set([...SCORERS, ...FILTERS]), "DefaultPreemption"], 1, 2)),
        enabled: weighted(0),
      },
    },
    { filter: { disabled: named(random.some(FILTERS, 1, 2)) } },
    { filter: { enabled: named(random.some(FILTERS, 1, 2)) } },
    { postFilter: { disabled: named([random.pick(["*", "DefaultPreemption"])]) } },
  ]);
}

function fitArguments(random: Random): Json {
  const type = random.pick(["LeastAllocated", "MostAllocated", "RequestedToCapacityRatio"]);
  const points = random.some([0, 10, 35, 50, 80, 100], 1, 4).sort((a, b) => a - b);
  const shape = points.map((utilization) => ({ utilization, score: random.int(0, 10) }));
  const resources = random.some(RESOURCES, 1, 4).map((name) => ({ name, weight: random.maybe(0.9, random.int(1, 7)) }));
  return {
    ignoredResources: random.maybe(0.2, [random.pick([GPU, FPGA, "hugepages-2Mi", "cpu"])]),
    ignoredResourceGroups: random.maybe(0.15, ["example.com"]),
    scoringStrategy: random.maybe(0.9, {
      type,
      resources: random.maybe(0.75, resources),
      requestedToCapacityRatio: type === "RequestedToCapacityRatio" ? { shape } : undefined,
    }),
  };
}

function pluginConfig(random: Random): Json[] {
  const defaultConstraints = random.some([...new Set(TOPOLOGY_KEYS)], 0, 2).map((topologyKey) => ({
    ...{ topologyKey, maxSkew: random.int(1, 3) },
    whenUnsatisfiable: random.pick(["DoNotSchedule", "ScheduleAnyway"]),
  }));
  const preferred = random.times(1, 2, () => ({ weight: random.int(1, 100), preference: labelTerm(random) }));
  const addedAffinity = {
    requiredDuringSchedulingIgnoredDuringExecution: random.maybe(0.5, {
      nodeSelectorTerms: random.times(1, 2, () => labelTerm(random)),
    }),
    preferredDuringSchedulingIgnoredDuringExecution: random.maybe(0.7, preferred),
  };
  const all = {
    NodeResourcesFit: random.maybe(0.75, fitArguments(random)),
    NodeResourcesBalancedAllocation: random.maybe(0.4, {
      resources: random.some(RESOURCES, 1, 4).map((name) => ({ name, weight: 1 })),
    }),
    NodeAffinity: random.maybe(0.35, { addedAffinity }),
    PodTopologySpread: random.maybe(0.4, { defaultingType: "List", defaultConstraints }),
    InterPodAffinity: random.maybe(0.4, {
      hardPodAffinityWeight: random.pick([undefined, 0, 7, 100]),
      ignorePreferredTermsOfExistingPods: random.chance(0.5),
    }),
  };
  return Object.entries(all).flatMap(([name, args]) => (args ? [{ name, args }] : []));
}

/** A KubeSchedulerConfiguration with several profiles. */
export function schedulerConfig(random: Random): Json {
  const names = ["default-scheduler", ...random.times(1, 4, (index) => `profile-${index}`)];
  return {
    apiVersion: "kubescheduler.config.k8s.io/v1",
    kind: "KubeSchedulerConfiguration",
    profiles: names.map((schedulerName) => ({
      schedulerName,
      plugins: plugins(random),
      pluginConfig: pluginConfig(random),
    })),
  };
}
