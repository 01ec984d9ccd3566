import { limitRanges, podSecurity, quotas, runtimeClasses } from "./admission-traits.js";
import { devices } from "./device-trait.js";
import { mistakes } from "./mistake-trait.js";
import { hostPorts, images, nodeAffinity, taints } from "./node-traits.js";
import { crowding, nominated, owners, podAffinity, priorities, services, spread } from "./pod-traits.js";
import { resources } from "./resource-traits.js";
import { volumes } from "./volume-trait.js";
import type { Trait } from "./world.js";

export interface Family {
  /** In the order applied, each with the share of probes and of resident pods that get it. */
  traits: [trait: Trait, probes: number, residents?: number][];
  /** The range of resident pods, as a multiple of the number of nodes. */
  density?: [number, number];
  /** How many of the three namespaces hold pods. */
  namespaces?: number;
  controllers?: string[];
  /** Probes are workloads of these types, whose pods the real controllers make. */
  workloads?: string[];
  /** Residents have a start time, no two alike, so that the choice of victims is never left to chance. */
  started?: boolean;
  sequence?: boolean;
  profiles?: boolean;
  /** By minor release. */
  featureGates?: Record<number, Record<string, boolean>>;
  since?: number;
}

const selection: Family["traits"] = [
  [nodeAffinity, 0.25],
  [taints, 0.7],
];
const relations: Family["traits"] = [
  [spread, 0.35],
  [podAffinity, 0.35, 0.2],
  [services, 0],
];
const everything: Family["traits"] = [
  [resources, 0.4, 0.3],
  ...selection,
  ...relations,
  [hostPorts, 0.15, 0.15],
  [images, 0.3],
];
const contention: Family["traits"] = [
  [crowding, 0.85, 1],
  [priorities, 1, 1],
  [hostPorts, 0.15, 0.15],
  [spread, 0.25],
  [podAffinity, 0.25, 0.15],
  [nodeAffinity, 0.1],
];

export const FAMILIES: Record<string, Family> = {
  "node-affinity": { traits: [[nodeAffinity, 1]], density: [0, 1] },
  taints: {
    traits: [
      [taints, 0.95],
      [nodeAffinity, 0.3],
    ],
    density: [0, 1],
  },
  resources: { traits: [[resources, 1, 0.9]] },
  "host-ports": { traits: [[hostPorts, 1, 0.8]] },
  images: { traits: [[images, 1]], density: [0, 1] },
  spread: { traits: [[spread, 0.9], [services, 0], ...selection], density: [2, 5] },
  "pod-affinity": {
    traits: [
      [podAffinity, 0.85, 0.4],
      [nodeAffinity, 0.1],
    ],
    namespaces: 3,
  },
  mixed: { traits: everything },
  admission: {
    traits: [
      [resources, 0.4, 0.4],
      [priorities, 0.5, 0.5],
      [podAffinity, 0.15, 0.1],
      [runtimeClasses, 0.12],
      [taints, 0.3],
      [limitRanges, 0],
      [quotas, 1, 1],
    ],
    controllers: ["resourcequota"],
    namespaces: 3,
    started: true,
  },
  "pod-security": {
    traits: [
      [images, 0.5],
      [podSecurity, 0.95, 1],
    ],
    density: [0, 1],
    namespaces: 3,
  },
  "invalid-fields": {
    traits: [
      [priorities, 0.3],
      [mistakes, 1],
    ],
    density: [0, 1],
    started: true,
  },
  daemonsets: {
    traits: [
      [nodeAffinity, 0.6],
      [taints, 0.7],
      [hostPorts, 0.4, 0.3],
      [podAffinity, 0.1, 0.1],
    ],
    workloads: ["apps/v1/DaemonSet"],
    controllers: ["daemonset"],
  },
  preemption: { traits: contention, density: [3, 5], started: true },
  nominated: { traits: [...contention, [nominated, 0, 0.25]], density: [2, 4], started: true },
  volumes: {
    traits: [
      [volumes, 1, 0.5],
      [nodeAffinity, 0.1],
    ],
    controllers: ["ephemeral-volume"],
  },
  "volume-preemption": {
    traits: [
      [volumes, 0.9, 0.7],
      [priorities, 1, 1],
      [crowding, 0.3, 0.5],
      [nominated, 0, 0.1],
    ],
    controllers: ["ephemeral-volume"],
    density: [2, 4],
    started: true,
  },
  devices: {
    traits: [
      [devices, 0.95],
      [nodeAffinity, 0.15],
      [priorities, 0.3, 0.5],
    ],
    controllers: ["resourceclaim-controller"],
    density: [0, 1],
    started: true,
    since: 34,
  },
  profiles: { traits: [...everything, [priorities, 0.3, 0.5]], profiles: true, started: true },
  owners: { traits: [[owners, 0.9], [services, 0], [spread, 0.1], ...selection], density: [2, 5] },
  workloads: {
    traits: [...selection, ...relations, [resources, 0.3], [volumes, 0.1]],
    workloads: ["apps/v1/Deployment", "apps/v1/ReplicaSet", "apps/v1/StatefulSet", "batch/v1/Job"],
    controllers: ["deployment", "replicaset", "statefulset", "job", "ephemeral-volume"],
  },
  sequences: { traits: [...everything, [owners, 0.3]], density: [0, 1], sequence: true },
  "feature-gates": {
    traits: [[resources, 0.7, 0.6], ...selection, [spread, 0.5], [podAffinity, 0.3, 0.2]],
    featureGates: {
      31: {
        MatchLabelKeysInPodAffinity: false,
        NodeInclusionPolicyInPodTopologySpread: false,
      },
      32: { SidecarContainers: false, MatchLabelKeysInPodTopologySpread: false },
      33: { InPlacePodVerticalScaling: false, MatchLabelKeysInPodTopologySpread: false },
      34: {
        PodLevelResources: false,
        MatchLabelKeysInPodTopologySpreadSelectorMerge: false,
        DynamicResourceAllocation: false,
      },
    },
  },
};
