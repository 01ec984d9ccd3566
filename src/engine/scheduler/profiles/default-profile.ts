import type { ControlPlaneConfig } from "../../../kube/control-plane-config.js";
import { HOSTNAME_LABEL, ZONE_LABEL } from "../../../kube/meta.js";
import type { SpreadConstraint } from "../../../kube/pod-spec.js";
import { BERTH_SCHEDULER, DEFAULT_SCHEDULER, type ExtensionPoint, type Profile } from "../../../kube/profile.js";
import { releaseOf, type Release } from "../../../kube/release.js";
import { defaultPlugins, type DefaultPlugin } from "../plugins/index.js";

export function defaultProfile(release: Release, schedulerName = DEFAULT_SCHEDULER): Profile {
  const at = (point: ExtensionPoint): DefaultPlugin[] =>
    defaultPlugins(release).filter(({ points, dormant }) => !dormant && points.includes(point));
  const soft = (topologyKey: string, maxSkew: number): SpreadConstraint => ({
    topologyKey,
    maxSkew,
    whenUnsatisfiable: "ScheduleAnyway",
  });
  const resources = ["cpu", "memory"];
  return {
    schedulerName,
    filters: at("filter").map(({ name }) => name),
    preFilters: at("preFilter").map(({ name }) => name),
    scorers: at("score").map(({ name, weight = 1 }) => ({ name, weight })),
    postFilters: at("postFilter").map(({ name }) => name),
    honoursGates: true,
    coscheduling: schedulerName === BERTH_SCHEDULER,
    backoffSeconds: { first: 1, longest: 10 },
    foreign: [],
    faults: [],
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

export function controlPlaneOf(release: Release = releaseOf(), profiles?: readonly Profile[]): ControlPlaneConfig {
  const builtIn = [defaultProfile(release), defaultProfile(release, BERTH_SCHEDULER)];
  return { ...release, profiles: profiles ?? builtIn, defaultProfileAssumed: !profiles };
}
