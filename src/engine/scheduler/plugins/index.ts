import type { ControlPlaneConfig } from "../../../kube/control-plane-config.js";
import type { ExtensionPoint } from "../../../kube/profile.js";
import { releaseOf, type Release } from "../../../kube/release.js";
import type { Plugin } from "../plugin.js";
import { dynamicResources } from "./dynamic-resources.js";
import { imageLocality } from "./image-locality.js";
import { interPodAffinity } from "./inter-pod-affinity.js";
import { nodeAffinity } from "./node-affinity.js";
import { nodeDeclaredFeatures } from "./node-declared-features.js";
import { nodeName } from "./node-name.js";
import { nodePorts } from "./node-ports.js";
import { nodeResourcesFit } from "./node-resources-fit.js";
import { nodeUnschedulable } from "./node-unschedulable.js";
import { nodeVolumeLimits } from "./node-volume-limits.js";
import { podTopologySpread } from "./pod-topology-spread.js";
import { balancedAllocation } from "./resource-scores.js";
import { taintToleration } from "./taint-toleration.js";
import { teamPlugin } from "./team.js";
import { volumeBinding } from "./volume-binding.js";
import { volumeRestrictions } from "./volume-restrictions.js";
import { volumeZone } from "./volume-zone.js";

export interface DefaultPlugin extends Plugin {
  points: ExtensionPoint[];
  weight?: number;
  /** It may be named in a configuration, but its feature gate is off and it does nothing. */
  dormant?: boolean;
}

/**
 * In the order of pkg/scheduler/apis/config/v1/default_plugins.go. Those that neither filter nor score are only named
 * here: the simulator and the placer do their work.
 */
export function defaultPlugins({ gates, devicesScore }: Release): DefaultPlugin[] {
  const filtering: ExtensionPoint[] = ["preFilter", "filter"];
  const scoring: ExtensionPoint[] = ["preScore", "score"];
  const both = [...filtering, ...scoring];
  const binding: ExtensionPoint[] = ["reserve", "preBind"];
  return [
    { name: "SchedulingGates", points: ["preEnqueue"] },
    { name: "PrioritySort", points: ["queueSort"] },
    { ...nodeUnschedulable, points: ["filter"] },
    { ...nodeName, points: ["filter"] },
    { ...taintToleration, points: ["filter", ...scoring], weight: 3 },
    { ...nodeAffinity, points: both, weight: 2 },
    { ...nodePorts, points: filtering },
    { ...nodeResourcesFit, points: both, weight: 1 },
    { ...volumeRestrictions, points: filtering },
    { ...nodeVolumeLimits, points: filtering },
    { ...volumeBinding, points: [...both, ...binding] },
    { ...volumeZone, points: filtering },
    { ...podTopologySpread, points: both, weight: 2 },
    { ...interPodAffinity, points: both, weight: 2 },
    {
      ...dynamicResources,
      points: ["preEnqueue", ...filtering, "postFilter", ...binding, ...(devicesScore ? ["score" as const] : [])],
      weight: 2,
      dormant: !gates.DynamicResourceAllocation,
    },
    { name: "DefaultPreemption", points: ["preEnqueue", "postFilter"] },
    { ...balancedAllocation, points: scoring, weight: 1 },
    { ...imageLocality, points: ["score"], weight: 1 },
    { name: "DefaultBinder", points: ["bind"] },
    { ...nodeDeclaredFeatures, points: filtering, dormant: !gates.NodeDeclaredFeatures },
  ];
}

/** By name. The profile decides which run, in what order and with what weight. */
export const PLUGINS: ReadonlyMap<string, Plugin> = new Map(defaultPlugins(releaseOf()).map((it) => [it.name, it]));

export function pluginNamed({ plugins }: ControlPlaneConfig, name: string): Plugin | undefined {
  const own = plugins?.find((plugin) => plugin.name === name);
  return own ? teamPlugin(own) : PLUGINS.get(name);
}
