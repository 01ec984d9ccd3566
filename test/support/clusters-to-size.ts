// Clusters to size. They have no Pods, so berth's controllers make them.
import { drawsOf } from "../../src/analysis/size/orders.js";
import { containers, deployment, node, workload } from "./objects.js";

export const ZONE = "topology.kubernetes.io/zone";
export const TYPE = "node.kubernetes.io/instance-type";
export const POOL = "eks.amazonaws.com/nodegroup";
export const ZONES = ["a", "b", "c"];

/** Three families in four sizes. A CPU costs 0.03 an hour and a GiB 0.004, give or take 3%. */
export const MACHINES = Object.entries({ compute: 2, general: 4, memory: 8 }).flatMap(([family, perCpu], row) =>
  [4, 8, 16, 32].map((cpus, column) => ({
    name: `${family}-${cpus}`,
    allocatable: { cpu: `${cpus * 995 - 60}m`, memory: `${cpus * perCpu * 952 - 900}Mi`, pods: "110" },
    hourlyPrice: Number((cpus * (0.03 + perCpu * 0.004) * (0.97 + ((row * 2 + column * 3) % 4) * 0.02)).toFixed(4)),
  })),
);

export const CONFIG = { apiVersion: "berth/v1", machines: MACHINES };

export function nodesOf(machine, count, { pool = "general", zones = ZONES, labels = {}, taints = undefined } = {}) {
  const { allocatable } = MACHINES.find(({ name }) => name === machine);
  return Array.from({ length: count }, (_, at) =>
    node(
      `${pool}-${at}`,
      { [POOL]: pool, [TYPE]: machine, [ZONE]: zones[at % zones.length], ...labels },
      { ...allocatable, taints },
    ),
  );
}

export const apart = (app, topologyKey = "kubernetes.io/hostname") => ({
  affinity: {
    podAntiAffinity: {
      requiredDuringSchedulingIgnoredDuringExecution: [{ labelSelector: { matchLabels: { app } }, topologyKey }],
    },
  },
});

export const spread = (app, whenUnsatisfiable = "DoNotSchedule") => ({
  topologySpreadConstraints: [
    { labelSelector: { matchLabels: { app } }, maxSkew: 1, topologyKey: ZONE, whenUnsatisfiable },
  ],
});

const softly = (app) => spread(app, "ScheduleAnyway");
const anywhere = () => ({});

export const app = (name, replicas, cpu, memory, spec = {}) =>
  deployment(name, replicas, { containers: containers({ cpu, memory }), ...spec });

/**
 * Mixed shapes, with spreads, anti-affinity and two DaemonSets. Each seed has its own appetite for memory.
 * A workload with pods above `largestCpu` is cut into several with smaller pods, the same totals and the same rules.
 */
export function seededCluster(seed, pods, { largestCpu = Infinity } = {}) {
  const draw = drawsOf(seed);
  const pick = (items) => items[draw(items.length)];
  const perCpu = [
    [1, 2, 4],
    [2, 4, 8],
    [2, 4, 8, 12],
    [1, 4, 8],
  ][seed % 4];
  const objects = [
    ...nodesOf("memory-32", 3 * Math.ceil(pods / 50)),
    workload("DaemonSet", "logs", { containers: containers({ cpu: "150m", memory: "300Mi" }) }),
    workload("DaemonSet", "metrics", { containers: containers({ cpu: "100m", memory: "200Mi" }) }),
  ];
  for (let left = pods, at = 0; left > 0; at++) {
    const [name, replicas] = [`app-${at}`, Math.min(left, pick([1, 2, 2, 3, 3, 4, 4, 6, 9]))];
    const cpu = pick([100, 250, 250, 500, 500, 1000, 1000, 2000]);
    const placement = pick([anywhere, anywhere, anywhere, anywhere, apart, softly, spread]);
    const [memory, parts] = [cpu * pick(perCpu), Math.max(1, cpu / largestCpu)];
    for (const part of Array.from({ length: parts }, (_, index) => (index > 0 ? `${name}-${index}` : name)))
      objects.push(app(part, replicas, `${cpu / parts}m`, `${memory / parts}Mi`, placement(part)));
    left -= replicas;
  }
  return objects;
}

/** Twenty clusters of 200 to 2,000 pods. */
export const SEEDED = Array.from({ length: 20 }, (_, at) => ({
  seed: at + 1,
  pods: Math.round(200 * 10 ** (at / 19)),
}));
