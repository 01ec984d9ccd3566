import type { Plugin } from "../plugin.js";
import { imageLocality } from "./image-locality.js";
import { interPodAffinity } from "./inter-pod-affinity.js";
import { nodeAffinity } from "./node-affinity.js";
import { nodeName } from "./node-name.js";
import { nodePorts } from "./node-ports.js";
import { nodeResourcesFit } from "./node-resources-fit.js";
import { nodeUnschedulable } from "./node-unschedulable.js";
import { podTopologySpread } from "./pod-topology-spread.js";
import { balancedAllocation } from "./resource-scores.js";
import { taintToleration } from "./taint-toleration.js";

/** By name. The profile decides which run, in what order and with what weight. */
export const PLUGINS: ReadonlyMap<string, Plugin> = new Map(
  [
    nodeUnschedulable,
    nodeName,
    taintToleration,
    nodeAffinity,
    nodePorts,
    nodeResourcesFit,
    podTopologySpread,
    interPodAffinity,
    balancedAllocation,
    imageLocality,
  ].map((plugin) => [plugin.name, plugin]),
);
