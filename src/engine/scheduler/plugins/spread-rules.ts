// Mirrors pkg/scheduler/framework/plugins/podtopologyspread/common.go, and DefaultSelector in helper/spread.go.
import type { Cluster } from "../../cluster/cluster.js";
import type { PodShape } from "../../cluster/pod-shape.js";
import { servicesSelecting } from "../../cluster/services.js";
import {
  requirementsOfKeys,
  requirementsOfLabels,
  toSelector,
  type Requirement,
  type Selector,
} from "../../../kube/selector.js";
import type { ReplicaSet, ReplicationController } from "../../../kube/workloads.js";
import type { PluginContext } from "../plugin.js";
import type { SpreadRule } from "../spread.js";

/** The pod's constraints with this `whenUnsatisfiable`. A pod without any constraints gets the profile's defaults. */
export function spreadRules(
  { pod: { shape }, cluster, profile }: PluginContext,
  whenUnsatisfiable: string,
): SpreadRule[] {
  const own = shape.spec.topologySpreadConstraints ?? [];
  if (own.length === 0) {
    const defaults = profile.spread.defaults.filter((source) => source.whenUnsatisfiable === whenUnsatisfiable);
    const selector = defaults.length > 0 ? siblingSelector(cluster, shape) : [];
    return selector.length > 0 ? defaults.map((source) => ({ source, selector, path: undefined })) : [];
  }
  const rules: SpreadRule[] = [];
  own.forEach((source, index) => {
    if (source.whenUnsatisfiable !== whenUnsatisfiable) return;
    const written = toSelector(source.labelSelector);
    const keys = cluster.controlPlane.gates.MatchLabelKeysInPodTopologySpread ? source.matchLabelKeys : [];
    const selector = written && [...written, ...requirementsOfKeys(keys, "In", shape.labels)];
    rules.push({ source, selector, path: ["spec", "topologySpreadConstraints", index] });
  });
  return rules;
}

const SPREAD_OWNERS = ["ReplicaSet", "StatefulSet", "ReplicationController"];

/** The selector of the default constraints: those of the pod's Services and of its controller, combined. */
function siblingSelector(cluster: Cluster, { namespace, labels, owner, ownerId }: PodShape): Requirement[] {
  // Every one of these selectors matches the pod, so they agree wherever they share a key.
  const selector: Requirement[] = [];
  for (const service of servicesSelecting(cluster, namespace, labels))
    for (const it of requirementsOfLabels(service.spec!.selector))
      if (!selector.some(({ key }) => key === it.key)) selector.push(it);
  const isDefault =
    owner && SPREAD_OWNERS.includes(owner.kind) && ["v1", "apps/v1"].includes(owner.apiVersion ?? "apps/v1");
  const ofOwner = isDefault ? (owner.selector ?? storedSelector(cluster, ownerId!)) : undefined;
  for (const it of ofOwner ?? []) selector.push(it);
  return selector;
}

function storedSelector(cluster: Cluster, ownerId: string): Selector {
  const owner = cluster.objects.withId<ReplicaSet | ReplicationController>(ownerId);
  return owner?.kind === "ReplicationController"
    ? requirementsOfLabels((owner as ReplicationController).spec.selector)
    : toSelector(owner?.spec.selector);
}
